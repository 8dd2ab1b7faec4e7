//! What the page and the CLI know of a synthetic cohort without drawing it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// The name that its features go by.
pub const ENCODER: &str = "synthetic";

/// The names of its classes.
pub const CLASSES: [&str; 2] = ["Normal", "Tumour"];

/// The resolution of its coordinates.
pub const MICRONS_PER_PX: f64 = 0.5;

/// The side of a patch, in those pixels.
pub const PATCH: u32 = 96;

/// What is measured in each patch, in order.
pub const FEATURES: [&str; 16] = [
    "Red",
    "Green",
    "Blue",
    "Haematoxylin",
    "Eosin",
    "Spread of haematoxylin",
    "Spread of eosin",
    "Darkest point",
    "Empty area",
    "Bluish area",
    "Nuclear area",
    "Very dark area",
    "Area deep in nuclei",
    "Size of nuclei",
    "Edges",
    "Greenish area",
];

/// All that decides a synthetic cohort.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The share of a tumour slide's tissue that is tumour.
    pub tumour: f64,
    /// The number of training slides.
    pub slides: usize,
    /// The share of those that have the wrong label.
    pub noise: f64,
    /// Whether every slide with tumour has a pen mark, and no other.
    pub marks: bool,
    /// Of all that is random.
    pub seed: u64,
}

impl Design {
    /// The lesson's, in which tumour is rare.
    pub const USUAL: Self = Self { tumour: 0.01, slides: 60, noise: 0.0, marks: false, seed: 1 };

    /// The shares of [`tumour`](Self::tumour) on offer. With less, no patch might hold enough.
    pub const TUMOUR: RangeInclusive<f64> = 0.01..=0.5;
    /// Likewise, of [`slides`](Self::slides).
    pub const SLIDES: RangeInclusive<usize> = 4..=400;
    /// Likewise, of [`noise`](Self::noise). At a half, labels say nothing.
    pub const NOISE: RangeInclusive<f64> = 0.0..=0.5;

    /// The number of validation slides, whose labels are all right.
    pub const VALIDATION: usize = 30;
    /// The number of test slides, likewise.
    pub const TEST: usize = 40;
}
