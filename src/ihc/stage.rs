//! The middle of the page: the picture, a stain or a mask in its place, and the cells.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::ihc::Call;
use milscope_core::picture::Alignment;
use milscope_render::{Paint, call_colour};

use super::{Lab, Sample};
use crate::inspection::{Drawing, Lens};
use crate::keys;
use crate::reactive::shared;
use crate::scan::Scan;
use crate::viewer::{BareMap, Frame, Ink, Lasso, Touch, zoom_buttons};
use crate::widgets::{check, picker, segmented};

/// A region that is smaller than this on screen was a slip of the hand.
const LEAST_REGION: f64 = 8.0;

#[component]
pub(super) fn Stage(lab: Lab, sample: Sample, lens: Lens) -> impl IntoView {
    let alignment =
        Memo::new(move |_| Some(Alignment::of_slide(sample.pyramid.read_value().size(), None)));
    let underlay = Scan::new(lab.workspace, sample.file.get_value(), lens, alignment).underlay();
    let picture =
        shared(move || lab.runner.picture(|own| lab.layer.read().as_ref() == Some(&own.name)));
    let ink = move |paint: Arc<dyn Paint>| Some(Ink(paint, lens.layout.get()?));
    let (grid, colours) = (
        Memo::new(move |_| ink(picture.get()?)),
        Memo::new(move |_| ink(lab.counter.census.get().filter(|_| lab.outlines.get())?)),
    );

    let (is_drawing, draft) = (RwSignal::new(false), RwSignal::new(Vec::<Vec2>::new()));
    let touch = Callback::new(move |touch| match touch {
        Touch::Click(point) if lab.outlines.get_untracked() => lab.counter.correct(point),
        Touch::Click(_) => {}
        Touch::Draw(point) => draft.write().push(point),
        Touch::Lift => {
            let ring = std::mem::take(&mut *draft.write());
            let size = Rect::around(ring.iter().copied())
                .map_or_default(|own| own.size() * untrack(|| lens.screen_from_slide().scale));
            if size.x.min(size.y) >= LEAST_REGION {
                sample.region.set(ring);
                is_drawing.set(false);
            }
        }
    });
    keys::on_key(move |key, event| {
        match key {
            "m" | "l" | "escape" => is_drawing.set(key == "l"),
            "n" | "p" => lab.step(if key == "n" { 1 } else { -1 }),
            "d" => lab.outlines.update(|on| *on ^= true),
            "delete" | "backspace" => sample.region.set(Vec::new()),
            _ => return keys::steer(lens, event),
        }
        true
    });

    let path = Signal::derive(move || {
        let (ring, screen_from_slide) =
            (if draft.read().is_empty() { sample.region } else { draft }, lens.screen_from_slide());
        ring.read().iter().map(|&point| screen_from_slide.point(point)).collect()
    });
    let on_screen = move |area: Rect| lens.screen_from_slide().rect(area);
    let spot = Memo::new(move |_| {
        lab.counter
            .hot_spot
            .get()
            .map(|own| on_screen(Rect::square(own.centre, 0.0).grown(own.radius)))
    });
    let part = Memo::new(move |_| sample.part.get().map(|own| on_screen(own.rect())));
    let layers = move || {
        let outputs = lab.method.outputs().into_iter();
        [(None, "IHC".to_owned())]
            .into_iter()
            .chain(outputs.map(|own| (Some(own.name.clone()), own.title())))
            .collect()
    };
    let tools = [
        (false, "Move", "Drag to pan, and click a cell to correct it (M)"),
        (true, "Region", "Draw around the cells to count (L)"),
    ];
    let key = [(Call::Positive, "Positive"), (Call::Negative, "Negative")]
        .map(|(call, name)| view! { <span><i style:border-color=call_colour(call).to_string()></i>{name}</span> });
    view! {
        <section class="stage viewer ihc" aria-label="Picture">
            <div class="toolbar">
                {picker("Layer", layers, move || lab.layer.get(), move |layer| lab.layer.set(layer))}
                {check("Cells", move || lab.outlines.get(), move |on| lab.outlines.set(on))}
                <span class="tools"></span>
                {segmented("Tool", tools, move || is_drawing.get(), move |on| is_drawing.set(on))}
                {zoom_buttons(move || lens, move || lens.fit())}
            </div>
            <div class="panes" style=("--columns", "1")>
                <figure class="pane">
                    <BareMap lens underlay grid colours touch is_drawing>
                        <Frame area=part kind="analysed" />
                        <Frame area=spot kind="hot-spot" />
                        <Lasso path />
                    </BareMap>
                    <figcaption class="cell-key">
                        <p class:blank=move || colours.read().is_none()>{key} <span class="hint">"Click a cell to change its call."</span></p>
                    </figcaption>
                </figure>
            </div>
        </section>
    }
}
