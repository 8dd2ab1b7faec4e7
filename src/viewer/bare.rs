//! A slide without a bag's patches: it can only be panned and zoomed.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{PointerEvent, WheelEvent};

use super::gestures::{Gesture, Movement, position_in, wheel_zoom};
use super::minimap::Minimap;
use super::overlays::Ruler;
use super::pane::measure;
use super::plate::Ink;
use super::surface::Surface;
use crate::inspection::Lens;

/// Two layers over `underlay`.
#[component]
pub fn BareMap(
    lens: Lens,
    underlay: AnyView,
    grid: Memo<Option<Ink>>,
    colours: Memo<Option<Ink>>,
) -> impl IntoView {
    let (map, gesture) = (NodeRef::<Div>::new(), StoredValue::new(Gesture::default()));
    let pixel_ratio = measure(map, lens.viewport);

    let press = move |event: PointerEvent| {
        if let (0 | 1, Some(element)) = (event.button(), map.get_untracked()) {
            element.set_pointer_capture(event.pointer_id()).unwrap_or_default();
            gesture.write_value().press(event.pointer_id(), position_in(map, &event));
        }
    };
    let travel = move |event: PointerEvent| {
        let movement = gesture.write_value().travel(event.pointer_id(), position_in(map, &event));
        if let Some(Movement { drag, zoom, anchor }) = movement {
            lens.manipulate(drag, zoom, anchor);
        }
    };
    let release = move |event: PointerEvent| _ = gesture.write_value().release(event.pointer_id());
    let wheel = move |event: WheelEvent| {
        event.prevent_default();
        lens.zoom(wheel_zoom(&event), Some(position_in(map, &event)));
    };
    view! {
        <div
            class="map bare"
            node_ref=map
            tabindex="0"
            role="application"
            aria-label="The slide. Arrows pan, and plus and minus zoom."
            on:pointerdown=press
            on:pointermove=travel
            on:pointerup=release
            on:pointercancel=release
            on:wheel=wheel
        >
            {underlay}
            <Surface lens ink=grid pixel_ratio kind="grid" />
            <Surface lens ink=colours pixel_ratio kind="layer" />
            <Ruler lens />
            <Minimap lens ink=Memo::new(move |_| grid.get().or_else(|| colours.get())) pixel_ratio />
        </div>
    }
}
