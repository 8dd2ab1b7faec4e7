//! The left-hand side: the slides and models that are open, and the files that wait for theirs.

use std::collections::HashSet;

use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::Digest;
use milscope_core::file::{Entry, Role};
use milscope_core::words;

use super::models::Models;
use crate::workspace::{Status, Workspace};

/// Rows listed at first, and added at each request for more.
const PAGE: usize = 200;

/// The lists of what is open.
#[component]
pub fn Library() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let catalog = workspace.catalog;
    let listed = RwSignal::new(PAGE);
    let slide_count = Memo::new(move |_| catalog.read().slides().count());
    let unpaired_count = Memo::new(move |_| catalog.read().waiting().count());
    let slides = move || Vec::from_iter(catalog.read().slides().take(listed.get()).cloned());
    let unpaired = move || Vec::from_iter(catalog.read().waiting().take(listed.get()).cloned());
    let shared_names = Memo::new(move |_| {
        let (catalog, mut seen) = (catalog.read(), HashSet::new());
        let repeats = catalog.slides().filter(|slide| !seen.insert(&slide.name));
        repeats.map(|slide| slide.name.clone()).collect()
    });
    let more = move |count: Memo<usize>| {
        view! {
            <button class="button" hidden={move || count.get() <= listed.get()} on:click=move |_| *listed.write() += PAGE>
                "Show more"
            </button>
        }
    };

    view! {
        <nav class="library" aria-label="Open files">
            <Models />
            <section hidden=move || workspace.encoder.read().is_none()>
                <h2>"Encoder"</h2>
                <div class="item">
                    <span class="name">{workspace.encoder}</span>
                    <span class="hint">"Makes features of a slide that you drop"</span>
                </div>
            </section>
            <section>
                <h2>
                    {move || if workspace.in_example.get() { "Example slides " } else { "Slides " }}
                    <span class="count" hidden={move || slide_count.get() < 2}>
                        {move || words::grouped(slide_count.get() as u64)}
                    </span>
                </h2>
                <ul>
                    <For each=slides key=SlideFiles::clone let:slide>
                        <SlideRow slide shared_names />
                    </For>
                </ul>
                {more(slide_count)}
                <p class="empty" hidden={move || slide_count.get() > 0 || workspace.image.read().is_some()}>
                    "Drop a slide, a dataset's folder, or features: " <code>".h5"</code> ", " <code>".pt"</code> ", "
                    <code>".npy"</code> " or " <code>".npz"</code>
                </p>
            </section>
            <section hidden=move || unpaired_count.get() == 0>
                <h2>"Waiting for features"</h2>
                <ul>
                    <For each=unpaired key=|entry| entry.file.id let:entry>
                        <UnpairedRow entry />
                    </For>
                </ul>
                {more(unpaired_count)}
            </section>
        </nav>
    }
}

#[component]
fn SlideRow(slide: SlideFiles, shared_names: Memo<HashSet<String>>) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let (id, needs_model) = (slide.id(), slide.needs_model());
    let is_shown = move || {
        workspace.image.read().is_none()
            && workspace.shown.read().as_ref().is_some_and(|shown| shown.files.id() == id)
    };
    let is_running =
        Memo::new(move |_| workspace.job.read().as_ref().is_some_and(|job| job.slide == id));
    let status = Memo::new(move |_| workspace.statuses.read().get(&id).cloned());
    let state = move || match status.get() {
        _ if is_running.get() => "Running…".to_owned(),
        Some(Status::Done(summary)) => outcome(workspace, &summary.digest, needs_model),
        Some(Status::Failed(_)) => "Failed; select to see why".to_owned(),
        None if !needs_model => "Scores".to_owned(),
        None if workspace.model.read().is_none() => "Needs a model".to_owned(),
        None => "Not run yet".to_owned(),
    };
    let label = slide.facts.label.as_ref().map(|label| format!("Labelled {label}"));
    let facts = Vec::from_iter(label.into_iter().chain(slide.facts.split.clone())).join(" · ");
    let (name, place) = (slide.name.clone(), slide.bag.short_path().to_owned());
    let place = move || {
        shared_names
            .read()
            .contains(&name)
            .then(|| view! { <span class="name hint">{place.clone()}</span> })
    };
    // A slide that has a result has this button beside that.
    let own = slide.clone();
    let unsaved = move || {
        let bag =
            workspace.made_bag(&own).filter(|_| matches!(status.get(), Some(Status::Failed(_))))?;
        Some(
            view! { <button class="button" on:click=move |_| workspace.save_bag(&bag.file)>"Save bag"</button> },
        )
    };
    let files: Vec<_> = slide.files().map(|file| &*file.path).collect();
    view! {
        <li>
            <button class="item" title=files.join("\n") aria-current=move || is_shown().to_string() on:click=move |_| workspace.select_slide(id)>
                <span class="name">{slide.name.clone()}</span>
                {place}
                <span class="hint" class:failed=move || matches!(status.get(), Some(Status::Failed(_)))>{state}</span>
                {(!facts.is_empty()).then(|| view! { <span class="hint">{facts}</span> })}
            </button>
            {unsaved}
            <Close id name=slide.name.clone() />
        </li>
    }
}

/// A result in a few words.
fn outcome(workspace: Workspace, digest: &Digest, is_computed: bool) -> String {
    let reading = workspace
        .model
        .read()
        .as_ref()
        .and_then(|model| model.info.reading)
        .filter(|_| is_computed);
    let figures = [&digest.probabilities[..], &digest.values].concat();
    let (title, figure) = reading
        .and_then(|reading| reading.verdict(&figures, &workspace.classes()))
        .unwrap_or_else(|| {
            (
                if is_computed { "Attention" } else { "Scores" }.to_owned(),
                words::patches(digest.patches),
            )
        });
    format!("{title} · {figure}{}", if digest.doubt.is_some() { " · doubtful" } else { "" })
}

#[component]
fn UnpairedRow(entry: Entry) -> impl IntoView {
    let (workspace, Entry { file, role }) = (expect_context::<Workspace>(), entry);
    let (id, is_slide, own) = (file.id, role == Role::Picture, file.clone());
    let is_shown = move || workspace.image.read().as_ref().is_some_and(|image| image.id == id);
    view! {
        <li>
            <button class="item" title=file.path.clone() disabled=!is_slide aria-current=move || is_shown().to_string() on:click=move |_| workspace.select_image(own.clone())>
                <span class="name">{file.name().to_owned()}</span>
                <span class="hint">{if is_slide { "No features of this name yet".to_owned() } else { role.why_unpaired() }}</span>
            </button>
            <Close id=file.id name=file.name().to_owned() />
        </li>
    }
}

#[component]
fn Close(id: usize, name: String) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    view! {
        <button class="close" aria-label=format!("Close {name}") on:click=move |_| workspace.close(id)>"×"</button>
    }
}
