//! A patch classifier, as everything outside the model crate sees it.

use serde::{Deserialize, Serialize};

use super::Provenance;
use crate::extraction::Tiling;
use crate::shading::{Field, Notation};
use crate::words;

/// What the classifier that comes with Milscope is called, in commands and in bags.
pub const BUILT_IN: &str = "pcam";

/// What a classifier is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassifierInfo {
    /// Such as `Compact CNN` or `Frozen VGG16`.
    pub kind: String,
    /// The number of its weights that were trained.
    pub trained: usize,
    /// The number of those that it took over as they were.
    pub frozen: usize,
    /// What it tells apart.
    pub subject: Subject,
    /// How it came about, if Milscope trained it.
    pub provenance: Option<Provenance>,
}

/// What a classifier takes and gives. Model files store these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// In order. Of two, the second is the positive one.
    pub classes: Vec<String>,
    /// Its patches.
    pub input: Input,
    /// What it was trained on, in words.
    pub tissue: Option<String>,
}

/// The patches that a classifier takes. Model files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Their side in pixels.
    pub size: usize,
    /// The side of the middle part that it sees.
    pub crop: usize,
    /// The side of the middle part that a label is about.
    pub labelled: usize,
    /// The side of a pixel, if that is known.
    #[serde(rename = "mpp")]
    pub microns_per_px: Option<f64>,
}

/// What a square of a slide's map is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Squares {
    /// The part of a patch that its label is about, so that patches overlap.
    Fine,
    /// A whole patch.
    Coarse,
}

impl Input {
    /// How a slide is cut into squares, each of which is the middle of a patch.
    pub fn tiling(self, squares: Squares) -> Option<Tiling> {
        let patch_size = if squares == Squares::Fine { self.labelled } else { self.size };
        Some(Tiling { microns_per_px: self.microns_per_px?, patch_size, ..Tiling::default() })
    }
}

impl ClassifierInfo {
    /// The patches that go through a classifier together, at most.
    pub const BATCH: usize = 32;

    /// Why a classifier without a [tiling](Input::tiling) cannot be used on a slide.
    pub const NO_SCALE: &str = "This classifier does not record the scale of its patches, so it \
        cannot be used on a slide; train it with --mpp.";

    /// Its kind and its input: `Compact CNN · 96 px at 0.97 µm`.
    pub fn summary(&self) -> String {
        let Input { size, crop, microns_per_px, .. } = self.subject.input;
        let part = if crop < size { format!("the middle {crop} of ") } else { String::new() };
        let scale = microns_per_px.map(|microns| format!(" at {} µm", words::length(microns)));
        format!("{} · {part}{size} px{}", self.kind, scale.unwrap_or_default())
    }

    /// What it was trained on, and what follows from that.
    pub fn caveat(&self) -> String {
        match &self.subject.tissue {
            Some(tissue) => {
                format!("Trained on {tissue}. On other tissue its output means little.")
            }
            None => "Its file does not say what tissue it was trained on.".to_owned(),
        }
    }

    /// The probability of one class in each square of a map.
    pub fn field(&self, class: usize, probabilities: Vec<f32>) -> Field {
        let name = words::class(&self.subject.classes[class]);
        Field {
            notation: Notation::Probability,
            range: [0.0, 1.0],
            neutral: Some(0.5),
            caveat: Some(self.caveat()),
            ..Field::new(
                format!("Probability of {name}, by the patch classifier"),
                name,
                probabilities,
            )
        }
    }
}
