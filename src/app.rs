//! The one screen: files on the left, the map or the table in the middle, the verdict on the right.

use leptos::prelude::*;

use crate::cohort::{self, Cohort};
use crate::header::Header;
use crate::inspection::{Tools, View};
use crate::intake::DropZone;
use crate::panels::{Findings, Library, Missing, Notices, StatusBar, Working};
use crate::reactive::once;
use crate::viewer::Viewer;
use crate::widgets::deferred;
use crate::workspace::{Screen, Shown, Workspace};
use crate::{address, api, clock, keys, training};

/// The whole page.
#[component]
pub fn App() -> impl IntoView {
    let workspace = Workspace::new();
    provide_context(workspace);
    api::expose(workspace);
    address::keep_in_step(workspace);
    workspace.guard_unsaved_work();
    let screen = Memo::new(move |_| workspace.place.read().view);
    let [in_cohort, in_gallery, in_ihc] = [Screen::Cohort, Screen::Patches, Screen::Ihc]
        .map(|own| Memo::new(move |_| screen.get() == own));
    let [in_slide, in_image] = [false, true].map(|has_image| {
        Memo::new(move |_| {
            screen.get() == Screen::Slide && workspace.image.read().is_some() == has_image
        })
    });
    let in_training = Memo::new(move |_| screen.get().trains());
    match address::query("open") {
        linked if linked.is_empty() => once(move || !in_training.get(), workspace.open_example()),
        linked => workspace.open_linked(linked),
    }

    let (cohort, tools) = (Cohort::new(workspace), Tools::new());
    let (view, is_help_open) = (RwSignal::default(), RwSignal::default());
    let owner = Owner::current().unwrap_or_default();
    keys::listen(workspace, cohort, is_help_open);

    view! {
        <Header cohort view is_help_open />
        <main class="workbench" class:of-cohort=in_cohort class:alone=move || screen.get().stands_alone() class:of-training=in_training>
            <Notices />
            {move || match workspace.shown.get() {
                Some(shown) => view! { <Inspection shown tools current=view in_slide /> }.into_any(),
                None => (move || in_slide.get().then(Missing)).into_any(),
            }}
            {deferred(in_image, async move || workspace.extraction().await.map(|part| ViewFn::from(move || part.view())))}
            {deferred(in_gallery, async move || workspace.extraction().await.map(|part| ViewFn::from(move || part.gallery())))}
            {deferred(in_ihc, async move || workspace.ihc().await.map(|part| ViewFn::from(move || part.screen())))}
            {deferred(in_cohort, async move || cohort::screen(cohort, in_cohort).await)}
            {deferred(in_training, async move || training::screens(workspace, owner.clone()).await)}
            <Working />
            <Library />
        </main>
        <StatusBar />
        <DropZone />
    }
}

/// One result, which is `current` for as long as it lives. It stays as it was left while
/// another screen is in front.
#[component]
fn Inspection(
    shown: Shown,
    tools: Tools,
    current: RwSignal<Option<View>>,
    in_slide: Memo<bool>,
) -> impl IntoView {
    clock::hurry();
    let view = View::new(expect_context(), tools, RwSignal::new(shown.clone()));
    Effect::watch(
        move || view.prediction(),
        move |now, _, _| view.workspace.summarise(&shown, now),
        false,
    );
    current.set(Some(view));
    on_cleanup(move || current.set(None));
    move || {
        in_slide.get().then(|| {
            keys::listen_for(view);
            view! { <Viewer view /> <Findings view /> }
        })
    }
}
