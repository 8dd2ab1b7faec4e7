//! The result without a region, and from it alone.

use leptos::prelude::*;
use milscope_core::prediction::Prediction;
use milscope_core::what_if::Outputs;
use milscope_core::words;

use super::deletion::Faithfulness;
use super::notes::keep_region;
use crate::inspection::{Tool, View};
use crate::widgets::{bar, check, slider};

#[component]
pub fn WhatIf(view: View) -> impl IntoView {
    let (region, tools) = (view.region, view.tools);
    let is_empty = Memo::new(move |_| region.count.get() == 0);
    let extent = move || {
        let chosen = region.patches.get();
        let share = view
            .with_attention(|attention| chosen.ones().map(|patch| attention.share(patch)).sum());
        let share =
            Option::map(share, |share| format!(", with {} of the attention", words::share(share)));
        view! { "The region is " <strong>{words::patches(region.count.get())}</strong> {share} "." }
    };
    let rows = move || {
        let (own, outputs) = (view.prediction(), region.outputs.get());
        let cases = ["Without it", "From it alone"].into_iter().zip(outputs.into_iter().flatten());
        [("Whole slide", own.outputs.clone())]
            .into_iter()
            .chain(cases)
            .map(|(title, outputs)| row(&own, title, &outputs))
            .collect_view()
    };
    let has_map = view.subject.computed().layout.is_some();
    let start = move |tool, name: &'static str| {
        view! { <button class="button" hidden=move || !has_map || tools.tool.get() != Tool::Move on:click=move |_| view.take_up(tool)>{name}</button> }
    };
    let brush = move || {
        slider(
            "Brush",
            [3.0, 90.0, 1.0],
            move || tools.brush_radius.get(),
            move |radius| tools.brush_radius.set(radius),
            |radius| format!("{} px", 2.0 * radius),
        )
    };
    let erase = move || {
        check("Erase (or hold Alt)", move || tools.erases.get(), move |on| tools.erases.set(on))
    };
    let invitation =
        if has_map { "Draw over part of the map" } else { "Add patches to the region" };
    view! {
        <section>
            <h3>{move || { let own = view.prediction(); own.target_title(own.main_target()) }} ", with and without a region"</h3>
            <p hidden=move || !is_empty.get()>{invitation} " to see what the model would say without it, and of it alone."</p>
            <p hidden=is_empty>{extent}</p>
            <ul class="classes outcomes" aria-label="What if" aria-busy=move || region.is_behind.get().to_string() hidden=is_empty>{rows}</ul>
            {move || (tools.tool.get() == Tool::Brush).then(brush)}
            {move || (tools.tool.get() != Tool::Move).then(erase)}
            <div class="actions">
                {start(Tool::Brush, "Brush")}
                {start(Tool::Lasso, "Lasso")}
            </div>
            <div class="actions" hidden=move || is_empty.get() && !region.can_undo() && !region.can_redo()>
                <button class="button" disabled=move || !region.can_undo() on:click=move |_| region.undo()>"Undo"</button>
                <button class="button" disabled=move || !region.can_redo() on:click=move |_| region.redo()>"Redo"</button>
                <button class="button" disabled=is_empty on:click=move |_| region.choose([])>"Clear"</button>
                <button class="button" disabled=is_empty title="Keep this region under Notes" on:click=move |_| keep_region(view)>"Keep"</button>
            </div>
        </section>
        <Faithfulness view />
    }
}

/// The figure of the slide's own verdict, and the new verdict if that is another class.
fn row(own: &Prediction, title: &'static str, outputs: &Outputs) -> AnyView {
    let Some(outputs) = outputs else {
        return view! { <li><span>{title}</span> <span>"No patch is left"</span></li> }.into_any();
    };
    let figure = own.figure(outputs, own.main_target()).unwrap_or_default();
    let class = own.class_for(outputs);
    let flip = class
        .filter(|&class| class != own.main_target())
        .map(|class| format!("Now called {}", own.target_title(class)));
    view! {
        <li class="top-class" data-figure=figure>
            <span>{title}</span>
            {class.map_or_else(|| view! { <span></span> }.into_any(), |_| bar(figure).into_any())}
            <span class="figure">{own.spell(figure)}</span>
            {flip.map(|flip| view! { <strong class="flip">{flip}</strong> })}
        </li>
    }
    .into_any()
}
