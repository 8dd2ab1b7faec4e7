//! The middle of the page: the slide, the patches that it would be cut into, and their scores so far.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use milscope_core::attention::Attention;
use milscope_core::colour::SELECTED;
use milscope_core::file::FileRef;
use milscope_core::geometry::Transform;
use milscope_core::layout::Layout;
use milscope_core::messages::Response;
use milscope_core::picture::Alignment;
use milscope_core::pyramid::Pyramid;
use milscope_core::shading::{Categories, Field, Measure, Shading};
use milscope_render::{Layer, Order};

use super::Extraction;
use crate::clock::sleep;
use crate::inspection::{Drawing, Lens};
use crate::keys;
use crate::reactive::{follow, shared};
use crate::scan::Scan;
use crate::viewer::{BareMap, Ink, LegendView, map_switch, zoom_buttons};
use crate::widgets::check;

/// Painting takes a core from the workers.
const REPAINT_INTERVAL: Duration = Duration::from_millis(500);

#[component]
pub fn Stage(
    extraction: Extraction,
    slide: FileRef,
    pyramid: RwSignal<Option<Pyramid>>,
) -> impl IntoView {
    let (workspace, file) = (extraction.workspace, slide.clone());
    follow(
        || (),
        async move |()| {
            if let Some(Response::Opened(opened)) =
                workspace.order(&Order::Open(file.clone()), &file).await
            {
                pyramid.set(Some(opened));
            }
        },
    );
    let file = slide.clone();
    let microns = Memo::new(move |_| {
        extraction
            .tiling_of(&file)
            .slide_microns_per_px
            .or_else(|| pyramid.read().as_ref()?.microns_per_px())
    });
    let lens = Lens::new(shared(move || {
        Some(Arc::new(Layout::spanning(pyramid.read().as_ref()?.size()).scanned_at(microns.get())))
    }));
    let alignment = Memo::new(move |_| {
        Some(Alignment::of_slide(pyramid.read().as_ref()?.size(), microns.get()))
    });
    let (file, classification) = (slide.clone(), extraction.classification);
    let classified = classification.follow_slide(slide.clone(), move || {
        Some((extraction.tiling_of(&file).slide_microns_per_px, Transform::scaling(1.0)))
    });
    let underlay = Scan::new(workspace, slide, lens, alignment).underlay();
    keys::on_key(move |_, event| keys::steer(lens, event));

    let (is_shown, layers) = (RwSignal::new(true), RwSignal::new([None, None]));
    follow(
        move || {
            (
                extraction.runner.run.track(),
                extraction.current_cut(),
                workspace.model.track(),
                workspace.look.track(),
            )
        },
        async move |_| {
            layers.set(untrack(|| paint(extraction)));
            if untrack(|| extraction.runner.is_running()) {
                sleep(REPAINT_INTERVAL).await;
            }
        },
    );
    let is_mapped = workspace.is_map_wanted;
    let shown = move || match (is_mapped.get(), is_shown.get()) {
        (true, _) => [None, classified.get()],
        (false, true) => layers.get(),
        (false, false) => [None, None],
    };
    let [grid, colours] = [0, 1].map(|index| {
        Memo::new(move |_| shown()[index].clone().map(|(layer, layout)| Ink(layer, layout)))
    });
    let legend = Memo::new(move |_| {
        shown().iter().flatten().next_back().map(|(layer, _)| layer.legend().clone())
    });
    let show_patches = move |on: bool| {
        is_shown.set(on);
        is_mapped.set(false);
    };
    view! {
        <section class="stage viewer extraction" aria-label="Slide">
            <div class="toolbar">
                {check("Patches", move || is_shown.get() && !is_mapped.get(), show_patches)}
                {map_switch(workspace)}
                <span class="tools"></span>
                {zoom_buttons(move || lens, move || lens.fit())}
            </div>
            <div class="panes" style=("--columns", "1")>
                <figure class="pane">
                    <BareMap lens underlay grid colours />
                    <figcaption>{move || legend.get().map(|legend| view! { <LegendView legend /> })}</figcaption>
                </figure>
            </div>
        </section>
    }
}

/// The patches that are still to do, and the scores of the others.
fn paint(extraction: Extraction) -> [Option<(Arc<Layer>, Arc<Layout>)>; 2] {
    let Some((cut, Ok(grid))) = extraction.current_cut().map(|cut| (cut.clone(), cut.grid)) else {
        return [None, None];
    };
    let (run, model) =
        (extraction.runner.run.read(), extraction.workspace.model.get().map(|model| model.source));
    let own = run
        .as_ref()
        .filter(|run| run.assignment.slide == cut.slide && run.assignment.tiling == cut.tiling);

    let (mut is_done, mut scored, mut scores) =
        (vec![false; grid.corners.len()], Vec::new(), Vec::new());
    for batch in own.iter().flat_map(|run| run.batches.values()) {
        is_done[batch.patches.clone()].fill(true);
        if let Some((_, own)) = batch.scores.as_ref().filter(|(own, _)| Some(own) == model.as_ref())
        {
            scored.extend(batch.patches.clone());
            scores.extend(own.iter().map(|score| if score.is_finite() { *score } else { 0.0 }));
        }
    }
    let waiting = Vec::from_iter((0..is_done.len()).filter(|&patch| !is_done[patch]));
    let marks = Shading::Categories(Categories {
        title: "Patches".to_owned(),
        members: vec![0; waiting.len()],
        kinds: vec![(SELECTED, "To be encoded".to_owned())],
        caveat: None,
    });
    let ranks = Shading::Field(Field::so_far(Attention::without_shares(scores)));
    [(waiting, marks), (scored, ranks)].map(|(patches, shading)| {
        let look = extraction.workspace.look.get().showing(Measure::Percentile);
        (!patches.is_empty())
            .then(|| (Arc::new(Layer::new(&shading, look)), Arc::new(grid.layout(patches))))
    })
}
