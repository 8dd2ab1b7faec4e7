//! The one screen: files on the left, the map in the middle, the verdict on the right.

use leptos::prelude::*;

use crate::api;
use crate::intake::{DropZone, Pickers};
use crate::panels::{Findings, Library, Missing, Notices, StatusBar, Working};
use crate::viewer::{View, Viewer};
use crate::workspace::{Shown, Workspace};

/// The whole page.
#[component]
pub fn App() -> impl IntoView {
    let workspace = Workspace::new();
    provide_context(workspace);
    api::expose(workspace);
    leptos::task::spawn_local(workspace.open_example());

    let scale = RwSignal::default();
    let inspect = move |shown: Shown| {
        let view = View::new(&shown.prediction, scale);
        view! {
            <Viewer view />
            <Findings view shown />
        }
    };

    view! {
        <header class="top">
            <h1>
                <img src="icon.svg" alt="" width="22" height="22" />
                "Milscope"
            </h1>
            <p class="tagline">"What the model predicts, and where it looked"</p>
            <Pickers />
        </header>
        <main class="workbench">
            <Notices />
            {move || match workspace.shown.get() {
                Some(shown) => inspect(shown).into_any(),
                None => view! { <Missing /> }.into_any(),
            }}
            <Working />
            <Library />
        </main>
        <StatusBar />
        <DropZone />
    }
}
