//! Where a slide's patches lie.

mod rows;
mod step;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::rows::Row;
use self::rows::Rows;
pub use self::step::commonest_step;
use crate::geometry::{Rect, Vec2};

/// The unit of a slide's coordinates and patch size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Pixels of the slide at full resolution (level 0).
    #[default]
    #[serde(rename = "px")]
    Pixel,
    /// Micrometres, as STAMP 2 writes.
    #[serde(rename = "um")]
    Micrometre,
    /// STAMP 1's, in which a patch is 224 wide whatever the slide's resolution.
    #[serde(rename = "grid")]
    Grid,
}

impl Unit {
    /// The symbol to print after a number.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Pixel => "px",
            Self::Micrometre => "µm",
            Self::Grid => "grid units",
        }
    }
}

/// What the user knows about coordinates that their file does not say. Saved work stores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Whether they are `(row, column)`, as STAMP 1 sometimes writes.
    pub swap_axes: bool,
    /// The width of a level-0 pixel.
    pub microns_per_px: Option<f64>,
}

impl Calibration {
    /// All that it says, and whatever else `other` does.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let microns_per_px = self.microns_per_px.or(other.microns_per_px);
        Self { swap_axes: self.swap_axes || other.swap_axes, microns_per_px }
    }
}

/// The positions of a slide's patches, which are squares of one size and may overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    corners: Vec<Vec2>,
    unit: Unit,
    patch_size: Option<f64>,
    is_size_stated: bool,
    overlaps: bool,
    drawn_size: f64,
    bounds: Rect,
    rows: Rows,
    slide_size: Option<Vec2>,
    microns_per_px: Option<f64>,
}

impl Layout {
    /// Lays out patches by their top-left corners. Unless the file states `patch_size`, it is the
    /// [commonest step](commonest_step) between them.
    pub fn new(corners: Vec<Vec2>, unit: Unit, patch_size: Option<f64>) -> Self {
        let (step, is_size_stated) = (commonest_step(&corners), patch_size.is_some());
        let overlaps = patch_size.zip(step).is_some_and(|(size, step)| size > 1.01 * step);
        let patch_size = patch_size.or(step);
        let bounds_with = |side| {
            let squares = corners.iter().map(|&corner| Rect::square(corner, side));
            squares.reduce(Rect::union).unwrap_or_default()
        };
        let drawn_size = patch_size.unwrap_or_else(|| {
            let spacing = bounds_with(0.0).size().length() / (corners.len() as f64).sqrt();
            if spacing > 0.0 { spacing / 4.0 } else { 1.0 }
        });
        Self {
            bounds: bounds_with(drawn_size),
            rows: Rows::new(&corners),
            slide_size: None,
            microns_per_px: None,
            corners,
            unit,
            patch_size,
            is_size_stated,
            overlaps,
            drawn_size,
        }
    }

    /// Stands in for the patches of a slide of this `size` that has none yet: a small one in the first
    /// corner and in the last.
    pub fn spanning(size: Vec2) -> Self {
        let side = size.x.min(size.y).min(64.0);
        Self::new(vec![Vec2::default(), size - Vec2::splat(side)], Unit::Pixel, Some(side))
    }

    /// Notes the size of the whole slide, if its file states that.
    #[must_use]
    pub fn within(self, slide_size: Option<Vec2>) -> Self {
        Self { slide_size, ..self }
    }

    /// Notes the side of a level-0 pixel, if its file states that.
    #[must_use]
    pub fn scanned_at(self, microns_per_px: Option<f64>) -> Self {
        Self { microns_per_px, ..self }
    }

    /// The layout as the user has said to read it.
    #[must_use]
    pub fn calibrated(&self, Calibration { swap_axes, microns_per_px }: Calibration) -> Self {
        let layout = if swap_axes {
            let corners = self.corners.iter().map(|corner| Vec2::new(corner.y, corner.x));
            let stated = self.patch_size.filter(|_| self.is_size_stated);
            Self::new(corners.collect(), self.unit, stated).within(self.slide_size)
        } else {
            self.clone()
        };
        Self { microns_per_px: microns_per_px.or(self.microns_per_px), ..layout }
    }

    /// The size of the whole slide, if its file states that.
    pub fn slide_size(&self) -> Option<Vec2> {
        self.slide_size
    }

    /// The side of a level-0 pixel, if that is known.
    pub fn microns_per_px(&self) -> Option<f64> {
        self.microns_per_px
    }

    /// The micrometres in one unit, if that is known.
    pub fn microns_per_unit(&self) -> Option<f64> {
        match self.unit {
            Unit::Pixel => self.microns_per_px,
            Unit::Micrometre => Some(1.0),
            Unit::Grid => None,
        }
    }

