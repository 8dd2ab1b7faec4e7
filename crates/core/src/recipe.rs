//! How an attention-MIL model is trained.

use serde::{Deserialize, Serialize};

/// Everything about training but the data, the architecture and the seed. Each step is one bag,
/// through Adam. Model files store these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// The most passes over the training slides.
    pub epochs: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// Of L2 regularisation, which is added to the gradient.
    pub weight_decay: f64,
    /// Further L2 on the attention layers alone, which keeps attention spread out.
    pub attention_decay: f64,
    /// The share of the embedding that is zeroed at each step.
    pub dropout: f64,
    /// The share of patches that is left out at each step.
    pub patch_dropout: f64,
    /// Whether each feature is given mean 0 and deviation 1. The saved first layer then does this.
    pub standardise: bool,
    /// How strongly attention favours unusual patches at the start; 0 for PyTorch's initialisation.
    /// It needs standardised features.
    pub novelty: f64,
    /// The epochs over which a moving average of the weights is taken, and saved; 0 for none.
    pub averaging: f64,
    /// Whether each class counts equally in the loss, however few its slides.
    pub balance_classes: bool,
    /// Whether probabilities are kept from 0 and 1 in the loss, which leaves a certain prediction
    /// without a gradient, right or wrong.
    pub clamp_loss: bool,
    /// The share of training slides on which the epoch is chosen; 0 keeps the last.
    pub validation: f64,
    /// Training stops after this many epochs without a better one; 0 for never. A model that is
    /// no better than chance yet is not stopped.
    pub patience: usize,
}

impl Recipe {
    /// That of ABMIL-CAMELYON16, but for keeping the last epoch instead of looking at the test set.
    pub const REFERENCE: Self = Self {
        epochs: 10,
        learning_rate: 5e-4,
        weight_decay: 1e-4,
        attention_decay: 0.0,
        dropout: 0.25,
        novelty: 0.0,
        patch_dropout: 0.0,
        standardise: false,
        averaging: 0.0,
        balance_classes: false,
        clamp_loss: true,
        validation: 0.0,
        patience: 0,
    };

    /// Milscope's own, for a cohort with so many slides and patches to learn from.
    /// `docs/training.md` says how it was chosen.
    pub fn standard(slides: usize, patches: usize) -> Self {
        let bag_size = patches as f64 / slides as f64;
        Self {
            epochs: 30,
            // Attention soon learns a few small bags by heart. But one patch pulls on it with a
            // force of about 1 / bag_size, which the decay must not outweigh.
            attention_decay: bag_size.recip().min(0.025) * (300.0 / slides as f64).min(1.0),
            patch_dropout: 0.25,
            standardise: true,
            novelty: if bag_size < 500.0 { 0.0 } else { 15.0 },
            averaging: 3.0,
            balance_classes: true,
            clamp_loss: false,
            validation: 0.15,
            patience: 6,
            ..Self::REFERENCE
        }
    }
}

/// What a file that does not record a setting was trained with.
impl Default for Recipe {
    fn default() -> Self {
        Self::REFERENCE
    }
}

/// How a model came about. Model files store these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// What it was trained by.
    pub recipe: Recipe,
    /// Of all that was random.
    pub seed: u64,
    /// The epoch that was kept, from 1.
    pub epoch: usize,
    /// The number of training slides of each class.
    pub slides: Vec<usize>,
}
