//! One map with its legend. Panes over one lens move together, and all point at the same patch.

use std::sync::Arc;

use js_sys::Array;
use leptos::ev;
use leptos::html::Div;
use leptos::prelude::*;
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::words;
use milscope_render::Paint;
use wasm_bindgen::prelude::*;
use web_sys::{MouseEvent, PointerEvent, ResizeObserver, WheelEvent};

use super::gestures::position_in;
use super::hand::Hand;
use super::legend::LegendView;
use super::minimap::Minimap;
use super::overlays::{Frame, Lasso, Outline, Ruler, tooltip};
use super::plate::Ink;
use super::surface::Surface;
use crate::inspection::{Layers, PaneKind, Tool, View};
use crate::reactive::{paced, shared};

/// A map that can be panned, zoomed, pointed at and drawn on.
#[component]
pub fn Pane(view: View, kind: PaneKind) -> impl IntoView {
    let is_slide = kind != PaneKind::Scatter;
    let lens = if is_slide { view.lens } else { view.likeness.lens };
    let (map, hand, kind) = (NodeRef::<Div>::new(), Hand::new(view, lens), StoredValue::new(kind));
    let pixel_ratio = measure(map, lens.viewport);

    let shading = shared(move || view.layers.shading(&kind.read_value()));
    let tone = Memo::new(move |_| view.layers.tone(&kind.read_value()));
    let layer = paced(
        move || (shading.get(), tone.get()),
        move |(shading, tone)| Some(Arc::new(Layers::colour(&kind.read_value(), &*shading?, tone))),
    );
    let legend = Memo::new(move |_| Some(layer.get()?.legend().clone()));

    let ink = move |paint: Arc<dyn Paint>| Some(Ink(paint, lens.layout.get()?));
    let colours = Memo::new(move |_| ink(layer.get()?));
    let outlines = Memo::new(move |_| {
        let drawn = view.tools.overlay.get().or_else(|| Some(view.annotations()?));
        ink(drawn.filter(|_| is_slide)?)
    });
    let region =
        Memo::new(
            move |_| ink((view.region.count.get() > 0).then_some(view.region.patches.get())?),
        );
    let opacity = move || match (is_slide, view.tools.is_map_hidden.get()) {
        (true, false) => view.opacity(),
        (is_slide, _) => f32::from(!is_slide),
    };
    let brush = Memo::new(move |_| {
        let centre = hand.pointer.get().filter(|_| view.tools.tool.get() == Tool::Brush)?;
        Some(Rect::square(centre, 0.0).grown(view.tools.brush_radius.get().into()))
    });

    let position = move |event: &MouseEvent| position_in(map, event);
    let press = move |event: PointerEvent| {
        if let (0 | 1, Some(map)) = (event.button(), map.get_untracked()) {
            map.set_pointer_capture(event.pointer_id()).unwrap_or_default();
            hand.press(&event, position(&event));
        }
    };
    let release = move |event: PointerEvent| hand.release(&event, position(&event));
    let label = move || {
        let title = legend
            .get()
            .filter(|_| is_slide)
            .map_or("Patches by their embeddings".to_owned(), |legend| legend.title);
        format!("{title}. Arrows pan, plus and minus zoom, and Enter uses the tool in the middle.")
    };
    view! {
        <figure class="pane">
            <div
                class="map"
                class:scatter=!is_slide
                node_ref=map
                tabindex="0"
                role="application"
                aria-label=label
                style=("--opacity", move || opacity().to_string())
                on:pointerdown=press
                on:pointermove=move |event: PointerEvent| hand.travel(&event, position(&event))
                on:pointerup=release
                on:pointercancel=release
                on:pointerleave=move |_| hand.point_at(None)
                on:wheel=move |event: WheelEvent| hand.wheel(&event, position(&event))
                on:keydown=move |event| hand.key(&event)
            >
                {move || view.tissue.drawing.get().filter(|_| is_slide).map(|drawing| drawing.underlay())}
                <Surface lens ink=colours pixel_ratio kind="layer" />
                <Surface lens ink=outlines pixel_ratio kind="annotations" />
                <Surface lens ink=region pixel_ratio kind="region" />
                <Outline lens patch=view.hovered kind="hovered" />
                <Outline lens patch=view.selected kind="selected" />
                <Frame area=brush kind="brush" />
                <Lasso path=hand.lasso />
                <Ruler lens />
                <Minimap lens ink=colours pixel_ratio />
                {move || Some(tooltip(view, lens, &*shading.get()?, view.hovered.get()?, hand.pointer.get()?))}
            </div>
            <figcaption>
                {move || legend.get().filter(|_| is_slide || view.lens.layout.read().is_none()).map(|legend| view! { <LegendView legend /> })}
                {move || (!is_slide).then(|| axes(view))}
            </figcaption>
        </figure>
    }
    .into_any()
}

fn axes(view: View) -> Option<impl IntoView> {
    let [across, down] = view.likeness.scatter.get()?.explained.map(words::share);
    Some(view! {
        <div class="legend">
            <div class="legend-title">"Patches by their embeddings (PCA)"</div>
            <p class="hint">{format!("Near means alike. Across is {across} of the variance, and down is {down}.")}</p>
        </div>
    })
}

/// Keeps `size` equal to the element's, and gives the screen's pixels per CSS pixel.
pub fn measure(element: NodeRef<Div>, size: RwSignal<Vec2>) -> ReadSignal<f64> {
    let (pixel_ratio, set_pixel_ratio) = signal(window().device_pixel_ratio());
    let update = move || {
        let Some(element) = element.try_get_untracked().flatten() else {
            return;
        };
        let now = Vec2::new(element.client_width().into(), element.client_height().into());
        size.maybe_update(|size| std::mem::replace(size, now) != now);
        let now = window().device_pixel_ratio();
        set_pixel_ratio.maybe_update(|ratio| std::mem::replace(ratio, now).total_cmp(&now).is_ne());
    };

    let listener = window_event_listener(ev::resize, move |_| update());
    on_cleanup(move || listener.remove());
    Effect::new(move || {
        let callback = Closure::<dyn Fn(Array)>::new(move |_| update()).into_js_value();
        if let (Some(element), Ok(observer)) =
            (element.get(), ResizeObserver::new(callback.unchecked_ref()))
        {
            update();
            observer.observe(&element);
            on_cleanup(move || observer.disconnect());
        }
    });
    pixel_ratio
}
