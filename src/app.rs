//! The one screen: files on the left, the map or the table in the middle, the verdict on the right.

use leptos::prelude::*;

use crate::cohort::{Cohort, CohortScreen};
use crate::header::Header;
use crate::inspection::{Tools, View};
use crate::intake::DropZone;
use crate::panels::{Findings, Library, Missing, Notices, StatusBar, Working};
use crate::viewer::Viewer;
use crate::workspace::{Screen, Shown, Workspace};
use crate::{address, api, clock, keys};

/// The whole page.
#[component]
pub fn App() -> impl IntoView {
    let workspace = Workspace::new();
    provide_context(workspace);
    api::expose(workspace);
    address::keep_in_step(workspace);
    workspace.guard_unsaved_work();
    match address::query("open") {
        linked if linked.is_empty() => leptos::task::spawn_local(workspace.open_example()),
        linked => workspace.open_linked(linked),
    }

    let (cohort, tools) = (Cohort::new(workspace), Tools::new());
    let (view, is_help_open) = (RwSignal::default(), RwSignal::default());
    keys::listen(workspace, cohort, is_help_open);
    let in_cohort = Memo::new(move |_| workspace.place.read().view == Screen::Cohort);

    view! {
        <Header cohort view is_help_open />
        <main class="workbench" class:of-cohort=in_cohort>
            <Notices />
            {move || match workspace.shown.get() {
                Some(shown) => view! { <Inspection shown tools current=view in_cohort /> }.into_any(),
                None => (move || (!in_cohort.get()).then(Missing)).into_any(),
            }}
            {move || in_cohort.get().then(|| view! { <CohortScreen cohort /> })}
            <Working />
            <Library />
        </main>
        <StatusBar />
        <DropZone />
    }
}

/// One result, which is `current` for as long as it lives. It stays as it was left while the
/// cohort is in front.
#[component]
fn Inspection(
    shown: Shown,
    tools: Tools,
    current: RwSignal<Option<View>>,
    in_cohort: Memo<bool>,
) -> impl IntoView {
    clock::hurry();
    let view = View::new(expect_context(), tools, shown);
    current.set(Some(view));
    on_cleanup(move || current.set(None));
    move || {
        (!in_cohort.get()).then(|| {
            keys::listen_for(view);
            view! { <Viewer view /> <Findings view /> }
        })
    }
}
