//! A part of the page whose code is split off, so that a first map need not wait for it.

use leptos::prelude::*;
use wasm_split_helpers::SplitLoaderError;

use crate::reactive::follow;

pub const NOT_FETCHED: &str = "This part of Milscope could not be fetched; reload the page.";

/// What `load` gives, for a place that exists only while it is wanted.
pub fn on_demand(
    load: impl AsyncFn() -> Result<ViewFn, SplitLoaderError> + 'static,
) -> impl IntoView {
    deferred(Memo::new(|_| true), load)
}

/// What `load` gives, once it has first been wanted. A failure is tried again the next time.
pub fn deferred(
    is_wanted: Memo<bool>,
    load: impl AsyncFn() -> Result<ViewFn, SplitLoaderError> + 'static,
) -> impl IntoView {
    let part = RwSignal::new(Err("Loading…"));
    follow(
        move || is_wanted.get(),
        async move |is_wanted| {
            if is_wanted && part.read_untracked().is_err() {
                part.set(load().await.map_err(|_| NOT_FETCHED));
            }
        },
    );
    move || match part.get() {
        Ok(part) => part.run(),
        Err(text) => {
            (move || is_wanted.get().then(|| view! { <div class="curtain"><p>{text}</p></div> }))
                .into_any()
        }
    }
}
