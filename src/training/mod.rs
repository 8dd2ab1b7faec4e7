//! Training in the page: the screen with all its controls, and what the lesson shares with it.
//!
//! All of this, and the lesson, is split off the page's code and fetched when it is first opened.

mod coach;
mod controls;
mod curves;
mod driver;
mod plan;
mod run;
mod runs;
mod stage;

use leptos::prelude::*;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

pub use self::coach::{Coach, Pace};
use self::controls::Controls;
pub use self::controls::{Transport, tumour_slider};
pub use self::curves::Curves;
pub use self::runs::{Runs, auc, found};
use self::stage::Stage;
use crate::lesson::Lesson;
use crate::workspace::{Screen, Workspace};

/// Both screens. A run goes on while another screen is in front.
#[wasm_split(training, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn screens(workspace: Workspace, owner: Owner) -> Result<ViewFn, SplitLoaderError> {
    let (coach, screen, is_open) = owner.with(|| {
        let screen = Memo::new(move |_| workspace.place.read().view);
        (Coach::new(workspace), screen, Memo::new(move |_| screen.get().trains()))
    });
    Ok(ViewFn::from(move || {
        view! {
            {move || (screen.get() == Screen::Learn).then(|| view! { <Lesson coach /> })}
            {move || (screen.get() == Screen::Train).then(|| view! { <Controls coach /> })}
            {move || is_open.get().then(|| view! { <Stage coach /> })}
            {move || (screen.get() == Screen::Train).then(|| view! { <Results coach /> })}
        }
    }))
}

/// The right-hand side: how the run is going, and how others went.
#[component]
fn Results(coach: Coach) -> impl IntoView {
    view! {
        <aside class="findings results" aria-label="Training">
            <section><Transport coach /></section>
            <section class="learning"><Curves coach /></section>
            <Runs coach can_save=true />
        </aside>
    }
}
