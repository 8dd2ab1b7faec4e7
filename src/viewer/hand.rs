//! What pointers and keys do on one map, by the tool in hand.

use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use web_sys::{KeyboardEvent, PointerEvent, WheelEvent};

use super::gestures::{Gesture, Movement, wheel_zoom};
use crate::inspection::{Lens, Stroke, Tool, View};

#[derive(Clone, Copy)]
pub struct Hand {
    view: View,
    lens: Lens,
    gesture: StoredValue<Gesture>,
    stroke: StoredValue<Option<Stroke>>,
    /// Where it is within the pane, unless it is elsewhere or moving the map.
    pub pointer: RwSignal<Option<Vec2>>,
    /// The lasso so far, within the pane.
    pub lasso: RwSignal<Vec<Vec2>>,
}

impl Hand {
    pub fn new(view: View, lens: Lens) -> Self {
        let (gesture, stroke, pointer, lasso) = Default::default();
        Self { view, lens, gesture, stroke, pointer, lasso }
    }

    /// The main button draws if the tool does. Other buttons, and a second finger, move the map.
    pub fn press(self, event: &PointerEvent, position: Vec2) {
        let is_first = self.gesture.write_value().press(event.pointer_id(), position);
        self.take_stroke().into_iter().for_each(|stroke| self.view.region.abandon(stroke));
        if is_first && event.button() == 0 {
            self.stroke.set_value(self.begin(position, event.alt_key()));
        }
    }

    pub fn travel(self, event: &PointerEvent, position: Vec2) {
        let movement = self.gesture.write_value().travel(event.pointer_id(), position);
        if let Some(stroke) = &mut *self.stroke.write_value() {
            self.view.region.extend(stroke, self.lens.point_at(position));
            self.pointer.set(Some(position));
            self.view.hovered.set(None);
            if self.view.tools.tool.get_untracked() == Tool::Lasso {
                let screen_from_slide = self.lens.screen_from_slide();
                self.lasso
                    .set(stroke.path.iter().map(|&point| screen_from_slide.point(point)).collect());
            }
            return;
        }
        self.point_at(movement.is_none().then_some(position));
        if let Some(Movement { drag, zoom, anchor }) = movement {
            self.lens.manipulate(drag, zoom, anchor);
        }
    }

    pub fn release(self, event: &PointerEvent, position: Vec2) {
        let was_click = self.gesture.write_value().release(event.pointer_id());
        match (self.take_stroke(), event.type_() == "pointerup") {
            (Some(stroke), true) => self.view.region.finish(stroke),
            (Some(stroke), false) => self.view.region.abandon(stroke),
            (None, true) if was_click && event.button() == 0 => {
                self.view.pick(self.lens.patch_at(position));
            }
            (None, _) => {}
        }
    }

    pub fn wheel(self, event: &WheelEvent, position: Vec2) {
        event.prevent_default();
        self.point_at(None);
        self.lens.zoom(wheel_zoom(event), Some(position));
    }

    /// Enter is a press in the middle of the pane, under which the arrow keys move the map.
    pub fn key(self, event: &KeyboardEvent) {
        let middle = self.lens.viewport.get_untracked() / 2.0;
        if crate::keys::steer(self.lens, event) {
            event.prevent_default();
        } else if event.key() == "Enter" {
            match self.begin(middle, event.alt_key()) {
                Some(stroke) => self.view.region.finish(stroke),
                None => self.view.pick(self.lens.patch_at(middle)),
            }
        }
    }

    pub fn point_at(self, position: Option<Vec2>) {
        self.pointer.set(position);
        let is_picking = self.view.tools.tool.get_untracked() == Tool::Move;
        self.view
            .hovered
            .set(position.filter(|_| is_picking).and_then(|position| self.lens.patch_at(position)));
    }

    fn begin(self, position: Vec2, is_inverted: bool) -> Option<Stroke> {
        let tools = self.view.tools;
        let radius = match tools.tool.get_untracked() {
            Tool::Move => return None,
            Tool::Brush => Some(
                f64::from(tools.brush_radius.get_untracked()) / self.lens.screen_from_slide().scale,
            ),
            Tool::Lasso => None,
        };
        let adds = tools.erases.get_untracked() == is_inverted;
        Some(self.view.region.begin(
            self.lens.layout.get_untracked()?,
            self.lens.point_at(position),
            radius,
            adds,
        ))
    }

    fn take_stroke(self) -> Option<Stroke> {
        self.lasso.write().clear();
        self.stroke.write_value().take()
    }
}
