//! A guided lesson on attention MIL, in which each step sets up a live run and talks about it.

mod numbers;
mod steps;

use std::sync::Arc;

use leptos::html::Aside;
use leptos::prelude::*;
use milscope_core::look::Look;
use milscope_render::{Grid, Paint};

use self::steps::{STEPS, Step};
use crate::inspection::Tool;
use crate::keys::on_key;
use crate::training::{Coach, Pace};
use crate::workspace::{Data, Setup};

/// The settings as the step that they name needs them.
pub fn adapt(setup: Setup) -> Setup {
    let Step { pooling, marks, slide, .. } = STEPS[index(setup)];
    Setup { data: Data::Synthetic, pooling, marks, watch: setup.watch.or(Some(slide)), ..setup }
}

fn index(setup: Setup) -> usize {
    setup.step.clamp(1, STEPS.len()) - 1
}

/// The left-hand side of the lesson.
#[component]
pub fn Lesson(coach: Coach) -> impl IntoView {
    let current = Memo::new(move |_| index(coach.setup.get()));
    let go_to = move |index: usize| {
        if index < STEPS.len() {
            coach.set(|setup| (setup.step, setup.watch) = (index + 1, None));
        }
    };
    let turn = move |steps: isize| go_to(current.get_untracked().wrapping_add_signed(steps));
    // A presenter's remote sends the page keys.
    on_key(move |key, _| {
        let steps = match key {
            "n" | "pagedown" => 1,
            "p" | "pageup" => -1,
            _ => return false,
        };
        turn(steps);
        true
    });

    let panel = NodeRef::<Aside>::new();
    Effect::watch(
        move || current.get(),
        move |&index, _, _| {
            set_stage(coach, Some(&STEPS[index]));
            panel.get_untracked().inspect(|panel| panel.set_scroll_top(0));
        },
        true,
    );
    on_cleanup(move || set_stage(coach, None));

    let is_usual = move || {
        let (own, usual) = (coach.setup.get(), Setup::default());
        (own.slides, own.noise, own.rate) == (usual.slides, usual.noise, usual.rate)
    };
    let restore = move |_| {
        coach
            .set(|setup| *setup = Setup { step: setup.step, seed: setup.seed, ..Setup::default() });
    };
    let dots = STEPS.iter().enumerate().map(|(index, step)| {
        view! {
            <button
                title=step.title
                aria-label=format!("Step {}: {}", index + 1, step.title)
                aria-current=move || (current.get() == index).then_some("step")
                on:click=move |_| go_to(index)
            >
                {index + 1}
            </button>
        }
    });
    view! {
        <aside class="guide lesson" aria-label="Lesson" tabindex="0" node_ref=panel>
            <nav class="steps" aria-label="Steps">{dots.collect_view()}</nav>
            <h2 aria-live="polite">{move || STEPS[current.get()].title}</h2>
            <p class="example optional" hidden=is_usual>
                "The number of slides, their labels or the learning rate is not as the lesson expects. "
                <button class="link" on:click=restore>"Use the usual settings"</button>
            </p>
            {move || { let body = STEPS[current.get()].body; untrack(|| body(coach)) }}
            <div class="turns">
                <button class="button" disabled=move || current.get() == 0 on:click=move |_| turn(-1)>"Back"</button>
                <button class="button primary" disabled=move || current.get() + 1 == STEPS.len() on:click=move |_| turn(1)>"Next"</button>
            </div>
        </aside>
    }
}

/// Sets the viewer and the pace as a step wants them, or as they are outside the lesson.
fn set_stage(coach: Coach, step: Option<&Step>) {
    let is_bare = step.is_some_and(|step| !step.trains);
    coach.workspace.look.set(Look { truth: step.is_none(), ..Coach::usual_look() });
    coach.tools.is_map_hidden.set(is_bare);
    coach.tools.overlay.set(is_bare.then(|| Arc::new(Grid) as Arc<dyn Paint>));
    coach.tools.tool.set(Tool::Move);
    coach.selected.set(None);
    if step.is_some() {
        coach.pace.set(if is_bare { Pace::Paused } else { Pace::Playing });
        coach.view.get_untracked().inspect(|view| view.region.choose([]));
    }
}
