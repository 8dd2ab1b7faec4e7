//! One map with its legend. All panes of a view move together and point at the same patch.

use js_sys::Array;
use leptos::ev;
use leptos::html::Div;
use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use milscope_core::words;
use milscope_render::Layer;
use wasm_bindgen::prelude::*;
use web_sys::{MouseEvent, PointerEvent, ResizeObserver, WheelEvent};

use super::View;
use super::gestures::{Gesture, Movement, wheel_zoom};
use super::legend::LegendView;
use super::surface::Surface;

/// A map of `layer` that can be panned, zoomed and pointed at.
#[component]
pub fn Pane(view: View, #[prop(into)] layer: Signal<Layer>) -> impl IntoView {
    let map = NodeRef::<Div>::new();
    let pixel_ratio = measure(map, view.viewport);
    let gesture = StoredValue::new(Gesture::default());
    let pointer = RwSignal::new(None::<Vec2>);

    let position = move |event: &MouseEvent| {
        let corner = map.get_untracked().map(|map| map.get_bounding_client_rect());
        let corner = corner.map(|rect| Vec2::new(rect.left(), rect.top())).unwrap_or_default();
        Vec2::new(event.client_x().into(), event.client_y().into()) - corner
    };
    let point_at = move |position: Option<Vec2>| {
        pointer.set(position);
        view.hovered.set(position.and_then(|position| view.patch_at(position)));
    };
    let press = move |event: PointerEvent| {
        if let (0, Some(map)) = (event.button(), map.get_untracked()) {
            map.set_pointer_capture(event.pointer_id()).unwrap_or_default();
            gesture.write_value().press(event.pointer_id(), position(&event));
        }
    };
    let travel = move |event: PointerEvent| {
        let movement = gesture.write_value().travel(event.pointer_id(), position(&event));
        point_at(movement.is_none().then(|| position(&event)));
        if let Some(Movement { drag, zoom, anchor }) = movement {
            view.manipulate(drag, zoom, anchor);
        }
    };
    let release = move |event: PointerEvent| {
        if gesture.write_value().release(event.pointer_id()) && event.type_() == "pointerup" {
            view.selected.set(view.patch_at(position(&event)));
        }
    };
    let wheel = move |event: WheelEvent| {
        event.prevent_default();
        point_at(None);
        view.zoom(wheel_zoom(&event), Some(position(&event)));
    };

    let legend = Memo::new(move |_| layer.read().legend().clone());
    view! {
        <figure class="pane">
            <div
                class="map"
                node_ref=map
                tabindex="0"
                role="application"
                aria-label=move || format!("{}. Arrows pan, plus and minus zoom, J and K step through the patches.", legend.read().title)
                on:pointerdown=press
                on:pointermove=travel
                on:pointerup=release
                on:pointercancel=release
                on:pointerleave=move |_| point_at(None)
                on:wheel=wheel
            >
                <Surface view layer pixel_ratio />
                <Outline view patch=view.hovered kind="hovered" />
                <Outline view patch=view.selected kind="selected" />
                {move || Some(tooltip(view, view.hovered.get()?, pointer.get()?))}
            </div>
            <figcaption>{move || view! { <LegendView legend=legend.get() /> }}</figcaption>
        </figure>
    }
}

/// Keeps `size` equal to the element's, and gives the screen's pixels per CSS pixel.
fn measure(element: NodeRef<Div>, size: RwSignal<Vec2>) -> ReadSignal<f64> {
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

/// A frame around one patch.
#[component]
fn Outline(view: View, patch: RwSignal<Option<usize>>, kind: &'static str) -> impl IntoView {
    let square = Memo::new(move |_| view.square_on_screen(patch.get()?));
    let square_or_none = move || square.get().unwrap_or_default();
    view! {
        <div
            class=format!("outline {kind}")
            hidden=move || square.get().is_none()
            style:width=move || format!("{}px", square_or_none().size().x)
            style:transform=move || translate(square_or_none().min)
        ></div>
    }
}

/// A patch's values, on the side of the pointer where there is more room.
fn tooltip(view: View, patch: usize, pointer: Vec2) -> impl IntoView {
    let prediction = view.prediction();
    let (headline, percentile) = view.with_attention(|attention| {
        let share =
            attention.share(patch).map(|share| format!("{} of attention", words::share(share)));
        (
            share.unwrap_or_else(|| {
                format!("{} {}", prediction.score_title(), words::value(attention.scores[patch]))
            }),
            attention.percentiles[patch],
        )
    });
    let label = (prediction.patch_labels.as_ref()).map(|labels| words::patch_label(labels[patch]));
    let middle = view.viewport.get() / 2.0;
    view! {
        <div
            class="tooltip"
            class:leftwards={pointer.x > middle.x}
            class:upwards={pointer.y > middle.y}
            style:transform=translate(pointer)
        >
            <strong>{headline}</strong>
            <span>"Percentile " {words::percentile(percentile)}</span>
            {label.map(|label| view! { <span>{label}</span> })}
        </div>
    }
}

fn translate(by: Vec2) -> String {
    format!("translate({}px, {}px)", by.x, by.y)
}
