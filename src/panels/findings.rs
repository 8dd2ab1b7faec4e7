//! The right-hand side: the verdict first, then the questions that can be asked of it.

use leptos::prelude::*;
use milscope_core::words;

use super::patch::SelectedPatch;
use super::tabs::Tabs;
use super::verdict::Verdict;
use crate::inspection::View;
use crate::workspace::Shown;

/// What the model found in the slide on screen.
#[component]
pub fn Findings(view: View) -> impl IntoView {
    let workspace = view.workspace;
    let Shown { prediction, model, .. } = view.subject.shown();

    let size = prediction.layout.as_ref().map(|layout| match layout.patch_size() {
        Some(size) => format!(" of {} {}", words::length(size), layout.unit().symbol()),
        None => " of unknown size".to_owned(),
    });
    let origin = model.as_ref().map(|model| format!(" · {}", model.file.name()));
    let is_outdated = move || {
        let in_use = workspace.model.read();
        in_use.as_ref().zip(model.as_ref()).is_some_and(|(in_use, model)| in_use.source != *model)
    };

    view! {
        <aside class="findings" aria-label="Result">
            <section class="summary">
                {move || workspace.in_example.get().then(about_example)}
                <h2 class="slide-name">{prediction.name.clone()}</h2>
                <p class="hint">{words::patches(prediction.patches())} {size} {origin}</p>
                <p class="caution" hidden=move || !is_outdated()>
                    "This result is not from the model and settings now selected."
                </p>
                {prediction.doubt.clone().map(|doubt| view! { <p class="caution">{doubt}</p> })}
                {move || view! { <Verdict prediction=view.prediction() /> }}
            </section>
            <div class="details">
                <Tabs view />
                <SelectedPatch view />
            </div>
        </aside>
    }
}

fn about_example() -> impl IntoView {
    view! {
        <p class="example">
            <strong>"Example."</strong>
            " Real breast tissue, searched for invasive ductal carcinoma (IDC). Drop your own features "
            "and model anywhere on this page. "
            <a href="example/CREDITS.txt">"Data credits"</a>
        </p>
    }
}
