//! The sizes in which a file holds a picture of a slide.

use serde::{Deserialize, Serialize};

use crate::geometry::Vec2;

/// What a slide's file says of it, apart from its pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pyramid {
    /// The name of the file's format.
    pub format: String,
    /// The finest first. There is at least one.
    pub levels: Vec<Level>,
    /// The width and the height of a level-0 pixel in micrometres, if they are stated.
    pub pixel_size: Option<Vec2>,
}

/// The whole slide at one resolution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// In its own pixels.
    pub width: u32,
    /// In its own pixels.
    pub height: u32,
    /// The level-0 pixels across one of them.
    pub downsample: f64,
}

impl Pyramid {
    /// In level-0 pixels.
    pub fn size(&self) -> Vec2 {
        self.levels[0].size()
    }

    /// The side of a level-0 pixel, if it is stated and the pixels are square to within 2%.
    pub fn microns_per_px(&self) -> Option<f64> {
        self.pixel_size.filter(|size| (size.y / size.x - 1.0).abs() <= 0.02).map(|size| size.x)
    }

    /// The coarsest level whose pixels are no larger than `scale` of level 0's, give or take 1%.
    pub fn level_for(&self, scale: f64) -> usize {
        self.levels.iter().rposition(|level| level.downsample <= 1.01 * scale).unwrap_or(0)
    }
}

impl Level {
    /// A level of a slide whose level 0 has the size `full`. Scanners round a level's size either
    /// way, so a whole factor that explains it is taken to be the true one.
    pub fn of(full: [u32; 2], [width, height]: [u32; 2]) -> Self {
        let sides = [(full[0], width), (full[1], height)].map(|(a, b)| [a, b].map(f64::from));
        let ratio = (sides[0][0] + sides[1][0]) / (sides[0][1] + sides[1][1]);
        let explains = |factor: &f64| sides.iter().all(|[a, b]| (a / factor - b).abs() <= 1.0);
        let whole = [ratio.log2().round().exp2(), ratio.round()].into_iter().find(explains);
        Self { width, height, downsample: whole.unwrap_or(ratio) }
    }

    /// In its own pixels.
    pub fn size(self) -> Vec2 {
        Vec2::new(self.width.into(), self.height.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_factor_survives_rounding_either_way(
            full in [5_000_u32..200_000, 5_000_u32..200_000],
            factor in prop::sample::select(vec![2_u32, 3, 4, 16, 64, 256]),
            rounds_up: bool,
        ) {
            let size = full.map(|side| if rounds_up { side.div_ceil(factor) } else { side / factor });
            prop_assert_eq!(Level::of(full, size).downsample.to_bits(), f64::from(factor).to_bits());
        }
    }

    #[test]
    fn an_odd_factor_is_kept() {
        assert!((Level::of([10_000, 5000], [4000, 2000]).downsample - 2.5).abs() < 1e-9);
    }
}
