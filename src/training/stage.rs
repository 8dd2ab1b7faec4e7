//! The middle of both screens: a held-out slide in the viewer, as the model sees it now.

use leptos::prelude::*;
use milscope_core::messages::Progress;
use milscope_core::training::live::Source;
use milscope_core::words;

use super::coach::{Coach, Scene};
use super::plan::Obstacle;
use crate::inspection::View;
use crate::intake::made;
use crate::keys;
use crate::viewer::Viewer;
use crate::widgets::{check, picker};

const HELD_UP: &str = "A run on real slides has not finished, and this would end it. To resume it, go back \
    to its settings under Train. Its best model so far is kept either way.";

#[component]
pub fn Stage(coach: Coach) -> impl IntoView {
    let obstacle =
        Memo::new(move |_| (coach.plan.get().err(), coach.is_held_up(), coach.problem.get()));
    let curtain = |text: String, role: Option<&'static str>, way_on: Option<AnyView>| {
        view! { <div class="curtain" role=role><p>{text} {way_on}</p></div> }.into_any()
    };
    let way_on = move |title: &'static str, act: fn(Coach)| {
        Some(
            view! { <button class="button" on:click=move |_| act(coach)>{title}</button> }
                .into_any(),
        )
    };
    let is_behind = Memo::new(move |_| !coach.is_scene_current());
    let waiting = move || {
        let is_drawn = coach
            .plan
            .read()
            .as_ref()
            .is_ok_and(|plan| matches!(plan.source, Source::Synthetic(_)));
        let verb = if is_drawn { "Drawing synthetic slides" } else { "Reading the slides" };
        match (coach.with_run(|run| Some(run.outline.held_out.is_empty())), coach.progress.get()) {
            (Some(true), _) => "No slide is held out, so there is none to watch.".to_owned(),
            (None, Some(Progress { done, total })) => format!("{verb}: {done} of {total}"),
            _ => format!("{verb}…"),
        }
    };
    view! {
        <div class="watch" class:bare=move || coach.tools.overlay.read().is_some() aria-busy=move || is_behind.get().to_string()>
            <Caption coach />
            {move || coach.scene.get().map(|scene| view! { <Live coach scene /> })}
            {move || match obstacle.get() {
                (Some(Obstacle::Wanting(text)), ..) => curtain(text, None, None),
                (Some(Obstacle::Unread(text)), ..) => curtain(text, None, way_on("Go on without it", |coach| coach.workspace.unread.set(Vec::new()))),
                (None, true, _) => curtain(HELD_UP.to_owned(), None, way_on("End that run", |coach| coach.run.set(None))),
                (None, false, Some(problem)) => curtain(problem, Some("alert"), None),
                (None, false, None) => view! { <div class="curtain waiting" hidden=move || !is_behind.get()><p>{waiting}</p></div> }.into_any(),
            }}
        </div>
    }
}

#[component]
fn Live(coach: Coach, scene: Scene) -> impl IntoView {
    let view = View {
        selected: coach.selected,
        ..View::new(coach.workspace, coach.tools, scene.shown.into())
    };
    if let Some(drawing) = scene.drawing
        && let Some(picture) = made("tissue.jpg", &drawing.jpeg)
    {
        view.tissue.show(&picture, drawing.alignment);
    }
    coach.view.set(Some(view));
    on_cleanup(move || coach.view.set(None));
    keys::listen_for(view);
    view! { <Viewer view /> }
}

/// Which slide it is, and how the model is doing on it.
#[component]
fn Caption(coach: Coach) -> impl IntoView {
    let is_blocked = Memo::new(move |_| coach.plan.read().is_err() || coach.is_held_up());
    let outline = Memo::new(move |_| coach.run.read().as_ref().map(|run| run.outline.clone()));
    let slides = move || {
        let name = |(name, label): &(String, Option<String>)| match label {
            Some(label) => format!("{name}: {}", words::class(label)),
            None => name.clone(),
        };
        outline
            .get()
            .iter()
            .flat_map(|outline| outline.held_out.iter().map(name).enumerate())
            .collect()
    };
    let is_hidden = coach.tools.is_map_hidden;
    let choose = move |slide: usize| coach.set(|setup| setup.watch = Some(slide + 1));
    let is_synthetic =
        move || coach.scene.read().as_ref().is_some_and(|scene| scene.drawing.is_some());
    let figures = move || {
        let own = coach.prediction()?;
        let (class, probability) = own.verdict()?;
        let auc = own.attention_auc().map(|auc| {
            view! {
                <span title="How well attention ranks this slide's labelled patches above the others. 1 is perfect, and 0.5 is chance.">
                    "Attention AUC " <strong class="attention-auc">{format!("{auc:.2}")}</strong>
                </span>
            }
        });
        Some(
            view! { <span class="call">"Model says " <strong>{class} " " {probability}</strong></span> {auc} },
        )
    };
    view! {
        <section class="caption" aria-label="Held-out slide">
            <span class="which" hidden=move || outline.read().is_none() || is_blocked.get()>
                <strong class="badge" hidden=move || !is_synthetic()>"Synthetic"</strong>
                {picker("Held-out slide", slides, move || coach.watched().unwrap_or(0), choose)}
            </span>
            <span class="figures">
                {figures}
                <span hidden=move || !is_synthetic()>{check("Map", move || !is_hidden.get(), move |on| is_hidden.set(!on))}</span>
            </span>
        </section>
    }
}
