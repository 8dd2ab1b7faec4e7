//! What stands in the verdict's place for a bag that has no model yet.

use leptos::prelude::*;

use crate::workspace::Workspace;

/// Asks for a model that takes this many features.
#[component]
pub fn ModelRequest(features: usize) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let offer = move || {
        let example = workspace.example_model.get()?.info;
        (example.features == features && workspace.model.read().is_none()).then(|| view! {
            <button class="button" on:click=move |_| workspace.use_example_model()>"Try the example model"</button>
            <p class="hint">
                "It looks for breast carcinoma in features from " {example.encoder} ", and means nothing on any others."
            </p>
        })
    };
    view! {
        <h2 class="verdict"><strong>"Now drop a model"</strong></h2>
        <p class="hint">
            "It must take " {features} " features for each patch. Until then the map shows only the "
            "length of each feature vector, which says nothing about disease."
        </p>
        {offer}
    }
}
