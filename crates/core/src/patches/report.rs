//! What a classifier made of patches and slides, as JSON has it.
//!
//! Scripts depend on these names: add fields freely, but do not rename them.

use serde::{Deserialize, Serialize};

use super::Patch;
use crate::extraction::Grid;
use crate::file::Problem;
use crate::metrics::{Metric, Outcome, precision};
use crate::prediction::EngineKind;

/// The outcome of one command or one drop.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The engine that computed the last of it.
    pub engine: EngineKind,
    /// The classifier's.
    pub classes: Vec<String>,
    /// The patches that worked.
    pub patches: Vec<PatchReport>,
    /// The slides that worked.
    pub slides: Vec<MapReport>,
    /// What did not.
    pub errors: Vec<Problem>,
}

/// One patch of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatchReport {
    /// See [`Patch::name`].
    pub name: String,
    /// As the dataset spells it.
    pub label: Option<String>,
    /// `train`, `val` or `test`.
    pub split: Option<String>,
    /// One for each class.
    pub probabilities: Vec<f32>,
}

impl PatchReport {
    /// Notes a patch's result.
    pub fn new(patch: &Patch, probabilities: Vec<f32>) -> Self {
        let (label, split) = (patch.label.clone(), patch.split.map(|part| part.split().to_owned()));
        Self { name: patch.name(), label, split, probabilities }
    }
}

/// One slide of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapReport {
    /// Its file's, without the extension.
    pub name: String,
    /// The side of a square in level-0 pixels.
    pub patch_size: u32,
    /// Each square's top-left corner.
    pub coords: Vec<[u32; 2]>,
    /// `[squares][classes]`.
    pub probabilities: Vec<Vec<f32>>,
}

impl MapReport {
    /// Notes a slide's result.
    pub fn new(name: &str, grid: &Grid, probabilities: Vec<Vec<f32>>) -> Self {
        Self {
            name: name.to_owned(),
            patch_size: grid.side,
            coords: grid.corners.clone(),
            probabilities,
        }
    }
}

/// How a classifier did on labelled patches. Model files store it too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Their number.
    pub patches: usize,
    /// See [`Metric::Accuracy`].
    pub accuracy: f64,
    /// See [`Metric::Auc`].
    pub auc: Option<f64>,
    /// See [`precision`].
    pub precision: Option<f64>,
    /// See [`Metric::Sensitivity`].
    pub recall: Option<f64>,
    /// See [`Metric::Specificity`].
    pub specificity: Option<f64>,
    /// See [`Metric::Loss`].
    pub loss: f64,
}

impl Score {
    /// `None` if there are no outcomes.
    pub fn of(outcomes: &[Outcome]) -> Option<Self> {
        let all = Vec::from_iter(outcomes);
        Some(Self {
            patches: all.len(),
            accuracy: Metric::Accuracy.of(&all)?,
            auc: Metric::Auc.of(&all),
            precision: precision(&all, all[0].probabilities.len()),
            recall: Metric::Sensitivity.of(&all),
            specificity: Metric::Specificity.of(&all),
            loss: Metric::Loss.of(&all)?,
        })
    }

    /// The figures that people look at first, each with its name.
    pub fn headline(self) -> [(&'static str, String); 4] {
        let or_dash = |text: Option<String>| text.unwrap_or_else(|| "–".to_owned());
        let percent =
            |share: Option<f64>| or_dash(share.map(|share| format!("{:.1}%", 100.0 * share)));
        [
            ("Accuracy", percent(Some(self.accuracy))),
            ("AUC", or_dash(self.auc.map(|auc| format!("{auc:.3}")))),
            ("Precision", percent(self.precision)),
            ("Recall", percent(self.recall)),
        ]
    }
}
