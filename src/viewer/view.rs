//! How one result is being looked at: camera, branch, scale and the patches pointed at.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use milscope_core::attention::{Attention, Scale};
use milscope_core::camera::Camera;
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::prediction::Prediction;

/// The space left around a fitted map, in CSS pixels.
const MARGIN: f64 = 20.0;
/// The zoom, relative to the fitted map, below which there is nothing more to see.
const MIN_ZOOM: f64 = 0.5;
/// The width of a patch, in CSS pixels, above which there is nothing more to see.
const MAX_PATCH_WIDTH: f64 = 240.0;
/// A patch that is stepped to is shown at least this wide.
const READABLE_PATCH_WIDTH: f64 = 14.0;
/// The time in which a glide covers 63% of the way that remains.
const GLIDE_TIME: Duration = Duration::from_millis(55);

/// The state that the panes, the toolbar and the side panel share.
#[derive(Clone, Copy)]
pub struct View {
    prediction: StoredValue<Arc<Prediction>>,
    pub branch: RwSignal<usize>,
    pub scale: RwSignal<Scale>,
    pub show_truth: RwSignal<bool>,
    pub hovered: RwSignal<Option<usize>>,
    pub selected: RwSignal<Option<usize>>,
    /// The size of each pane in CSS pixels.
    pub viewport: RwSignal<Vec2>,
    /// `None` keeps the map fitted, through any change of the viewport.
    camera: RwSignal<Option<Camera>>,
    /// Where the camera is gliding to.
    target: StoredValue<Option<Camera>>,
}

impl View {
    /// A fitted view. `scale` outlives it, so that the choice holds from slide to slide.
    pub fn new(prediction: &Arc<Prediction>, scale: RwSignal<Scale>) -> Self {
        Self {
            prediction: StoredValue::new(Arc::clone(prediction)),
            branch: RwSignal::new(prediction.main_branch()),
            scale,
            show_truth: RwSignal::new(true),
            hovered: RwSignal::default(),
            selected: RwSignal::default(),
            viewport: RwSignal::new(Vec2::splat(1.0)),
            camera: RwSignal::default(),
            target: StoredValue::default(),
        }
    }

    pub fn prediction(self) -> Arc<Prediction> {
        self.prediction.get_value()
    }

    /// Reads the attention of the branch on show.
    pub fn with_attention<T>(self, read: impl FnOnce(&Attention) -> T) -> T {
        read(&self.prediction().branches[self.branch.get()])
    }

    /// From slide units to CSS pixels within a pane.
    pub fn screen_from_slide(self) -> Transform {
        self.camera().screen_from_slide(self.viewport.get())
    }

    /// The patch at a position within a pane.
    pub fn patch_at(self, position: Vec2) -> Option<usize> {
        let point = self.screen_from_slide().inverse().point(position);
        self.prediction().layout.as_ref()?.patch_at(point)
    }

    /// A patch's square within a pane.
    pub fn square_on_screen(self, patch: usize) -> Option<Rect> {
        Some(self.screen_from_slide().rect(self.prediction().layout.as_ref()?.square(patch)))
    }

    /// Follows the fingers at once: moves the map by `drag`, then zooms it about `anchor`.
    pub fn manipulate(self, drag: Vec2, factor: f64, anchor: Vec2) {
        self.target.set_value(None);
        let camera = self.zoomed(self.camera().dragged(drag), factor, anchor);
        self.camera.set(Some(camera));
    }

    /// Glides to a zoom about `anchor`, or about the middle.
    pub fn zoom(self, factor: f64, anchor: Option<Vec2>) {
        let anchor = anchor.unwrap_or(self.viewport.get_untracked() / 2.0);
        self.glide_to(self.zoomed(self.destination(), factor, anchor));
    }

    /// Glides the map by `drag` pixels.
    pub fn pan(self, drag: Vec2) {
        self.glide_to(self.destination().dragged(drag).kept_over(self.extent().0));
    }

    /// Glides back to the whole map.
    pub fn fit(self) {
        self.glide_to(self.fitted());
    }

    /// Selects a patch, and goes to it unless it can be seen well already.
    pub fn visit(self, patch: usize) {
        self.selected.set(Some(patch));
        let Some(square) = self.prediction().layout.as_ref().map(|layout| layout.square(patch))
        else {
            return;
        };
        let (camera, viewport) = (self.destination(), self.viewport.get_untracked());
        let zoom = READABLE_PATCH_WIDTH / square.size().x;
        let pane = Rect { min: Vec2::default(), max: viewport };
        if camera.zoom < zoom
            || !pane.contains(camera.screen_from_slide(viewport).point(square.centre()))
        {
            self.glide_to(Camera { centre: square.centre(), zoom: zoom.max(camera.zoom) });
        }
    }

    /// Visits the patch `steps` further down the ranking, starting from its top.
    pub fn step(self, steps: isize) {
        let next = self.with_attention(|attention| {
            let position =
                self.selected.get_untracked().and_then(|patch| attention.position(patch));
            let next = position.map_or(0, |position| position.saturating_add_signed(steps));
            attention.ranking.get(next).copied()
        });
        if let Some(patch) = next {
            self.visit(patch);
        }
    }

    /// The bounds of the map and the side of a patch.
    fn extent(self) -> (Rect, f64) {
        let prediction = self.prediction();
        let extent =
            (prediction.layout.as_ref()).map(|layout| (layout.bounds(), layout.drawn_size()));
        extent.unwrap_or((Rect::square(Vec2::default(), 1.0), 1.0))
    }

    fn fitted(self) -> Camera {
        let (bounds, side) = self.extent();
        let inside = self.viewport.get() - Vec2::splat(2.0 * MARGIN);
        let camera = Camera::fitting(bounds, Vec2::new(inside.x.max(1.0), inside.y.max(1.0)));
        Camera { zoom: camera.zoom.min(MAX_PATCH_WIDTH / 2.0 / side), ..camera }
    }

    fn camera(self) -> Camera {
        self.camera.get().unwrap_or_else(|| self.fitted())
    }

    fn destination(self) -> Camera {
        self.target.get_value().unwrap_or_else(|| self.camera())
    }

    fn zoomed(self, camera: Camera, factor: f64, anchor: Vec2) -> Camera {
        let (bounds, side) = self.extent();
        let zoom =
            (camera.zoom * factor).max(MIN_ZOOM * self.fitted().zoom).min(MAX_PATCH_WIDTH / side);
        let anchor = anchor - self.viewport.get_untracked() / 2.0;
        camera.zoomed_to(zoom, anchor).kept_over(bounds)
    }

    fn glide_to(self, target: Camera) {
        let was_gliding = self.target.get_value().is_some();
        self.target.set_value(Some(target));
        if !was_gliding {
            self.glide_from(crate::clock::now());
        }
    }

    fn glide_from(self, last_frame: Duration) {
        request_animation_frame(move || {
            // The view may have been closed, or taken hold of, since the last frame.
            let Some(target) = self.target.try_get_value().flatten() else {
                return;
            };
            let now = crate::clock::now();
            let fraction =
                1.0 - (-now.saturating_sub(last_frame).div_duration_f64(GLIDE_TIME)).exp();
            let camera = self.camera().towards(target, fraction);
            if camera.is_close_to(target) {
                self.target.set_value(None);
                self.camera.set(Some(target).filter(|&target| target != self.fitted()));
            } else {
                self.camera.set(Some(camera));
                self.glide_from(now);
            }
        });
    }
}
