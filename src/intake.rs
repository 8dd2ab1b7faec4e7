//! The ways in which files come in: a drop anywhere on the page, or a picker.

use leptos::ev;
use leptos::prelude::*;
use web_sys::{DragEvent, File, FileList, HtmlInputElement};

use crate::workspace::Workspace;

/// A file, and its name with whatever folders came with it.
pub struct NamedFile {
    pub path: String,
    pub file: File,
}

impl From<File> for NamedFile {
    fn from(file: File) -> Self {
        let path = file.name();
        Self { path, file }
    }
}

fn listed(files: Option<FileList>) -> Vec<NamedFile> {
    let files = files.iter().flat_map(|list| (0..list.length()).filter_map(|i| list.get(i)));
    files.map(NamedFile::from).collect()
}

/// The button that opens the system's file dialog.
#[component]
pub fn Picker() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        workspace.open_in_background(listed(input.files()));
        // Otherwise picking the same files again would not count as a change.
        input.set_value("");
    };
    view! {
        <label class="button primary">
            "Open files"
            <input class="unseen" type="file" multiple on:change=pick />
        </label>
    }
}

/// Takes files dropped anywhere, and says so while they are held over the page.
#[component]
pub fn DropZone() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    // Every element that the pointer crosses reports an entry and an exit.
    let depth = RwSignal::new(0_u32);
    let has_files = |event: &DragEvent| {
        (event.data_transfer()).is_some_and(|data| data.types().includes(&"Files".into(), 0))
    };

    window_event_listener(ev::dragenter, move |event| {
        depth.update(|depth| *depth += u32::from(has_files(&event)));
    });
    window_event_listener(ev::dragleave, move |_| {
        depth.update(|depth| *depth = depth.saturating_sub(1));
    });
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        depth.set(0);
        workspace.open_in_background(listed(event.data_transfer().and_then(|data| data.files())));
    });

    view! {
        <div class="drop-zone" hidden=move || depth.get() == 0>
            <strong>"Drop to open"</strong>
            <span>"The files are read here, on this device."</span>
        </div>
    }
}
