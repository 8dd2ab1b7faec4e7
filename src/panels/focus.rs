//! Where the model looked, in words and numbers.

use leptos::prelude::*;
use milscope_core::attention::Scale;
use milscope_core::words;

use crate::viewer::View;

/// How concentrated the attention is, and how to read the map.
#[component]
pub fn Focus(view: View) -> impl IntoView {
    let prediction = view.prediction();
    let (patches, has_map) = (prediction.patches(), prediction.layout.is_some());
    let has_shares = prediction.branches[0].top_share().is_some();
    let concentration = move || {
        let (holding, top) = view.with_attention(|a| a.patches_holding(0.9).zip(a.top_share()))?;
        Some(view! {
            "90% of the attention is on "
            <strong>{format!("{} of {}", words::grouped(holding as u64), words::patches(patches))}</strong>
            ". The top patch has " {words::share(top)} "."
        })
    };
    let reading = move || match view.scale.get() {
        Scale::Percentile => {
            "Colours show rank, so every slide has bright patches, even one with nothing to find."
        }
        Scale::Linear if !has_shares => "Colours run from the lowest value to the highest.",
        Scale::Linear => {
            "Colours show each patch's share, so a few strong patches can leave the rest dark."
        }
    };
    view! {
        <section>
            <h3>{if has_shares { "Where it looked" } else { "Reading the map" }}</h3>
            <p hidden=!has_shares>{concentration}</p>
            <p class="hint" hidden=!has_map>{reading}</p>
            <details class="hint" hidden=!has_shares>
                <summary>"What is a share of attention?"</summary>
                <p>
                    "The model gives each patch a score, and weighs it by exp(score) divided by the "
                    "sum of that over the slide. A large share means that a patch counted for much "
                    "in the prediction, for whichever class. It is not a probability of disease."
                </p>
            </details>
        </section>
    }
}

/// The values of the selected patch, and buttons that step through the ranking.
#[component]
pub fn SelectedPatch(view: View) -> impl IntoView {
    let content = move || match view.selected.get() {
        Some(patch) => {
            let facts = facts(view, patch).into_iter();
            let facts = facts.map(|(name, value)| view! { <dt>{name}</dt> <dd>{value}</dd> });
            view! { <dl class="facts">{facts.collect_view()}</dl> }.into_any()
        }
        None => view! {
            <p class="hint">
                "Click a patch for its values, or step through them from the most attended with "
                <kbd>"J"</kbd> " and " <kbd>"K"</kbd> "."
            </p>
        }
        .into_any(),
    };
    view! {
        <section class="patch">
            <header>
                <h3>"Patch " {move || view.selected.get()}</h3>
                <div class="segmented" role="group" aria-label="Step through patches by attention">
                    <button aria-label="Previous patch" title="More attended (K)" on:click=move |_| view.step(-1)>"‹"</button>
                    <button aria-label="Next patch" title="Less attended (J)" on:click=move |_| view.step(1)>"›"</button>
                </div>
            </header>
            <div aria-live="polite">{content}</div>
        </section>
    }
}

fn facts(view: View, patch: usize) -> Vec<(&'static str, String)> {
    let prediction = view.prediction();
    let mut facts = view.with_attention(|attention| {
        let rank = attention.position(patch).unwrap_or_default() as u64 + 1;
        let patches = words::grouped(prediction.patches() as u64);
        let mut facts = vec![("Rank", format!("{} of {patches}", words::grouped(rank)))];
        facts.extend(
            attention.share(patch).map(|share| ("Share of attention", words::share(share))),
        );
        facts.push(("Percentile", words::percentile(attention.percentiles[patch])));
        facts.push((prediction.score_title(), words::value(attention.scores[patch])));
        facts
    });
    facts.extend(prediction.layout.as_ref().map(|layout| {
        let [x, y] = <[f64; 2]>::from(layout.corners()[patch]).map(words::length);
        ("Top-left corner", format!("{x}, {y} {}", layout.unit().symbol()))
    }));
    let label = (prediction.patch_labels.as_ref()).map(|labels| words::patch_label(labels[patch]));
    facts.extend(label.map(|label| ("Ground truth", label)));
    facts
}
