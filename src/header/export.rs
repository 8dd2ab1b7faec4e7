//! What can be taken out of the page. A worker writes it with the CLI's own code.

use leptos::prelude::*;
use milscope_core::file::FileRef;
use milscope_core::messages::Response;
use milscope_render::{Figure, Order};
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use crate::cohort::Cohort;
use crate::download::download;
use crate::inspection::{Layers, PaneKind, View};
use crate::workspace::Workspace;

/// A file's name, and what is to be in it.
type Export = Option<(String, Order)>;

/// The menu's content, which is split off the page's code.
#[wasm_split(menus, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn commands(cohort: Cohort, view: RwSignal<Option<View>>) -> Result<ViewFn, SplitLoaderError> {
    Ok(ViewFn::from(move || view! { <Exports cohort view /> }))
}

#[component]
fn Exports(cohort: Cohort, view: RwSignal<Option<View>>) -> impl IntoView {
    let workspace = cohort.workspace;
    let of_slide = move |title, hint, needs_map: bool, export: fn(View) -> Export| {
        let is_possible = move || {
            view.get()
                .filter(|_| workspace.image.read().is_none())
                .is_some_and(|view| !needs_map || view.subject.computed().layout.is_some())
        };
        command(title, hint, is_possible, move || {
            deliver(workspace, view.get_untracked().and_then(export));
        })
    };
    let slides = move || {
        deliver(workspace, Some(("predictions.csv".to_owned(), Order::Slides(cohort.table()))));
    };
    view! {
        <h2>"This slide"</h2>
        {of_slide("Figure", "PNG at 300 dpi, as the maps are now", true, figure)}
        {of_slide("Patches", "CSV with a row for each", false, |view| {
            named(view, "attention.csv", Order::Patches(view.prediction(), view.subject.look.get()))
        })}
        {of_slide("For QuPath", "GeoJSON with tiles and regions", true, |view| {
            let regions = view.subject.sheet.get().regions;
            named(view, "attention.geojson", Order::QuPath(view.prediction(), view.subject.look.get(), regions))
        })}
        {of_slide("Report", "JSON, as the command line prints it", false, |view| {
            named(view, "report.json", Order::Report(view.prediction()))
        })}
        <h2>"All slides"</h2>
        {command("Table", "CSV of the results that the cohort lists", move || !cohort.all.read().is_empty(), slides)}
        {command("Save work", "Regions, notes, names and view settings", || true, move || workspace.save())}
    }
}

fn command(
    title: &'static str,
    hint: &'static str,
    is_possible: impl Fn() -> bool + Send + 'static,
    act: impl Fn() + 'static,
) -> AnyView {
    view! {
        <button class="command" disabled=move || !is_possible() on:click=move |_| act()>
            <span class="name">{title}</span> " " <span class="hint">{hint}</span>
        </button>
    }
    .into_any()
}

fn figure(view: View) -> Export {
    let (look, layers) = (view.subject.look.get(), view.layers);
    let mut figure = Figure::of(
        &view.prediction(),
        look,
        view.tissue.placement.get().filter(|_| !view.tissue.is_guessed.get()),
    )?;
    let panes = layers.panes.get().into_iter().filter(|pane| *pane != PaneKind::Scatter);
    figure.layers = panes
        .filter_map(|pane| {
            Some(Layers::colour(&pane, &*layers.shading(&pane)?, layers.tone(&pane)))
        })
        .collect();
    figure.window = view.lens.window().unwrap_or(figure.window);
    figure.region =
        Some(view.region.patches.get().as_ref().clone()).filter(|region| !region.is_clear());
    named(view, &format!("{}.png", look.layer.noun()), Order::Figure(Box::new(figure)))
}

#[expect(clippy::unnecessary_wraps, reason = "it ends functions that may have nothing to export")]
fn named(view: View, ending: &str, order: Order) -> Export {
    Some((format!("{}_{ending}", view.prediction().name), order))
}

fn deliver(workspace: Workspace, export: Export) {
    let Some((name, order)) = export else { return };
    leptos::task::spawn_local(async move {
        let file = FileRef::new(0, name);
        if let Some(Response::Written(bytes)) = workspace.order(&order, &file).await
            && download(&file.path, &bytes).is_err()
        {
            workspace.notices.write().push(file.problem("The browser would not save this."));
        }
    });
}
