//! Where a slide's patches lie.

use serde::{Deserialize, Serialize};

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
            corners,
            unit,
            patch_size,
            is_size_stated,
            overlaps,
            drawn_size,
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

    /// The patch that covers `point`; among overlapping ones, that with the nearest centre.
    pub fn patch_at(&self, point: Vec2) -> Option<usize> {
        let distance = |patch| (self.square(patch).centre() - point).length();
        (0..self.corners.len())
            .filter(|&patch| self.square(patch).contains(point))
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    }
}

/// The commonest gap between neighbours in a row or a column; the smaller one on a tie.
///
/// CLAM starts a new grid for each piece of tissue, so the smallest gap or a common divisor would
/// measure the offset between two grids.
pub fn commonest_step(corners: &[Vec2]) -> Option<f64> {
    /// Fractional coordinates are rounded when stored, so equal steps differ slightly.
    const SAME_STEP: f64 = 1.0 + 2e-4;

    let mut gaps = gaps_along_lines(corners.iter().map(|corner| (corner.y, corner.x)));
    gaps.extend(gaps_along_lines(corners.iter().map(|corner| (corner.x, corner.y))));
    gaps.sort_unstable_by(f64::total_cmp);
    gaps.chunk_by(|smaller, larger| *larger <= smaller * SAME_STEP)
        .rev()
        .max_by_key(|run| run.len())
        .map(|run| run[run.len() / 2])
}

/// The gaps between consecutive points of each line, given `(line, position)` pairs.
fn gaps_along_lines(points: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut points: Vec<_> = points.collect();
    points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    points
        .array_windows()
        .filter(|[a, b]| a.0.total_cmp(&b.0).is_eq() && b.1 > a.1)
        .map(|[a, b]| b.1 - a.1)
        .collect()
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
