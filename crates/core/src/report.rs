//! The JSON report of `milscope predict --json` and `window.milscope.open`.
//!
//! Scripts depend on these names: add fields freely, but do not rename them.

use serde::Serialize;

use crate::file::Problem;
use crate::geometry::Vec2;
use crate::layout::{Layout, Unit};
use crate::prediction::{EngineKind, Prediction};
use crate::settings::Choices;

/// The outcome of one command or one drop.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The engine that computed the last slide.
    pub engine: EngineKind,
    /// The settings that the model ran with.
    pub settings: Choices,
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
        let layout = prediction.layout.as_deref();
        let branches = prediction.branches.iter();
        let model = prediction.model();
        if let Some(model) = model {
            self.engine = prediction.engine;
            let values = model
                .settings
                .iter()
                .filter_map(|setting| Some((setting.key, setting.value.clone()?)));
            self.settings = values.collect();
        }
        self.slides.push(SlideReport {
            name: prediction.name.clone(),
            patches: prediction.patches(),
            classes: model.map_or_default(|model| model.classes.clone()),
            probabilities: prediction.probabilities(),
            values: prediction.values(),
            label: prediction.facts.label.clone(),
            split: prediction.facts.split.clone(),
            warning: prediction.doubt.clone(),
            unit: layout.map_or_default(Layout::unit),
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
    values: Option<Vec<f32>>,
    label: Option<String>,
    split: Option<String>,
    warning: Option<String>,
    unit: Unit,
    patch_size: Option<f64>,
    coords: Option<Vec<Vec2>>,
    /// `[branches][patches]`, before softmax.
    scores: Vec<Vec<f32>>,
}
