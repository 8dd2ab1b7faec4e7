//! The left-hand side: the slides and models that are open, and the files that wait for theirs.

use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::file::Entry;
use milscope_core::words;

use crate::workspace::{Model, Status, Workspace};

/// Rows listed at first, and added at each request for more.
const PAGE: usize = 200;

/// The lists of what is open.
#[component]
pub fn Library() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let catalog = workspace.catalog;
    let listed = RwSignal::new(PAGE);
    let slide_count = Memo::new(move |_| catalog.read().slides().count());
    let unpaired_count = Memo::new(move |_| catalog.read().unpaired().len());
    let slides = move || Vec::from_iter(catalog.read().slides().take(listed.get()).cloned());
    let unpaired =
        move || Vec::from_iter(catalog.read().unpaired().iter().take(listed.get()).cloned());
    let more = move |count: Memo<usize>| {
        view! {
            <button class="button" hidden={move || count.get() <= listed.get()} on:click=move |_| *listed.write() += PAGE>
                "Show more"
            </button>
        }
    };

    view! {
        <nav class="library" aria-label="Open files">
            <section>
                <h2>"Model"</h2>
                <ul>
                    <For each=move || workspace.models.get() key=|model| model.file.id let:model>
                        <ModelRow model />
                    </For>
                </ul>
                <p class="empty" hidden=move || !workspace.models.read().is_empty()>
                    "Drop attention-MIL weights, such as " <code>"model.safetensors"</code>
                </p>
            </section>
            <section>
                <h2>
                    "Slides "
                    <span class="count" hidden={move || slide_count.get() < 2}>
                        {move || words::grouped(slide_count.get() as u64)}
                    </span>
                </h2>
                <ul>
                    <For each=slides key=|slide| Vec::from_iter(slide.files().map(|file| file.id)) let:slide>
                        <SlideRow slide />
                    </For>
                </ul>
                {more(slide_count)}
                <p class="empty" hidden={move || slide_count.get() > 0}>
                    "Drop features and coordinates, such as " <code>"slide.npy"</code> " and "
                    <code>"slide_coords.npy"</code>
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
fn ModelRow(model: Model) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let id = model.file.id;
    let is_in_use =
        move || workspace.model.read().as_ref().is_some_and(|model| model.file.id == id);
    let (path, name, summary) =
        (model.file.path.clone(), model.file.name().to_owned(), model.info.summary());
    view! {
        <li>
            <button class="item" title=path aria-current=move || is_in_use().to_string() on:click=move |_| workspace.select_model(model.clone())>
                <span class="name">{name}</span>
                <span class="hint">{summary}</span>
            </button>
        </li>
    }
}

#[component]
fn SlideRow(slide: SlideFiles) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let id = slide.id();
    let is_shown = move || workspace.shown.read().as_ref().is_some_and(|shown| shown.slide == id);
    let is_running =
        Memo::new(move |_| workspace.job.read().as_ref().is_some_and(|job| job.slide == id));
    let status = Memo::new(move |_| workspace.statuses.read().get(&id).cloned());
    let state = move || match status.get() {
        _ if is_running.get() => "Running…".to_owned(),
        Some(Status::Done(verdict)) => verdict,
        Some(Status::Failed) => "Failed; select to see why".to_owned(),
        None if workspace.model.read().is_none() => "Needs a model".to_owned(),
        None => "Not run yet".to_owned(),
    };
    let files: Vec<_> = slide.files().map(|file| &*file.path).collect();
    view! {
        <li>
            <button class="item" title=files.join("\n") aria-current=move || is_shown().to_string() on:click=move |_| workspace.select_slide(id)>
                <span class="name">{slide.name.clone()}</span>
                <span class="hint" class:failed=move || status.get() == Some(Status::Failed)>{state}</span>
            </button>
            <Close id name=slide.name.clone() />
        </li>
    }
}

#[component]
fn UnpairedRow(entry: Entry) -> impl IntoView {
    let Entry { file, role } = entry;
    view! {
        <li>
            <div class="item" title=file.path.clone()>
                <span class="name">{file.name().to_owned()}</span>
                <span class="hint">{format!("No bag has the name of this file of {role}")}</span>
            </div>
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
