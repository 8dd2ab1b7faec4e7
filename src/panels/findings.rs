//! The right-hand side: the verdict first, then the questions that can be asked of it.

use leptos::prelude::*;
use milscope_core::words;

use super::patch::SelectedPatch;
use super::tabs::Tabs;
use super::verdict::Verdict;
use crate::inspection::View;
use crate::workspace::{MadeBag, Shown};

/// What the model found in the slide on screen.
#[component]
pub fn Findings(view: View) -> impl IntoView {
    let workspace = view.workspace;
    let Shown { prediction, model, files, .. } = view.subject.shown();
    let made = move || {
        let MadeBag { file, origin, is_saved } = workspace.made_bag(&files)?;
        Some(view! {
            <p class="made">
                <span class="hint">{origin} {if is_saved { ", and saved." } else { ", and not yet saved." }}</span>
                <button class="button" on:click=move |_| workspace.save_bag(&file)>"Save bag"</button>
            </p>
        })
    };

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
                {move || at_threshold(view).map(|text| view! { <p class="hint">{text}</p> })}
                {move || misfit_work(view).map(|text| view! { <p class="caution">{text}</p> })}
                {made}
            </section>
            <div class="details">
                <Tabs view />
                <SelectedPatch view />
            </div>
        </aside>
    }
}

/// The cohort's call, where its threshold makes that another than the most probable class.
fn at_threshold(view: View) -> Option<String> {
    let (own, look) = (view.prediction(), view.workspace.look.get());
    let called = look
        .decision(own.targets())
        .call(&own.probabilities()?)
        .filter(|&class| class != own.main_target())?;
    Some(format!(
        "At the cohort's threshold of {:.3}, it is called {}.",
        look.threshold?,
        own.target_title(called)
    ))
}

/// Why saved work for a slide of this name is not shown.
fn misfit_work(view: View) -> Option<String> {
    let (own, work) = (view.subject.computed(), view.workspace.work.read());
    let other = work
        .slides
        .iter()
        .find(|sheet| sheet.name == own.name && sheet.patches != own.patches())?;
    let patches = words::patches(other.patches);
    Some(format!(
        "Your work has notes or regions for a slide of this name with {patches}, so they are not shown here."
    ))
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
