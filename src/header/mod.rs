//! The top of the page: where to look, and the ways in and out.

mod export;
mod help;

use leptos::prelude::*;

use self::help::Help;
use crate::cohort::Cohort;
use crate::inspection::View;
use crate::intake::Pickers;
use crate::widgets::{Menu, on_demand, segmented};
use crate::workspace::Screen;

/// `view` is the result on screen, if there is one.
#[component]
pub fn Header(
    cohort: Cohort,
    view: RwSignal<Option<View>>,
    is_help_open: RwSignal<bool>,
) -> impl IntoView {
    let workspace = cohort.workspace;
    let place = workspace.place;
    let screens = [
        (Screen::Slide, "Slide", "One slide's map (T)"),
        (Screen::Cohort, "Cohort", "All slides in a table (T)"),
        (
            Screen::Patches,
            "Patches",
            "Classify single patches, and see where the classifier looked",
        ),
        (Screen::Ihc, "IHC", "Count the positive cells of an immunostain, such as Ki-67"),
        (Screen::Train, "Train", "Train a model here, on synthetic slides, real ones or your own"),
        (Screen::Learn, "Learn", "A short lesson on attention MIL"),
    ];
    view! {
        <header class="top" class:of-training=move || place.read().view.trains() class:alone=move || place.read().view.stands_alone() class:presenting=move || place.read().present>
            <h1>
                <img src="icon.svg" alt="" width="22" height="22" />
                "Milscope"
            </h1>
            <div class="screens">
                {segmented("View", screens, move || workspace.place.read().view, move |screen| workspace.go_to(screen))}
            </div>
            <p class="tagline">"What the model predicts, and where it looked"</p>
            <button class="button help" aria-label="Keys" title="Keys (?)" on:click=move |_| is_help_open.set(true)>"?"</button>
            <button class="button present" title="Large type and fewer controls" aria-pressed=move || place.read().present.to_string() on:click=move |_| place.update(|place| place.present ^= true)>"Present"</button>
            <Menu title="Export">{on_demand(async move || export::commands(cohort, view).await)}</Menu>
            <Pickers />
            <Help is_open=is_help_open />
        </header>
    }
}
