//! The little that is kept of each slide of a cohort, so that memory does not grow with patches.

use serde::{Deserialize, Serialize};

use crate::catalog::Facts;

use crate::prediction::Prediction;

/// One slide's result, without its patches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// The slide's name.
    pub name: String,
    /// The size of its bag.
    pub patches: usize,
    /// The probability of each class; none unless the model classifies.
    pub probabilities: Vec<f32>,
    /// The risk or the regression values; none unless the model gives those.
    pub values: Vec<f32>,
    /// The fewest patches that hold 90% of the attention.
    pub focus: Option<usize>,
    /// See [`Prediction::attention_auc`].
    pub attention_auc: Option<f64>,
    /// Its label and split.
    pub facts: Facts,
    /// Why the result should not be trusted, if there is a reason.
    pub doubt: Option<String>,
}

impl Digest {
    /// Sums up a prediction.
    pub fn of(prediction: &Prediction) -> Self {
        Self {
            name: prediction.name.clone(),
            patches: prediction.patches(),
            probabilities: prediction.probabilities().unwrap_or_default(),
            values: prediction.values().unwrap_or_default(),
            focus: prediction.branches[prediction.main_branch()].patches_holding(0.9),
            attention_auc: prediction.attention_auc(),
            facts: prediction.facts.clone(),
            doubt: prediction.doubt.clone(),
        }
    }
}
