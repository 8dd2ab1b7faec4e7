//! The thresholds that decide what is a cell and which is positive, and DeepLIIF's choices of them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Cell;

/// The points at which the density of sizes is estimated.
const BINS: u32 = 500;

/// The magnification of a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resolution {
    /// About 0.25 µm a pixel.
    X40,
    /// About 0.5.
    X20,
    /// About 1.
    X10,
}

impl Resolution {
    /// The finest first.
    pub const ALL: [Self; 3] = [Self::X40, Self::X20, Self::X10];

    /// Such as `40x`.
    pub fn name(self) -> &'static str {
        ["40x", "20x", "10x"][self as usize]
    }

    /// The pixels at 40x across one of its own.
    pub fn coarseness(self) -> u32 {
        1 << self as u32
    }

    /// What it usually stands for.
    pub fn microns_per_px(self) -> f64 {
        0.25 * f64::from(self.coarseness())
    }

    /// The nearest to a scan's, unless none is near.
    pub fn near(microns_per_px: f64) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|own| (microns_per_px / own.microns_per_px()).log2().abs() <= 0.5)
    }
}

impl FromStr for Resolution {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|own| own.name().eq_ignore_ascii_case(text))
            .ok_or("the magnification must be 40x, 20x or 10x")
    }
}

/// What a cell must pass once it has been found. Sizes are in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gates {
    /// It must be larger. Without one, that is worked out from the sizes.
    pub least: Option<u32>,
    /// It must be smaller.
    pub most: Option<u32>,
    /// It is positive if its marker is brighter.
    pub marker: Option<MarkerGate>,
}

/// A brightness of the marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MarkerGate {
    /// Nine tenths of the way up the picture's range.
    Automatic,
    /// This one.
    At(u8),
}

impl Gates {
    /// What a pixel's red and blue must usually exceed together.
    pub const USUAL_THRESHOLD: u16 = 120;
}

/// The size at the first dip in the density of the cells' widths, if that is a likely one for debris.
pub(super) fn automatic_size_gate(cells: &[Cell], resolution: Resolution) -> u32 {
    let mut sizes = Vec::from_iter(cells.iter().map(|cell| cell.size));
    sizes.sort_unstable();
    let [_, .., largest] = sizes[..] else { return 0 };
    let widths = Vec::from_iter(
        sizes.chunk_by(|a, b| a == b).map(|same| (f64::from(same[0]).sqrt(), same.len() as f64)),
    );
    let step = (f64::from(largest).sqrt() + 1.0) / f64::from(BINS);
    // DeepLIIF keeps it in `f32`, where far tails are flat and so have no dip.
    let density = |bin: u32| {
        let sum: f64 = widths
            .iter()
            .map(|(width, count)| count * (-0.5 * (f64::from(bin) * step - width).powi(2)).exp())
            .sum();
        (sum / std::f64::consts::TAU.sqrt() / sizes.len() as f64) as f32
    };
    let mut last = [density(0), density(1)];
    let before_dip = (2..BINS).map(density).position(|next| {
        let [previous, own] = last;
        last = [own, next];
        own < previous && own < next
    });
    let [low, usual, high] =
        [[4.0, 7.0, 10.0], [3.0, 4.0, 6.0], [2.0, 2.0, 3.0]][resolution as usize];
    let width = before_dip.unwrap_or(0) as f64 * step;
    (if width > high { usual } else { width.max(low) }).powi(2).round_ties_even() as u32
}

/// Nine tenths of the way from the 0.1th to the 99.9th percentile, given the count of each brightness.
/// Black is left out.
pub(super) fn automatic_marker_gate(counts: &[u32; 256]) -> u8 {
    let ranked = |rank: f64| {
        let mut below = 0.0;
        (1..=u8::MAX)
            .find(|&level| {
                below += f64::from(counts[usize::from(level)]);
                below > rank
            })
            .map_or(0.0, f64::from)
    };
    let last = counts[1..].iter().copied().map(f64::from).sum::<f64>() - 1.0;
    let [low, high] = [0.001, 0.999].map(|share| {
        let rank = share * last.max(0.0);
        let [below, above] = [rank.floor(), rank.ceil()].map(ranked);
        (below + (above - below) * rank.fract()).round_ties_even()
    });
    (low + (0.9 * (high - low)).round_ties_even()) as u8
}
