//! How a patch classifier is trained. Model files store these names.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::Score;

/// Everything about training but the data, the architecture and the seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// Passes over the training patches.
    pub epochs: usize,
    /// Patches in a step.
    pub batch_size: usize,
    /// How weights are changed.
    pub optimiser: Optimiser,
    /// The largest step size.
    pub learning_rate: f64,
    /// How that changes.
    pub schedule: Schedule,
    /// Of L2 regularisation, which is added to the gradient.
    pub weight_decay: f64,
    /// The share that each dropout layer zeroes.
    pub dropout: f64,
    /// Whether patches are flipped, and turned by quarters.
    pub turns: bool,
    /// How much stains are varied; 0 for not at all.
    pub stain_jitter: f64,
}

/// A rule for changing weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Kingma and Ba, 2015.
    #[default]
    Adam,
    /// Tieleman and Hinton, 2012.
    RmsProp,
}

/// The learning rate over a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// The same throughout.
    Constant,
    /// Up over the first twentieth, and down to nothing along a cosine.
    Cosine,
}

impl Recipe {
    /// The paper's for its four-block CNN and its frozen networks.
    pub const CONVOLUTIONAL: Self = Self {
        epochs: 10,
        batch_size: 64,
        optimiser: Optimiser::RmsProp,
        learning_rate: 1e-3,
        schedule: Schedule::Constant,
        weight_decay: 0.0,
        dropout: 0.2,
        turns: true,
        stain_jitter: 0.0,
    };

    /// The paper's for VGG19 and its transformers.
    pub const TRANSFORMER: Self = Self {
        epochs: 50,
        optimiser: Optimiser::Adam,
        learning_rate: 1e-4,
        dropout: 0.1,
        ..Self::CONVOLUTIONAL
    };

    /// Milscope's own. `docs/patches.md` says how it was chosen.
    pub const COMPACT: Self = Self {
        epochs: 60,
        optimiser: Optimiser::Adam,
        learning_rate: 2e-3,
        schedule: Schedule::Cosine,
        weight_decay: 1e-4,
        dropout: 0.0,
        stain_jitter: 0.3,
        ..Self::CONVOLUTIONAL
    };

    /// The step size when this `share` of the run is done.
    pub fn rate_at(&self, share: f64) -> f64 {
        match self.schedule {
            Schedule::Constant => self.learning_rate,
            Schedule::Cosine => {
                self.learning_rate * (20.0 * share).min(0.5 + 0.5 * (PI * share).cos())
            }
        }
    }
}

/// How a classifier came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// What it was trained by.
    pub recipe: Recipe,
    /// Of all that was random.
    pub seed: u64,
    /// The epoch that was kept, from 1.
    pub epoch: usize,
    /// The number of training patches of each class.
    pub patches: Vec<usize>,
    /// A hash of the dataset's names and labels.
    pub dataset: String,
    /// A hash of the frozen weights, if it has any.
    pub base: Option<String>,
    /// Whether the test split was drawn from the seed, as the dataset gave none.
    pub drew_test_split: bool,
    /// How that epoch did on the validation split, if there was one.
    pub validation: Option<Score>,
}
