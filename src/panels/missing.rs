//! What stands in the viewer's place until there is a result: what the page has, and what it lacks.

use leptos::prelude::*;
use milscope_core::words;

use crate::workspace::Workspace;

/// A checklist of the two things that a result needs.
#[component]
pub fn Missing() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let slides = Memo::new(move |_| workspace.catalog.read().slides().count());
    let is_busy = move || workspace.job.read().is_some() || workspace.listing.get() > 0;

    let headline = move || match (workspace.model.read().is_some(), slides.get() > 0) {
        _ if workspace.in_example.get() => "Loading an example…",
        _ if is_busy() => "Working…",
        (false, _) if !workspace.questions.read().is_empty() => "The model needs a choice from you",
        (false, false) => "Drop a model and a slide's features",
        (true, false) => "Now drop a slide's features",
        (false, true) => "Now drop a model",
        (true, true) => "No result yet",
    };
    let model = move || match &*workspace.model.read() {
        Some(model) => model.info.summary(),
        None => "The weights of an attention-MIL model".to_owned(),
    };
    let features = move || match (slides.get(), &*workspace.model.read()) {
        (0, Some(model)) => {
            format!("{} for each patch, and coordinates for a map", model.info.features)
        }
        (0, None) => "One row for each patch, and coordinates for a map".to_owned(),
        (count, _) => words::counted(count, "slide", "slides"),
    };
    view! {
        <section class="stage missing">
            <h2>{headline}</h2>
            <ul hidden=move || workspace.in_example.get()>
                <li class:present=move || workspace.model.read().is_some()>
                    <strong>"Model"</strong>
                    <span class="hint">{model}</span>
                </li>
                <li class:present={move || slides.get() > 0}>
                    <strong>"Features"</strong>
                    <span class="hint">{features}</span>
                </li>
            </ul>
            <p class="hint" hidden=move || workspace.in_example.get()>"No features yet? Drop the slide itself, and an encoder."</p>
            <p class="hint">"Files are read on this device. Nothing is uploaded."</p>
        </section>
    }
}
