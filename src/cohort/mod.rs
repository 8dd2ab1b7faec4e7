//! All the slides at once: a table of their results and, with labels, how good those are.

mod performance;
mod state;
mod table;

use leptos::prelude::*;
use milscope_core::words;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use self::performance::Performance;
pub use self::state::Cohort;
use self::table::Table;
use crate::widgets::picker;

/// The screen for a cohort, while it is in front.
#[wasm_split(cohort, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn screen(cohort: Cohort, is_in_front: Memo<bool>) -> Result<ViewFn, SplitLoaderError> {
    Ok(ViewFn::from(move || move || is_in_front.get().then(|| view! { <CohortScreen cohort /> })))
}

#[component]
fn CohortScreen(cohort: Cohort) -> impl IntoView {
    let splits = move || {
        let named = cohort.splits.get().into_iter().map(|split| (Some(split.clone()), split));
        [(None, "All splits".to_owned())].into_iter().chain(named).collect()
    };
    let has_splits = Memo::new(move |_| !cohort.splits.read().is_empty());
    let count = move || {
        let (listed, all) = (cohort.listed.read().len(), cohort.all.read().len());
        let of = if listed < all {
            format!("{} of ", words::grouped(listed as u64))
        } else {
            String::new()
        };
        of + &words::counted(all, "slide", "slides")
    };
    let cell = move || {
        let classes = cohort.classes.get();
        let [truth, called] =
            cohort.cell.get()?.map(|class| classes.get(class).map(|name| words::class(name)));
        let text = format!("Labelled {}, called {}", truth?, called?);
        Some(
            view! { <button class="button chip" title="Show all again" on:click=move |_| cohort.cell.set(None)>{text} " ×"</button> },
        )
    };
    view! {
        <section class="stage cohort" aria-label="Cohort">
            <div class="toolbar">
                <input type="search" aria-label="Filter slides" placeholder="Filter by name, label or note" bind:value=cohort.search />
                {move || has_splits.get().then(|| picker("Split", splits, move || cohort.split.get(), move |split| cohort.split.set(split)))}
                {cell}
                <span class="hint tally">{count}</span>
            </div>
            <Table cohort />
        </section>
        <Performance cohort />
    }
}
