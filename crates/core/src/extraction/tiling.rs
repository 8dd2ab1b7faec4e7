//! Cuts a slide's tissue into squares.

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Vec2};
use crate::layout::{Layout, Unit};
use crate::picture::TissueMask;
use crate::pyramid::Pyramid;
use crate::words::{grouped, length};

/// A level is used as it is if its resolution is this near to the one asked for. Scanners' "20x" runs
/// from 0.45 to 0.51 µm, and beyond this the size of a cell would differ between their bags.
const NEAR_ENOUGH: f64 = 0.03;

/// Squares of the whole slide, with tissue or without.
const MOST_SQUARES: f64 = 2e7;

/// How a slide is to be cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tiling {
    /// The side of a patch's pixel.
    pub microns_per_px: f64,
    /// The side of a patch in those pixels.
    pub patch_size: usize,
    /// The share of a patch that must be tissue.
    pub least_tissue: f64,
    /// The side of the slide's own pixel, whatever its file says.
    pub slide_microns_per_px: Option<f64>,
}

impl Default for Tiling {
    fn default() -> Self {
        Self { microns_per_px: 0.5, patch_size: 256, least_tissue: 0.2, slide_microns_per_px: None }
    }
}

/// The patches of one slide, in level-0 pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// Their top-left corners, row after row. There is at least one.
    pub corners: Vec<[u32; 2]>,
    /// The side of each.
    pub side: u32,
    /// The level that they are read from.
    pub level: usize,
    /// The side of a level-0 pixel.
    pub slide_microns_per_px: f64,
}

/// Why a slide cannot be cut as asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum TilingError {
    #[error(
        "This slide does not state one size for its pixels; give its micrometres per pixel, which \
         are about 0.5 at 20x and 0.25 at 40x."
    )]
    NoResolution,

    #[error(
        "This slide has pixels of {} µm, so it lacks the detail of {} µm; choose its own \
         resolution or a coarser one.",
        length(*own), length(*asked)
    )]
    TooCoarse { own: f64, asked: f64 },

    #[error(
        "No patch of this slide has enough stained tissue; lower the share that is needed, to 0 \
         for a grey picture."
    )]
    NoTissue,

    #[error(
        "This slide would be cut into more than {} squares; choose larger patches.",
        grouped(MOST_SQUARES as u64)
    )]
    TooMany,

    #[error("A patch would be more than 8,192 of this slide's pixels wide; choose smaller ones.")]
    TooWide,
}

impl Tiling {
    /// The sides that a patch can have.
    pub const PATCH_SIZES: std::ops::RangeInclusive<usize> = 32..=1024;

    /// Lays a grid over the slide from its origin, and keeps the squares that have enough tissue.
    pub fn cut(self, pyramid: &Pyramid, tissue: &TissueMask) -> Result<Grid, TilingError> {
        let own = self.slide_microns_per_px.or(pyramid.microns_per_px());
        let (own, asked) = (own.ok_or(TilingError::NoResolution)?, self.microns_per_px);
        let scale = match (asked / own, (asked / own).log2().round().exp2()) {
            (scale, whole) if (whole / scale - 1.0).abs() <= NEAR_ENOUGH => whole,
            (scale, _) => scale,
        };
        let (level, side) = (pyramid.level_for(scale), (self.patch_size as f64 * scale).round());
        let [columns, rows] = <[f64; 2]>::from(pyramid.size() / side).map(f64::ceil);
        // A little enlarging lets every scanner's "20x" give the same size of cell.
        if scale < 0.85 {
            return Err(TilingError::TooCoarse { own, asked });
        } else if columns * rows > MOST_SQUARES {
            return Err(TilingError::TooMany);
        } else if side / pyramid.levels[level].downsample > 8192.0 {
            return Err(TilingError::TooWide);
        }

        let has_tissue = |corner: &[u32; 2]| {
            let square = Rect::square(corner.map(f64::from).into(), side);
            self.least_tissue <= 0.0 || tissue.share_of(square) >= self.least_tissue - 1e-6
        };
        let side = side as u32;
        let row = |row| (0..columns as u32).map(move |column| [column * side, row * side]);
        let corners = Vec::from_iter((0..rows as u32).flat_map(row).filter(has_tissue));
        let grid = Grid { corners, side, level, slide_microns_per_px: own };
        Some(grid).filter(|grid| !grid.corners.is_empty()).ok_or(TilingError::NoTissue)
    }
}

impl Grid {
    /// Some of the patches, as a map has them.
    pub fn layout(&self, patches: impl IntoIterator<Item = usize>) -> Layout {
        let corners =
            patches.into_iter().map(|patch| Vec2::from(self.corners[patch].map(f64::from)));
        Layout::new(corners.collect(), Unit::Pixel, Some(self.side.into()))
            .scanned_at(Some(self.slide_microns_per_px))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::pyramid::Level;

    /// 4096 pixels square, stained left of `edge`, with levels of 1 and 4.
    fn cut(tiling: Tiling, own: Option<Vec2>, edge: u32) -> Result<Grid, TilingError> {
        let levels = [4096, 1024].map(|side| Level::of([4096; 2], [side; 2])).to_vec();
        let colour = |index: u32| if index % 256 * 16 < edge { [200, 90, 170] } else { [240; 3] };
        let tissue = TissueMask::new(&Vec::from_iter((0..256 * 256).map(colour)), 256, 16.0);
        tiling.cut(&Pyramid { format: String::new(), levels, pixel_size: own }, &tissue)
    }

    #[test]
    fn a_patch_covers_the_same_tissue_on_any_scanner() {
        let sides = [0.499, 0.2527, 0.2263, 0.125, 0.55].map(|own| {
            cut(Tiling::default(), Some(Vec2::splat(own)), 4096).map(|grid| (grid.side, grid.level))
        });
        assert_eq!(sides, [(256, 0), (512, 0), (566, 0), (1024, 1), (233, 0)].map(Ok));
    }

    #[test]
    fn nothing_is_guessed_or_made_up() {
        let usual = Tiling::default();
        assert_eq!(cut(usual, None, 4096), Err(TilingError::NoResolution));
        assert_eq!(cut(usual, Some(Vec2::new(0.25, 0.5)), 4096), Err(TilingError::NoResolution));
        assert!(matches!(
            cut(usual, Some(Vec2::splat(1.0)), 99),
            Err(TilingError::TooCoarse { .. })
        ));
        assert_eq!(cut(usual, Some(Vec2::splat(0.5)), 0), Err(TilingError::NoTissue));
        let given = Tiling { slide_microns_per_px: Some(0.25), ..usual };
        assert_eq!(cut(given, Some(Vec2::splat(0.5)), 4096).map(|grid| grid.side), Ok(512));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn a_column_is_kept_if_enough_of_it_is_stained(edge in 16_u32..=256, least in 1_u32..=16) {
            let tiling = Tiling { least_tissue: f64::from(least) / 16.0, ..Tiling::default() };
            let grid = cut(tiling, Some(Vec2::splat(0.5)), 16 * edge)?;
            let columns = edge / 16 + u32::from(edge % 16 >= least);
            prop_assert_eq!(grid.corners.len() as u32, 16 * columns);
        }
    }
}
