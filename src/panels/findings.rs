//! The right-hand side: the verdict first, then its explanation.

use leptos::prelude::*;
use milscope_core::words;

use super::focus::{Focus, SelectedPatch};
use super::verdict::Verdict;
use crate::viewer::View;
use crate::workspace::{Shown, Workspace};

/// What the model found in the slide on screen.
#[component]
pub fn Findings(view: View, shown: Shown) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let Shown { prediction, model, is_example, .. } = shown;

    let layout = prediction.layout.as_ref();
    let size = layout.map(|layout| match layout.patch_size() {
        Some(size) => format!(" of {} {}", words::length(size), layout.unit().symbol()),
        None => " of unknown size".to_owned(),
    });
    let model_name = model.name().to_owned();
    let is_outdated =
        move || workspace.model.read().as_ref().is_some_and(|in_use| in_use.file != model);

    view! {
        <aside class="findings" aria-label="Result">
            <section class="summary">
                {is_example.then(about_example)}
                <h2 class="slide-name">{prediction.name.clone()}</h2>
                <p class="hint">{words::patches(prediction.patches())} {size} <br /> "Model: " {model_name}</p>
                <p class="caution" hidden=move || !is_outdated()>
                    "This result is from an earlier model, not the one now selected."
                </p>
                <Verdict prediction />
            </section>
            <div class="details">
                <Focus view />
                <SelectedPatch view />
            </div>
        </aside>
    }
}

fn about_example() -> impl IntoView {
    view! {
        <p class="example">
            <strong>"Example."</strong>
            " A real section of breast tissue; class 1 is invasive ductal carcinoma. Drop your own "
            "features and model anywhere on this page. "
            <a href="example/CREDITS.txt">"Data credits"</a>
        </p>
    }
}
