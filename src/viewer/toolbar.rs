//! The controls above the map. Each appears only where it has something to do.

use leptos::prelude::*;
use milscope_core::prediction::Prediction;
use milscope_core::shading::Measure;

use super::display;
use crate::inspection::{Lens, Tool, View};
use crate::keys::ZOOM_STEP;
use crate::widgets::{Menu, check, on_demand, picker, segmented};
use crate::workspace::Workspace;

/// What is shown, how it looks, and what the pointer does.
#[component]
pub fn Toolbar(view: View) -> impl IntoView {
    let has_map = Memo::new(move |_| !view.layers.panes.read().is_empty());
    let of_map = move |controls: fn(View) -> AnyView| move || has_map.get().then(|| controls(view));
    view! {
        <div class="toolbar">
            {of_map(layers)}
            {subjects(view)}
            {move || (has_map.get() && view.subject.has_slide()).then(|| map_switch(view.workspace))}
            {of_map(tools)}
            {of_map(zoom)}
            {of_map(|view| view! { <Menu title="Display">{on_demand(async move || display::settings(view).await)}</Menu> }.into_any())}
        </div>
    }
}

/// A layer that a slide lacks can still be chosen, and the map then says why it is missing.
fn layers(view: View) -> AnyView {
    let is_similarity = move || view.layers.similarity.read().is_some();
    let options = move || {
        let own = view.prediction();
        let named = Measure::ALL.map(|layer| {
            let remark = if layer.obstacle(&own).is_some() { " (n/a)" } else { "" };
            (Some(layer), format!("{}{remark}", layer.title()))
        });
        named.into_iter().chain(is_similarity().then(|| (None, "Similarity".to_owned()))).collect()
    };
    let chosen = move || (!is_similarity()).then_some(view.workspace.look.read().layer);
    picker("Layer", options, chosen, move |layer| {
        if let Some(layer) = layer {
            view.show_layer(layer);
        }
    })
}

/// The branch or the class that the layer is about, the predicted class first.
fn subjects(view: View) -> impl IntoView {
    let look = view.workspace.look;
    let kind = Memo::new(move |_| {
        let (own, layer) = (view.prediction(), view.subject.look.read().layer);
        let is_of_class = matches!(layer, Measure::Evidence | Measure::Prediction);
        let has_choice = if is_of_class {
            own.targets() > 1
        } else {
            layer.is_attention() && own.branches.len() > 1
        };
        (has_choice && view.layers.similarity.read().is_none()).then_some(is_of_class)
    });
    move || {
        let is_of_class = kind.get()?;
        let is_own_branch =
            view.subject.computed().model().is_some_and(|model| model.branch_per_class);
        // Evidence about two classes has a fixed default, and attention heads have no class.
        let can_follow =
            if is_of_class { view.subject.computed().targets() > 2 } else { is_own_branch };
        let options = move || {
            let own = view.prediction();
            let (count, title): (_, fn(&Prediction, usize) -> String) = if is_of_class {
                (own.targets(), Prediction::target_title)
            } else {
                (own.branches.len(), Prediction::branch_title)
            };
            let predicted = can_follow
                .then(|| (None, format!("Predicted: {}", title(&own, own.main_target()))));
            predicted
                .into_iter()
                .chain((0..count).map(|index| (Some(index), title(&own, index))))
                .collect()
        };
        let chosen = move || {
            let (own, look) = (view.prediction(), look.get());
            let shown = if is_of_class { look.class_of(&own) } else { look.branch_of(&own) };
            (!can_follow || look.class == Some(shown)).then_some(shown)
        };
        let choose = move |index: Option<usize>| {
            if is_of_class || is_own_branch {
                look.write().class = index;
            } else {
                look.write().branch = index.unwrap_or(0);
            }
        };
        Some(picker(if is_of_class { "Class" } else { "Attention for" }, options, chosen, choose))
    }
}

fn tools(view: View) -> AnyView {
    let options = [
        (Tool::Move, "Move", "Drag to pan, click to select (M)"),
        (Tool::Brush, "Brush", "Paint a region; Alt erases (B)"),
        (Tool::Lasso, "Lasso", "Draw around a region; Alt erases (L)"),
    ];
    view! { <div class="tools">{segmented("Tool", options, move || view.tools.tool.get(), move |tool| view.take_up(tool))}</div> }.into_any()
}

fn zoom(view: View) -> AnyView {
    let fit = move || [view.lens, view.likeness.lens].into_iter().for_each(Lens::fit);
    zoom_buttons(move || view.main_lens(), fit)
}

/// Shows or hides what a patch classifier makes of the slide.
pub fn map_switch(Workspace { is_map_wanted, .. }: Workspace) -> AnyView {
    check("Tumour map", move || is_map_wanted.get(), move |on| is_map_wanted.set(on))
}

pub fn zoom_buttons(lens: impl Fn() -> Lens + Copy + 'static, fit: impl Fn() + 'static) -> AnyView {
    view! {
        <div class="segmented zoom" role="group" aria-label="Zoom">
            <button aria-label="Zoom out" title="Zoom out (−)" on:click=move |_| lens().zoom(ZOOM_STEP.recip(), None)>"−"</button>
            <button aria-label="Zoom in" title="Zoom in (+)" on:click=move |_| lens().zoom(ZOOM_STEP, None)>"+"</button>
            <button title="Show the whole slide (0)" on:click=move |_| fit()>"Fit"</button>
        </div>
    }
    .into_any()
}
