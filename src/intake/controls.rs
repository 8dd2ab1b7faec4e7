//! The pickers, and the drop zone that is the whole page.

use std::future::ready;

use leptos::ev;
use leptos::prelude::*;
use web_sys::{DragEvent, HtmlInputElement};

use super::dropped;
use crate::workspace::Workspace;

/// The buttons that open the system's dialogs for files and for a folder.
#[component]
pub fn Pickers() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let lists = input.files().into_iter();
        let files =
            lists.flat_map(|list| (0..list.length()).filter_map(move |index| list.get(index)));
        workspace.open_in_background(ready(files.collect()));
        // Otherwise picking the same files again would not count as a change.
        input.set_value("");
    };
    let folder = view! { <input class="unseen" type="file" on:change=pick /> };
    view! {
        <label class="button">"Open folder" {folder.attr("webkitdirectory", true)}</label>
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
        if let Some(data) = event.data_transfer() {
            workspace.open_in_background(dropped::list(&data));
        }
    });

    view! {
        <div class="drop-zone" hidden=move || depth.get() == 0>
            <strong>"Drop to open"</strong>
            <span>"Files and folders are read here, on this device."</span>
        </div>
    }
}
