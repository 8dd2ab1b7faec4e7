//! What part of a slide is in view, and how that changes as the user pans and zooms.

use crate::geometry::{Rect, Transform, Vec2};

/// A view of a slide. It does not depend on the viewport's size, so linked panes share one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The slide point in the middle of the viewport.
    pub centre: Vec2,
    /// Screen pixels per slide unit.
    pub zoom: f64,
}

impl Camera {
    /// Shows all of `bounds`, as large as fits in `viewport`.
    pub fn fitting(bounds: Rect, viewport: Vec2) -> Self {
        let size = bounds.size();
        Self { centre: bounds.centre(), zoom: (viewport.x / size.x).min(viewport.y / size.y) }
    }

    /// From slide units to pixels counted from the viewport's top-left corner.
    pub fn screen_from_slide(self, viewport: Vec2) -> Transform {
        Transform { scale: self.zoom, offset: viewport / 2.0 - self.centre * self.zoom }
    }

    /// Drags the slide by `pixels`.
    #[must_use]
    pub fn dragged(self, pixels: Vec2) -> Self {
        let centre = self.centre - pixels / self.zoom;
        Self { centre, ..self }
    }

    /// Changes the zoom while the slide point under `anchor`, in pixels from the middle of the
    /// viewport, stays where it is.
    #[must_use]
    pub fn zoomed_to(self, zoom: f64, anchor: Vec2) -> Self {
        let centre = self.centre + anchor / self.zoom - anchor / zoom;
        Self { centre, zoom }
    }

    /// Keeps the middle of the view over `bounds`, so that the slide cannot be lost.
    #[must_use]
    pub fn kept_over(self, bounds: Rect) -> Self {
        let centre = Vec2::new(
            self.centre.x.clamp(bounds.min.x, bounds.max.x),
            self.centre.y.clamp(bounds.min.y, bounds.max.y),
        );
        Self { centre, ..self }
    }

    /// Moves `fraction` of the way to `target`. The width of the view changes linearly, which
    /// keeps a zoom's anchor still all the way.
    #[must_use]
    pub fn towards(self, target: Self, fraction: f64) -> Self {
        Self {
            centre: self.centre + (target.centre - self.centre) * fraction,
            zoom: ((1.0 - fraction) / self.zoom + fraction / target.zoom).recip(),
        }
    }

    /// Whether the two views differ by less than the eye can tell.
    pub fn is_close_to(self, other: Self) -> bool {
        (self.centre - other.centre).length() * self.zoom < 0.5
            && (self.zoom / other.zoom - 1.0).abs() < 2e-3
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const VIEWPORT: Vec2 = Vec2::new(800.0, 600.0);

    #[test]
    fn fitting_touches_the_tighter_pair_of_edges() {
        let bounds = Rect::square(Vec2::new(1000.0, 5000.0), 1200.0);
        let on_screen = Camera::fitting(bounds, VIEWPORT).screen_from_slide(VIEWPORT).rect(bounds);
        assert_eq!(on_screen, Rect::square(Vec2::new(100.0, 0.0), 600.0));
    }

    #[test]
    fn dragging_moves_the_slide_with_the_pointer() {
        let (centre, drag) = (Vec2::new(40.0, 80.0), Vec2::new(10.0, -20.0));
        let camera = Camera { centre, zoom: 0.5 }.dragged(drag);
        let moved = camera.screen_from_slide(VIEWPORT).point(centre);
        assert_eq!(moved, VIEWPORT / 2.0 + drag);
    }

    proptest! {
        #[test]
        fn the_anchor_stays_still_throughout_a_zoom(
            [x, y] in [0.0..600.0, 0.0..600.0],
            [from, to] in [0.001..4.0, 0.001..4.0],
            fraction in 0.0..=1.0,
        ) {
            let pointer = Vec2::new(x, y);
            let start = Camera { centre: Vec2::new(3e4, 7e4), zoom: from };
            let under_pointer = start.screen_from_slide(VIEWPORT).inverse().point(pointer);
            let midway = start.towards(start.zoomed_to(to, pointer - VIEWPORT / 2.0), fraction);
            let drift = midway.screen_from_slide(VIEWPORT).point(under_pointer) - pointer;
            prop_assert!(drift.length() < 1e-6);
        }
    }
}
