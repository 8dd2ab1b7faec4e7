//! What stands in for the map when a bag has no coordinates: its patches in order of attention.

use leptos::prelude::*;

use crate::inspection::View;
use crate::widgets::bar;

/// Patches listed at first, and added at each request for more.
const PAGE: usize = 100;

/// The patches as bars, most attended first.
#[component]
pub fn Ranked(view: View) -> impl IntoView {
    let prediction = view.prediction();
    let patches = prediction.patches();
    let measure = if prediction.model().is_some() {
        "share of attention".to_owned()
    } else {
        prediction.score_title().to_lowercase()
    };
    let listed = RwSignal::new(PAGE);
    let rows = move || {
        let top = view
            .with_attention(|attention| attention.ranking[..listed.get().min(patches)].to_vec());
        top.into_iter().map(|patch| row(view, patch)).collect_view()
    };
    view! {
        <div class="ranked">
            <h2>"Patches by " {measure}</h2>
            <p class="hint">
                "This slide came without coordinates, so there is no map. For one, add "
                <code>{format!("{}_coords.npy", prediction.name)}</code> " or " <code>".csv"</code>
                ", or the file of patches that CLAM, TRIDENT or Slideflow wrote for it."
            </p>
            <ol>{rows}</ol>
            <button
                class="button"
                hidden={move || listed.get() >= patches}
                on:click=move |_| *listed.write() += PAGE
            >
                "Show more"
            </button>
        </div>
    }
}

fn row(view: View, patch: usize) -> impl IntoView {
    let (figure, length) =
        view.with_attention(|attention| (attention.spell(patch), attention.level(patch)));
    let label = view.prediction().truth.as_ref().map(|truth| truth.title_of(patch));
    view! {
        <li>
            <button
                class="row"
                aria-pressed=move || (view.selected.get() == Some(patch)).to_string()
                on:click=move |_| view.pick(Some(patch))
            >
                <span>"Patch " {patch}</span>
                {bar(length)}
                <span class="figure">{figure}</span>
                {label.map(|label| view! { <span class="hint">{label}</span> })}
            </button>
        </li>
    }
}
