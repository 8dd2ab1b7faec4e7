//! The patch that is selected.

use leptos::prelude::*;
use milscope_core::prediction::Prediction;
use milscope_core::words;

use super::tile::patch_thumbnail;
use crate::inspection::View;
use crate::workspace::Tab;

/// Its values, what can be done with it, and buttons that step through the ranking.
#[component]
pub fn SelectedPatch(view: View) -> impl IntoView {
    let own = view.subject.computed();
    let class = Memo::new(move |_| view.subject.look.get().class_of(&own));
    let evidence = Memo::new(move |_| view.subject.computed().evidence(class.get()));
    let content = move || {
        let patch = view.selected.get()?;
        let mut facts = facts(view, patch);
        let weighed = evidence.read().as_ref().map(|evidence| evidence[patch]);
        facts.extend(
            weighed.map(|value| ("Evidence", leaning(&view.prediction(), class.get(), value))),
        );
        let facts =
            facts.into_iter().map(|(name, value)| view! { <dt>{name}</dt> <dd>{value}</dd> });
        Some(view! { {patch_thumbnail(view, patch)} <dl class="facts">{facts.collect_view()}</dl> })
    };
    let is_in_region =
        move || view.selected.get().is_some_and(|patch| view.region.patches.read()[patch]);
    view! {
        <section class="patch" hidden=move || view.selected.read().is_none()>
            <header>
                <h3>"Patch " {move || view.selected.get()}</h3>
                <div class="segmented" role="group" aria-label="Step through patches by attention">
                    <button aria-label="Previous patch" title="More attended (K)" on:click=move |_| view.step(-1)>"‹"</button>
                    <button aria-label="Next patch" title="Less attended (J)" on:click=move |_| view.step(1)>"›"</button>
                </div>
                <button class="close" aria-label="Deselect" on:click=move |_| view.selected.set(None)>"×"</button>
            </header>
            <div class="patch-values" aria-live="polite">{content}</div>
            <div class="actions">
                <button class="button" hidden=!view.subject.offers(Tab::Similar) on:click=move |_| view.find_similar()>"Find similar"</button>
                <button class="button" on:click=move |_| view.toggle_selected()>
                    {move || if is_in_region() { "Take out of region" } else { "Add to region" }}
                </button>
            </div>
        </section>
    }
}

fn facts(view: View, patch: usize) -> Vec<(&'static str, String)> {
    let prediction = view.prediction();
    let mut facts = view.with_attention(|attention| {
        let rank = attention.position(patch).unwrap_or_default() as u64 + 1;
        let patches = words::grouped(prediction.patches() as u64);
        let mut facts = vec![("Rank", format!("{} of {patches}", words::grouped(rank)))];
        facts.extend(attention.share(patch).map(|share| ("Attention", words::share(share))));
        facts.push(("Percentile", words::percentile(attention.percentiles[patch])));
        facts.push((prediction.score_title(), words::value(attention.scores[patch])));
        facts
    });
    facts.extend(prediction.layout.as_ref().map(|layout| {
        let [x, y] = <[f64; 2]>::from(layout.corners()[patch]).map(words::length);
        ("Corner", format!("{x}, {y} {}", layout.unit().symbol()))
    }));
    facts.extend(prediction.truth.as_ref().map(|truth| ("Ground truth", truth.title_of(patch))));
    facts
}

/// Evidence about a class, as so much for whichever side it is on.
fn leaning(prediction: &Prediction, class: usize, evidence: f32) -> String {
    match prediction.rival(class) {
        Some(rival) => {
            let side = prediction.target_title(if evidence < 0.0 { rival } else { class });
            format!("{} for {side}", words::value(evidence.abs()))
        }
        None => words::value(evidence),
    }
}