    /// The level-0 pixels in one unit, if that is known.
    pub fn px_per_unit(&self) -> Option<f64> {
        match self.unit {
            Unit::Pixel => Some(1.0),
            _ => Some(self.microns_per_unit()? / self.microns_per_px?),
        }
    }

    /// Each patch's top-left corner, in the bag's order.
    pub fn corners(&self) -> &[Vec2] {
        &self.corners
    }

    /// The unit of everything here.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The side of a patch, if it was stated or could be derived.
    pub fn patch_size(&self) -> Option<f64> {
        self.patch_size
    }

    /// Whether the patch size comes from the file, rather than from the steps between patches.
    pub fn is_size_stated(&self) -> bool {
        self.is_size_stated
    }

    /// Whether neighbouring patches overlap, as a rule.
    pub fn overlaps(&self) -> bool {
        self.overlaps
    }

    /// The side to draw: the patch size, or that of a small marker when the size is unknown.
    pub fn drawn_size(&self) -> f64 {
        self.drawn_size
    }

    /// The rectangle around all patches.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The square of one patch.
    pub fn square(&self, patch: usize) -> Rect {
        Rect::square(self.corners[patch], self.drawn_size)
    }

    /// The rectangle around some patches, unless there are none.
    pub fn bounds_of(&self, patches: impl IntoIterator<Item = usize>) -> Option<Rect> {
        patches.into_iter().map(|patch| self.square(patch)).reduce(Rect::union)
    }

    /// The rows of patches whose tops are within `tops`, downwards.
    pub fn rows(&self, tops: Range<f64>) -> impl Iterator<Item = Row<'_>> + Clone {
        self.rows.within(tops)
    }

    /// The patches that overlap or touch `area`, allowing for rounded coordinates.
    pub fn touching(&self, area: Rect) -> impl Iterator<Item = usize> {
        let Rect { min, max } = area.grown(self.drawn_size / 100.0);
        let min = min - Vec2::splat(self.drawn_size);
        self.rows(min.y..max.y)
            .flat_map(move |row| row.within(min.x..max.x))
            .map(|(patch, _)| patch)
    }

    /// The patch that covers `point`; among overlapping ones, that with the nearest centre.
    pub fn patch_at(&self, point: Vec2) -> Option<usize> {
        let distance = |patch| (self.square(patch).centre() - point).length();
        (self.touching(Rect::square(point, 0.0)))
            .filter(|&patch| self.square(patch).contains(point))
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn grid(origin: Vec2, step: f64, side: u32) -> impl Iterator<Item = Vec2> {
        (0..side * side)
            .map(move |i| origin + Vec2::new(f64::from(i % side), f64::from(i / side)) * step)
    }

    #[test]
    fn patches_that_share_no_line_have_no_size_but_can_be_drawn() {
        for corners in [vec![Vec2::splat(7.0)], vec![Vec2::splat(7.0), Vec2::splat(90.0)]] {
            let layout = Layout::new(corners, Unit::Pixel, None);
            assert_eq!(layout.patch_size(), None);
            assert_eq!(layout.patch_at(Vec2::splat(7.5)), Some(0));
        }
    }

    #[test]
    fn steps_rounded_to_f32_count_as_one() {
        let rounded = |value: f64| f64::from(value as f32);
        let corners: Vec<_> = grid(Vec2::splat(2e4), 112.9, 12)
            .map(|corner| Vec2::new(rounded(corner.x), rounded(corner.y)))
            .chain(grid(Vec2::default(), 512.0, 10))
            .collect();
        assert!(commonest_step(&corners).is_some_and(|step| (step - 112.9).abs() < 0.01));
    }

    #[test]
    fn the_nearest_of_overlapping_patches_is_picked() {
        let corners = vec![Vec2::new(0.0, 0.0), Vec2::new(50.0, 0.0)];
        let layout = Layout::new(corners, Unit::Pixel, Some(100.0));
        let picked = [60.0, 90.0, 150.0].map(|x| layout.patch_at(Vec2::new(x, 50.0)));
        assert_eq!(picked, [Some(0), Some(1), None]);
    }

    proptest! {
        #[test]
        fn a_second_grid_phase_does_not_change_the_step(step in 16_u32..1024, phase in 1_u32..16) {
            let step = f64::from(step);
            let beside = Vec2::new(3.0 * step + f64::from(phase), 0.0);
            let corners: Vec<_> =
                grid(Vec2::default(), step, 4).chain(grid(beside, step, 3)).collect();
            prop_assert_eq!(commonest_step(&corners), Some(step));
        }
    }
}
