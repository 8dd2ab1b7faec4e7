//! The viewer's keys.

use leptos::ev;
use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use super::View;

/// How far an arrow key pans, in CSS pixels.
const PAN_STEP: f64 = 80.0;
/// How much a key or a button zooms.
pub const ZOOM_STEP: f64 = 1.5;

/// Listens for as long as the current component lives.
pub fn listen(view: View) {
    let listener = window_event_listener(ev::keydown, move |event| {
        if !is_for_others(&event) && act(view, &event.key()) {
            event.prevent_default();
        }
    });
    on_cleanup(move || listener.remove());
}

/// Leaves the browser its shortcuts, form controls their keys, and lists their scrolling.
fn is_for_others(event: &KeyboardEvent) -> bool {
    let owners = if event.key().starts_with("Arrow") {
        "input, select, aside, nav"
    } else {
        "input:not([type=radio], [type=checkbox], [type=file]), select"
    };
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let is_owned = target.is_some_and(|target| matches!(target.closest(owners), Ok(Some(_))));
    is_owned || event.ctrl_key() || event.meta_key() || event.alt_key()
}

/// Whether the key means anything here.
fn act(view: View, key: &str) -> bool {
    match key {
        "j" => view.step(1),
        "k" => view.step(-1),
        "Escape" => view.selected.set(None),
        _ if view.prediction().layout.is_none() => return false,
        "ArrowLeft" => view.pan(Vec2::new(PAN_STEP, 0.0)),
        "ArrowRight" => view.pan(Vec2::new(-PAN_STEP, 0.0)),
        "ArrowUp" => view.pan(Vec2::new(0.0, PAN_STEP)),
        "ArrowDown" => view.pan(Vec2::new(0.0, -PAN_STEP)),
        "+" | "=" => view.zoom(ZOOM_STEP, None),
        "-" | "_" => view.zoom(ZOOM_STEP.recip(), None),
        "0" => view.fit(),
        _ => return false,
    }
    true
}
