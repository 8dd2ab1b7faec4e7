//! An attention-MIL model as plain data, free of any device.

use milscope_core::model::ModelInfo;
use serde::{Deserialize, Serialize};

/// The function applied to a layer's output. Model files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// None.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `x Φ(x)`, in the exact form with `erf`.
    Gelu,
    /// `tanh x`.
    Tanh,
    /// `1 / (1 + e⁻ˣ)`.
    Sigmoid,
}

/// `activation(W x + b)`.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    /// Its name in the checkpoint.
    pub name: String,
    pub inputs: usize,
    pub outputs: usize,
    /// `[outputs, inputs]`, as PyTorch keeps it.
    pub weight: Vec<f32>,
    /// `[outputs]`.
    pub bias: Option<Vec<f32>>,
    pub activation: Activation,
}

/// The layers of one attention network.
#[derive(Clone, Debug)]
pub(crate) struct AttentionLayers {
    pub value: Layer,
    pub gate: Option<Layer>,
    pub score: Layer,
}

/// The layers from the pooled vectors to the logits.
#[derive(Clone, Debug)]
pub(crate) enum HeadLayers {
    /// Applied in turn to all branches' vectors, joined end to end.
    Joint(Vec<Layer>),
    /// One for each branch, giving the logit of that branch's class.
    PerBranch(Vec<Layer>),
}

/// The architecture and weights of a model. Each layer is known to fit the one before it.
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub(crate) info: ModelInfo,
    pub(crate) projection: Vec<Layer>,
    /// At least one.
    pub(crate) attention: Vec<AttentionLayers>,
    pub(crate) head: Option<HeadLayers>,
    pub(crate) attention_gate: Option<f64>,
}

impl Blueprint {
    /// What to tell the user about this model.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// The quantile of a slide's scores up to which patches are left out of the pooling, if any are.
    pub fn attention_gate(&self) -> Option<f64> {
        self.attention_gate
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layer> {
        let attention = self
            .attention
            .iter()
            .flat_map(|net| [&net.value, &net.score].into_iter().chain(&net.gate));
        let head = self
            .head
            .iter()
            .flat_map(|(HeadLayers::Joint(layers) | HeadLayers::PerBranch(layers))| layers);
        self.projection.iter().chain(attention).chain(head)
    }
}
