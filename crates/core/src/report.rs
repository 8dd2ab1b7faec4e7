//! The JSON report of `milscope predict --json` and `window.milscope.open`.
//!
//! Scripts depend on these names: add fields freely, but do not rename them.

use serde::Serialize;

use crate::file::Problem;
use crate::geometry::Vec2;
use crate::layout::{Layout, Unit};
use crate::prediction::{EngineKind, Prediction};

/// The outcome of one command or one drop.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The engine that computed the last slide.
    pub engine: EngineKind,
    /// The slides that worked.
    pub slides: Vec<SlideReport>,
    /// The files that did not.
    pub errors: Vec<Problem>,
    /// Coordinates and labels for which no bag was found.
    pub unpaired: Vec<String>,
}

impl Report {
    /// Adds a slide that worked.
    pub fn push(&mut self, prediction: &Prediction) {
        let layout = prediction.layout.as_ref();
        let branches = prediction.branches.iter();
        self.engine = prediction.engine;
        self.slides.push(SlideReport {
            name: prediction.name.clone(),
            patches: prediction.patches(),
            classes: prediction.model.classes.clone(),
            probabilities: prediction.probabilities.clone(),
            label: prediction.label.clone(),
            unit: layout.map(Layout::unit).unwrap_or_default(),
            patch_size: layout.and_then(Layout::patch_size),
            coords: layout.map(|layout| layout.corners().to_vec()),
            scores: branches.map(|branch| branch.scores.clone()).collect(),
        });
    }
}

/// One slide of a [`Report`].
#[derive(Debug, Serialize)]
pub struct SlideReport {
    name: String,
    patches: usize,
    classes: Vec<String>,
    probabilities: Option<Vec<f32>>,
    label: Option<String>,
    unit: Unit,
    patch_size: Option<f64>,
    coords: Option<Vec<Vec2>>,
    /// `[branches][patches]`, before softmax.
    scores: Vec<Vec<f32>>,
}
