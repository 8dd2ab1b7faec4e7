//! Mouse, touch and wheel: drag to pan, pinch or scroll to zoom, click to select.

use std::collections::BTreeMap;

use leptos::html::Div;
use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use web_sys::{MouseEvent, WheelEvent};

/// A press that travels further than this many CSS pixels is a drag, not a click.
const CLICK_SLACK: f64 = 5.0;

/// The pointers that are down on a pane.
#[derive(Default)]
pub struct Gesture {
    pointers: BTreeMap<i32, Vec2>,
    travelled: f64,
}

/// How the fingers have moved the map.
pub struct Movement {
    pub drag: Vec2,
    pub zoom: f64,
    pub anchor: Vec2,
}

impl Gesture {
    /// Whether it is the only one.
    pub fn press(&mut self, pointer: i32, position: Vec2) -> bool {
        self.travelled = if self.pointers.is_empty() { 0.0 } else { f64::INFINITY };
        self.pointers.insert(pointer, position);
        self.pointers.len() == 1
    }

    /// `None` if this pointer is only hovering.
    pub fn travel(&mut self, pointer: i32, position: Vec2) -> Option<Movement> {
        let (old_centre, old_spread) = self.centre_and_spread();
        *self.pointers.get_mut(&pointer)? = position;
        let (anchor, spread) = self.centre_and_spread();
        let drag = anchor - old_centre;
        self.travelled += drag.length();
        let zoom = if old_spread > 0.0 && spread > 0.0 { spread / old_spread } else { 1.0 };
        Some(Movement { drag, zoom, anchor })
    }

    /// Whether this ended a click.
    pub fn release(&mut self, pointer: i32) -> bool {
        self.pointers.remove(&pointer).is_some() && self.travelled <= CLICK_SLACK
    }

    fn centre_and_spread(&self) -> (Vec2, f64) {
        let positions = || self.pointers.values().copied();
        let sum = positions().fold(Vec2::default(), |sum, position| sum + position);
        let centre = sum / self.pointers.len().max(1) as f64;
        (centre, positions().map(|position| (position - centre).length()).sum())
    }
}

/// Where an event is within an element.
pub fn position_in(element: NodeRef<Div>, event: &MouseEvent) -> Vec2 {
    let corner = element.get_untracked().map(|element| element.get_bounding_client_rect());
    let corner = corner.map_or_default(|rect| Vec2::new(rect.left(), rect.top()));
    Vec2::new(event.client_x().into(), event.client_y().into()) - corner
}

/// The zoom for one wheel event. Browsers report a pinch on a trackpad as Ctrl and the wheel.
pub fn wheel_zoom(event: &WheelEvent) -> f64 {
    let pixels = match event.delta_mode() {
        WheelEvent::DOM_DELTA_PIXEL => event.delta_y(),
        _ => event.delta_y() * 33.0,
    };
    let rate = if event.ctrl_key() { 0.01 } else { 0.0025 };
    (-pixels * rate).clamp(-0.5, 0.5).exp()
}
