//! The predicted class and the probability of each.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::metrics::most_probable;
use milscope_core::prediction::{Prediction, Subject};
use milscope_core::words;

use super::request::ModelRequest;
use crate::widgets::bar;

/// The most probable classes to list.
const LISTED: usize = 8;

/// What the model predicts, and whether the slide's label agrees.
#[component]
pub fn Verdict(prediction: Arc<Prediction>) -> impl IntoView {
    let Some((title, value)) = prediction.verdict() else {
        let (title, reason) = match prediction.subject {
            Subject::Attention(_) => {
                ("Attention only", "This model has no classifier, so it makes no prediction.")
            }
            Subject::Scores => {
                ("Scores only", "These are another program's scores, shown as they are.")
            }
            Subject::Magnitudes { features } => {
                return view! { <ModelRequest features /> }.into_any();
            }
        };
        return view! {
            <p class="verdict"><strong>{title}</strong></p>
            <p class="hint">{reason}</p>
            {truth(&prediction)}
        }
        .into_any();
    };
    view! {
        <h3 class="unseen">"Prediction"</h3>
        <p class="verdict"><strong>{title}</strong> " " <span>{value}</span></p>
        {classes(&prediction)}
        {truth(&prediction)}
    }
    .into_any()
}

fn classes(prediction: &Prediction) -> Option<impl IntoView + use<>> {
    let model = prediction.model()?;
    Some(class_bars(prediction.probabilities()?, |class| model.class_title(class)))
}

/// The likeliest classes, each with its `title` and its probability.
pub fn class_bars(probabilities: Vec<f32>, title: impl Fn(usize) -> String) -> AnyView {
    let top = most_probable(&probabilities).map(|(class, _)| class);
    let mut classes: Vec<_> = probabilities.into_iter().enumerate().collect();
    classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let rows = classes.into_iter().take(LISTED).map(|(class, probability)| {
        view! {
            <li class:top-class={Some(class) == top}>
                <span>{title(class)}</span>
                {bar(probability)}
                <span class="figure">{words::probability(probability)}</span>
            </li>
        }
    });
    view! { <ul class="classes" aria-label="Probability of each class">{rows.collect_view()}</ul> }
        .into_any()
}

fn truth(prediction: &Prediction) -> Option<impl IntoView + use<>> {
    let label = prediction.label()?;
    let comparison = match prediction.is_correct() {
        Some(true) => ", and the prediction agrees",
        Some(false) => ", and the prediction differs",
        None => "",
    };
    Some(view! { <p class="truth">{format!("The slide is labelled {label}{comparison}.")}</p> })
}
