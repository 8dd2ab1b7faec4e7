//! The work in progress, and how the last of it was done.

use leptos::prelude::*;
use milscope_core::messages::Progress;
use milscope_core::words;

use crate::workspace::{Job, Workspace};

/// Progress, with a way to cancel. Its style holds it back for a moment, so quick jobs show none.
#[component]
pub fn Working() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let job = workspace.job;
    let progress = move || job.read().as_ref().and_then(|job| job.progress);
    let title = move || match job.get()? {
        Job { name, place: (_, 1), .. } => Some(name),
        Job { name, place: (number, count), .. } => Some(format!("{number} of {count}: {name}")),
    };
    let detail = move || match progress() {
        Some(Progress { done, total }) => {
            format!("{} of {}", words::grouped(done as u64), words::patches(total))
        }
        None => "Preparing the engine".to_owned(),
    };
    view! {
        <div class="working" hidden=move || job.read().is_none()>
            <span class="name">{title}</span>
            <progress
                aria-label="Progress"
                value=move || progress().map(|Progress { done, total }| done as f64 / total as f64)
            ></progress>
            <span class="hint">{detail}</span>
            <button class="button" on:click=move |_| workspace.cancel()>"Cancel"</button>
        </div>
        <div class="working" hidden=move || workspace.listing.get() == 0 || job.read().is_some()>
            <span class="name">"Looking through the files…"</span>
            <progress aria-label="Listing"></progress>
        </div>
    }
}

/// The engine and time of the result on screen.
#[component]
pub fn StatusBar() -> impl IntoView {
    let Workspace { shown, image, .. } = expect_context();
    let run = move || {
        let shown = shown.get().filter(|_| image.read().is_none())?;
        Some(view! {
            {if shown.model.is_some() { "Computed on " } else { "Read from the file" }}
            <strong>{shown.model.as_ref().map(|_| shown.prediction.engine.to_string())}</strong>
            " in " {words::duration(shown.took)}
            {shown.why_cpu.map(|why| view! { <span class="aside">" (" {why} ")"</span> })}
        })
    };
    view! {
        <footer class="status">
            <span class="run" role="status">{run}</span>
            <span><span class="aside">"Nothing leaves this device · "</span> "Research use only"</span>
        </footer>
    }
}
