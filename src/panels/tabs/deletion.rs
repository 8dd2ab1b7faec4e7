//! Whether the map is faithful: the deletion curve.

use leptos::prelude::*;
use milscope_core::prediction::Prediction;
use milscope_core::what_if::Deletion;
use milscope_core::words;

use crate::inspection::View;
use crate::reactive::follow;
use crate::widgets::{Axis, Line, Plot};

#[component]
pub fn Faithfulness(view: View) -> impl IntoView {
    let (subject, curves) = (view.subject, RwSignal::new(None));
    // Without a linear head the bag must be read again, so that waits to be asked for.
    let is_wanted = RwSignal::new(subject.computed().terms.is_some());
    follow(
        move || is_wanted.get().then(|| subject.branch.get()),
        async move |branch| {
            let (own, Some(branch)) = (subject.computed(), branch) else { return };
            let Some(outputs) =
                subject.outputs(Deletion::trials(&own.branches[branch].ranking)).await
            else {
                return is_wanted.set(false);
            };
            let figures =
                outputs.into_iter().map(|outputs| own.figure(&outputs?, own.main_target()));
            curves.set(
                figures
                    .collect::<Option<Vec<_>>>()
                    .map(|figures| Deletion::of(own.patches(), &figures)),
            );
        },
    );
    view! {
        <section hidden={subject.computed().patches() < 2}>
            <h3>"Is the map faithful?"</h3>
            <button class="button" hidden=is_wanted on:click=move |_| is_wanted.set(true)>"Test it"</button>
            {move || curves.read().as_ref().map(|curves| plot(&view.prediction(), curves))}
        </section>
    }
}

fn plot(own: &Prediction, Deletion { removed, top_first, at_random }: &Deletion) -> AnyView {
    let figures = || top_first.iter().chain(at_random).copied();
    let (low, high, ticks) = if own.top_class().is_some() {
        (0.0, 1.0, ["0%", "100%"].map(String::from))
    } else {
        let (low, high) = (figures().fold(f32::MAX, f32::min), figures().fold(f32::MIN, f32::max));
        (low, high, [low, high].map(words::value))
    };
    let line = |figures: &[f32], kind| {
        let point = |(&gone, &figure): (&usize, &f32)| {
            [
                gone as f64 / own.patches() as f64,
                ((figure - low) / (high - low).max(f32::MIN_POSITIVE)).into(),
            ]
        };
        Line { points: removed.iter().zip(figures).map(point).collect(), kind }
    };

    let target = own.target_title(own.main_target());
    let step = removed.partition_point(|&gone| 5 * gone < own.patches()).min(removed.len() - 1);
    let summary = format!(
        "Without the top {}, {target} goes from {} to {}. Without as many at random, it goes to {}.",
        words::patches(removed[step]),
        own.spell(top_first[0]),
        own.spell(top_first[step]),
        own.spell(at_random[step]),
    );
    let axes =
        [Axis("Patches removed".to_owned(), ["0", "100%"].map(String::from)), Axis(target, ticks)];
    view! {
        <Plot summary="Deletion curve".to_owned() axes lines=vec![line(at_random, "baseline"), line(top_first, "")] />
        <ul class="swatches hint">
            <li><i class="stroke"></i>"Most attended first"</li>
            <li><i class="stroke baseline"></i>"At random"</li>
        </ul>
        <p>{summary}</p>
        <p class="hint">"The further the lines part, the more the result rests on the bright patches."</p>
    }
    .into_any()
}
