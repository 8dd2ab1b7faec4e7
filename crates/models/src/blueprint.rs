//! An attention-MIL model as plain data, free of any device.

use milscope_core::model::ModelInfo;

/// The function applied to a layer's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Blueprint {
    /// What to tell the user about this model.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }
}
