//! How the run is learning, epoch by epoch, over the curves of earlier runs.

use leptos::prelude::*;
use milscope_core::training::Epoch;

use super::coach::Coach;
use super::run::Run;
use crate::widgets::{Axis, Line, Plot};

/// So many earlier runs are drawn, each of which then has a colour of its own.
const EARLIER: usize = 5;

/// Of each plot, where its width is 200.
const HEIGHT: f64 = 78.0;

#[component]
pub fn Curves(coach: Coach, #[prop(optional)] without_loss: bool) -> impl IntoView {
    let plot = move |title: &'static str,
                     figure: fn(&Epoch) -> Option<f64>,
                     span: fn(f64, f64) -> [f64; 2]| {
        move || {
            let (own, kept) = (coach.with_run(|run| Some(run.clone())), coach.kept.read());
            let is_other = |run: &&Run| own.as_ref().is_none_or(|own| own.number != run.number);
            let mut runs =
                Vec::from_iter(own.iter().chain(kept.iter().rev().filter(is_other).take(EARLIER)));
            runs.reverse();
            let figures = |run: &Run| Vec::from_iter(run.history.0.iter().filter_map(figure));
            let all = || runs.iter().flat_map(|run| figures(run));
            let [low, high] = span(all().fold(f64::MAX, f64::min), all().fold(0.0, f64::max));
            let epochs = runs.iter().map(|run| run.outline.epochs).max().unwrap_or(30);

            let points = |run: &Run| {
                let place = |(epoch, value): (usize, f64)| {
                    [epoch as f64 / (epochs - 1) as f64, ((value - low) / (high - low)).min(1.0)]
                };
                Vec::from_iter(figures(run).into_iter().enumerate().map(place))
            };
            let lines = Vec::from_iter(
                runs.iter().map(|run| Line { points: points(run), kind: run.colour() }),
            );
            let marker = own.as_ref().and_then(|run| points(run).pop());
            let latest =
                own.as_ref().and_then(|run| figures(run).pop()).map(|value| format!("{value:.3}"));
            let axes = [
                Axis("Epoch".to_owned(), ["1".to_owned(), epochs.to_string()]),
                Axis(String::new(), [low, high].map(|end| format!("{end:.1}"))),
            ];
            view! {
                <figure class="curve">
                    <figcaption>{title} <strong>{latest}</strong></figcaption>
                    <Plot summary=format!("{title}, by epoch") axes lines marker height=HEIGHT />
                </figure>
            }
        }
    };
    let auc = plot(
        "Validation AUC",
        |epoch| Some(epoch.validation?.auc),
        |least, _| [((least * 10.0).floor() / 10.0).min(0.5), 1.0],
    );
    let loss = plot(
        "Training loss",
        |epoch| Some(epoch.loss),
        |_, most| [0.0, ((most * 10.0).ceil() / 10.0).clamp(0.8, 3.0)],
    );
    view! { {auc} {(!without_loss).then_some(loss)} }
}
