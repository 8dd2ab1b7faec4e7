//! A slide without a bag's patches: it can be panned and zoomed, and tells of clicks and of drawing.

use leptos::html::Div;
use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use web_sys::{KeyboardEvent, PointerEvent, WheelEvent};

use super::gestures::{Gesture, Movement, position_in, wheel_zoom};
use super::minimap::Minimap;
use super::overlays::Ruler;
use super::pane::measure;
use super::plate::Ink;
use super::surface::Surface;
use crate::inspection::Lens;

/// What a pointer or a key has done at a point of the slide.
#[derive(Clone, Copy)]
pub enum Touch {
    Click(Vec2),
    Draw(Vec2),
    /// The end of a drawing.
    Lift,
}

/// Two layers over `underlay`, and any children over those. While it `is_drawing`, the main button draws.
#[component]
pub fn BareMap(
    lens: Lens,
    underlay: AnyView,
    grid: Memo<Option<Ink>>,
    colours: Memo<Option<Ink>>,
    #[prop(optional)] touch: Option<Callback<Touch>>,
    #[prop(optional, into)] is_drawing: Signal<bool>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let (map, gesture) = (NodeRef::<Div>::new(), StoredValue::new(Gesture::default()));
    let pixel_ratio = measure(map, lens.viewport);

    let (tell, has_stroke) =
        (move |what| touch.iter().for_each(|touch| touch.run(what)), StoredValue::new(false));
    let press = move |event: PointerEvent| {
        if let (0 | 1, Some(element)) = (event.button(), map.get_untracked()) {
            element.set_pointer_capture(event.pointer_id()).unwrap_or_default();
            let is_first =
                gesture.write_value().press(event.pointer_id(), position_in(map, &event));
            has_stroke.set_value(is_first && event.button() == 0 && is_drawing.get_untracked());
            if has_stroke.get_value() {
                tell(Touch::Draw(lens.point_at(position_in(map, &event))));
            }
        }
    };
    let travel = move |event: PointerEvent| {
        let movement = gesture.write_value().travel(event.pointer_id(), position_in(map, &event));
        match movement {
            Some(Movement { anchor, .. }) if has_stroke.get_value() => {
                tell(Touch::Draw(lens.point_at(anchor)));
            }
            Some(Movement { drag, zoom, anchor }) => lens.manipulate(drag, zoom, anchor),
            None => {}
        }
    };
    let release = move |event: PointerEvent| {
        let was_click = gesture.write_value().release(event.pointer_id())
            && event.button() == 0
            && event.type_() == "pointerup";
        if is_drawing.get_untracked() {
            tell(Touch::Lift);
        } else if was_click {
            tell(Touch::Click(lens.point_at(position_in(map, &event))));
        }
    };
    // Enter clicks in the middle of the view, or draws around all of it.
    let key = move |event: KeyboardEvent| {
        let size @ Vec2 { x, y } = lens.viewport.get_untracked();
        match (&*event.key(), is_drawing.get_untracked()) {
            ("Enter", false) => tell(Touch::Click(lens.point_at(size / 2.0))),
            ("Enter", true) => {
                let corners = [[0.0, 0.0], [x, 0.0], [x, y], [0.0, y]]
                    .map(|corner| Touch::Draw(lens.point_at(corner.into())));
                corners.into_iter().chain([Touch::Lift]).for_each(tell);
            }
            _ => {}
        }
    };
    let wheel = move |event: WheelEvent| {
        event.prevent_default();
        lens.zoom(wheel_zoom(&event), Some(position_in(map, &event)));
    };
    view! {
        <div
            class="map bare"
            class:inert=touch.is_none()
            class:drawing=is_drawing
            node_ref=map
            tabindex="0"
            role="application"
            aria-label="The slide. Arrows pan, and plus and minus zoom."
            on:pointerdown=press
            on:pointermove=travel
            on:pointerup=release
            on:pointercancel=release
            on:wheel=wheel
            on:keydown=key
        >
            {underlay}
            <Surface lens ink=grid pixel_ratio kind="grid" />
            <Surface lens ink=colours pixel_ratio kind="layer" />
            {children.map(|children| children())}
            <Ruler lens />
            <Minimap lens ink=Memo::new(move |_| grid.get().or_else(|| colours.get())) pixel_ratio />
        </div>
    }
}
