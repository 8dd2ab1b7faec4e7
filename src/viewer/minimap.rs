//! The whole slide in a corner, while only part of it is in view.

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Vec2};
use web_sys::{Element, PointerEvent};

use super::overlays::Frame;
use super::plate::{Ink, Plate};
use super::surface::whole;
use crate::inspection::Lens;
use crate::reactive::follow;

/// Its longer side, in CSS pixels.
const SIZE: f64 = 112.0;

/// Pressing on it moves the view there. The arrow keys do the same, so it is not announced.
#[component]
pub fn Minimap(lens: Lens, ink: Memo<Option<Ink>>, pixel_ratio: ReadSignal<f64>) -> impl IntoView {
    let (plate, is_needed) = (Plate::new(), Memo::new(move |_| lens.window().is_some()));
    follow(
        move || Some(whole(is_needed.get().then(|| ink.get())??, SIZE, pixel_ratio.get())),
        async move |print| {
            if let Some(print) = print {
                plate.show(print).await;
            }
        },
    );

    let steer = move |event: PointerEvent| {
        event.stop_propagation();
        if let (1, Some(print)) = (event.buttons(), plate.print.get_untracked()) {
            drop(event_target::<Element>(&event).set_pointer_capture(event.pointer_id()));
            let position = Vec2::new(event.offset_x().into(), event.offset_y().into());
            lens.centre_on(print.css_from_slide.inverse().point(position));
        }
    };
    let window = Memo::new(move |_| -> Option<Rect> {
        Some(plate.print.read().as_ref()?.css_from_slide.rect(lens.window()?))
    });
    view! {
        <div class="minimap" aria-hidden="true" hidden=move || window.read().is_none()>
            <canvas node_ref=plate.canvas on:pointerdown=steer on:pointermove=steer></canvas>
            <Frame area=window kind="window" />
        </div>
    }
}
