//! A camera over some patches, which pans, zooms and glides. Linked panes share one.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use milscope_core::camera::Camera;
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::layout::Layout;

/// The space left around a fitted map, in CSS pixels.
const MARGIN: f64 = 20.0;
/// The zoom, relative to the fitted map, below which there is nothing more to see.
const MIN_ZOOM: f64 = 0.3;
/// The width of a patch, in CSS pixels, above which there is nothing more to see.
const MAX_PATCH_WIDTH: f64 = 320.0;
/// Likewise for a pixel of a picture, where that allows more.
const MAX_PIXEL_WIDTH: f64 = 3.0;
/// A patch that is stepped to is shown at least this wide.
const READABLE_PATCH_WIDTH: f64 = 14.0;
/// A place that is flown to is shown among this many patches on each side.
const SURROUNDINGS: f64 = 3.0;
/// The time in which a glide covers 63% of the way that remains.
const GLIDE_TIME: Duration = Duration::from_millis(55);

#[derive(Clone, Copy)]
pub struct Lens {
    pub layout: Memo<Option<Arc<Layout>>>,
    /// The size of each pane in CSS pixels.
    pub viewport: RwSignal<Vec2>,
    /// The width of a pixel of the picture under the map.
    pub finest: RwSignal<Option<f64>>,
    /// `None` keeps the map fitted, through any change of the viewport.
    camera: RwSignal<Option<Camera>>,
    /// Where the camera is gliding to.
    target: StoredValue<Option<Camera>>,
}

impl Lens {
    /// A fitted view, which is fitted again if the patches move.
    pub fn new(layout: Memo<Option<Arc<Layout>>>) -> Self {
        let (finest, camera, target) = Default::default();
        let lens =
            Self { layout, viewport: RwSignal::new(Vec2::splat(1.0)), finest, camera, target };
        let extent = Memo::new(move |_| lens.extent());
        Effect::watch(move || extent.get(), move |_, _, _| camera.set(None), false);
        lens
    }

    /// From slide units to CSS pixels within a pane.
    pub fn screen_from_slide(self) -> Transform {
        self.camera().screen_from_slide(self.viewport.get())
    }

    /// The point of the slide at a position within a pane.
    pub fn point_at(self, position: Vec2) -> Vec2 {
        self.screen_from_slide().inverse().point(position)
    }

    /// The patch at a position within a pane.
    pub fn patch_at(self, position: Vec2) -> Option<usize> {
        self.layout.get()?.patch_at(self.point_at(position))
    }

    /// A patch's square within a pane.
    pub fn square_on_screen(self, patch: usize) -> Option<Rect> {
        Some(self.screen_from_slide().rect(self.layout.get()?.square(patch)))
    }

    /// The part of the slide that is in view, unless that is all of it.
    pub fn window(self) -> Option<Rect> {
        let window = self.screen_from_slide().inverse().rect(Rect::of_size(self.viewport.get()));
        (self.camera.read().is_some() && window.union(self.extent().0) != window).then_some(window)
    }

    /// Follows the fingers at once: moves the map by `drag`, then zooms it about `anchor`.
    pub fn manipulate(self, drag: Vec2, factor: f64, anchor: Vec2) {
        self.jump_to(self.zoomed(self.camera().dragged(drag), factor, anchor));
    }

    /// Puts a point of the slide in the middle at once.
    pub fn centre_on(self, centre: Vec2) {
        self.jump_to(Camera { centre, ..self.camera() }.kept_over(self.extent().0));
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

    /// Glides in on a part of the slide.
    pub fn fly_to(self, area: Rect) {
        let camera = self.fitting(area.grown(SURROUNDINGS * self.extent().1));
        self.glide_to(Camera { zoom: camera.zoom.max(self.fitted().zoom), ..camera });
    }

    /// Glides to a patch, unless it can be seen well already.
    pub fn reveal(self, patch: usize) {
        let Some(square) = self.layout.get().map(|layout| layout.square(patch)) else { return };
        let (camera, viewport) = (self.destination(), self.viewport.get_untracked());
        let zoom = READABLE_PATCH_WIDTH / square.size().x;
        let on_screen = camera.screen_from_slide(viewport).point(square.centre());
        if camera.zoom < zoom || !Rect::of_size(viewport).contains(on_screen) {
            self.glide_to(Camera { centre: square.centre(), zoom: zoom.max(camera.zoom) });
        }
    }

    /// The bounds of the map and the side of a patch.
    pub fn extent(self) -> (Rect, f64) {
        let extent = self.layout.get().map(|layout| (layout.bounds(), layout.drawn_size()));
        extent.unwrap_or((Rect::square(Vec2::default(), 1.0), 1.0))
    }

    fn fitted(self) -> Camera {
        self.fitting(self.extent().0)
    }

    fn fitting(self, area: Rect) -> Camera {
        let inside = self.viewport.get() - Vec2::splat(2.0 * MARGIN);
        let camera = Camera::fitting(area, Vec2::new(inside.x.max(1.0), inside.y.max(1.0)));
        Camera { zoom: camera.zoom.min(MAX_PATCH_WIDTH / 2.5 / self.extent().1), ..camera }
    }

    fn camera(self) -> Camera {
        self.camera.get().unwrap_or_else(|| self.fitted())
    }

    fn destination(self) -> Camera {
        self.target.get_value().unwrap_or_else(|| self.camera())
    }

    fn zoomed(self, camera: Camera, factor: f64, anchor: Vec2) -> Camera {
        let (bounds, side) = self.extent();
        let for_picture = self.finest.get_untracked().map_or(0.0, |pixel| MAX_PIXEL_WIDTH / pixel);
        let most = for_picture.max(MAX_PATCH_WIDTH / side);
        let zoom = (camera.zoom * factor).max(MIN_ZOOM * self.fitted().zoom).min(most);
        let anchor = anchor - self.viewport.get_untracked() / 2.0;
        camera.zoomed_to(zoom, anchor).kept_over(bounds)
    }

    fn jump_to(self, camera: Camera) {
        self.target.set_value(None);
        self.camera.set(Some(camera));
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
