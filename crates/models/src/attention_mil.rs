//! Attention-based multiple instance learning (Ilse, Tomczak and Welling, 2018).
//!
//! ```text
//! hᵢ = projection(xᵢ)                        embed
//! sᵢ = wᵀ(tanh(V hᵢ) ⊙ σ(U hᵢ))              scores, one for each branch
//! z  = Σᵢ softmax(s)ᵢ hᵢ                     pool, one for each branch
//! y  = head(z)                               logits
//! ```
//!
//! The steps are separate so that a bag can pass through the first three a chunk at a time.

use burn::module::{Module, Param};
use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor, TensorData};
use milscope_kernels::Activation;

use crate::blueprint::{AttentionLayers, Blueprint, HeadLayers};
use crate::layer::{Layer, transposed};
use crate::ops::{dense, product};

/// The one module behind every supported family of attention-MIL models.
#[derive(Module, Debug)]
pub struct AttentionMil {
    projection: Vec<Dense>,
    attention: Vec<AttentionNet>,
    head: Option<Head>,
}

impl AttentionMil {
    /// Puts a model on `device`.
    pub fn new(blueprint: &Blueprint, device: &Device) -> Self {
        let dense = |layer: &Layer| Dense::new(layer, device);
        let all = |layers: &[Layer]| layers.iter().map(dense).collect();
        let attention = |layers: &AttentionLayers| AttentionNet {
            value: dense(&layers.value),
            gate: layers.gate.as_ref().map(dense),
            score: dense(&layers.score),
        };
        Self {
            projection: all(&blueprint.projection),
            attention: blueprint.attention.iter().map(attention).collect(),
            head: blueprint.head.as_ref().map(|head| match head {
                HeadLayers::Joint(layers) => Head::Joint(all(layers)),
                HeadLayers::PerBranch(layers) => Head::PerBranch(all(layers)),
            }),
        }
    }

    /// `[patches, features]` to `[patches, embedding]`.
    pub fn embed(&self, features: Tensor<2>) -> Tensor<2> {
        through(&self.projection, features)
    }

    /// `[patches, embedding]` to `[patches, branches]`, before softmax.
    pub fn scores(&self, embeddings: &Tensor<2>) -> Tensor<2> {
        side_by_side(self.attention.iter().map(|net| net.forward(embeddings)))
    }

    /// `tanh(V h)` and any `σ(U h)` of the first attention network, each `[patches, hidden]`.
    pub fn hidden(&self, embeddings: &Tensor<2>) -> (Tensor<2>, Option<Tensor<2>>) {
        self.attention[0].hidden(embeddings)
    }

    /// `[patches, embedding]` to `[patches, logits]`: what a head over one branch makes of each alone.
    pub fn logits_of_each(&self, embeddings: Tensor<2>) -> Option<Tensor<2>> {
        let Head::Joint(layers) = self.head.as_ref()? else { return None };
        Some(through(layers, embeddings))
    }

    /// `[patches, embedding]` and `[patches, branches]` to `[branches, embedding]`.
    pub fn pool(embeddings: Tensor<2>, scores: Tensor<2>) -> Tensor<2> {
        product(softmax(scores.transpose(), 1), embeddings)
    }

    /// `[branches, embedding]` to `[1, logits]`, unless the model has no head.
    pub fn logits(&self, pooled: Tensor<2>) -> Option<Tensor<2>> {
        Some(match self.head.as_ref()? {
            Head::Joint(layers) => through(layers, pooled.reshape([1, -1])),
            Head::PerBranch(layers) => {
                let branches = layers.iter().zip(pooled.iter_dim(0));
                side_by_side(branches.map(|(layer, vector)| layer.forward(vector)))
            }
        })
    }
}

/// Plain attention (eq. 8), `wᵀ tanh(V h)`, or gated attention (eq. 9), `wᵀ(tanh(V h) ⊙ σ(U h))`.
#[derive(Module, Debug)]
struct AttentionNet {
    value: Dense,
    gate: Option<Dense>,
    score: Dense,
}

impl AttentionNet {
    fn forward(&self, embeddings: &Tensor<2>) -> Tensor<2> {
        self.score.forward(match self.hidden(embeddings) {
            (value, Some(gate)) => value * gate,
            (value, None) => value,
        })
    }

    fn hidden(&self, embeddings: &Tensor<2>) -> (Tensor<2>, Option<Tensor<2>>) {
        let through = |layer: &Dense| layer.forward(embeddings.clone());
        (through(&self.value), self.gate.as_ref().map(through))
    }
}

/// See [`HeadLayers`].
#[derive(Module, Debug)]
enum Head {
    Joint(Vec<Dense>),
    PerBranch(Vec<Dense>),
}

/// A linear layer and its activation.
#[derive(Module, Debug)]
struct Dense {
    /// `[inputs, outputs]`.
    weight: Param<Tensor<2>>,
    bias: Option<Param<Tensor<1>>>,
    #[module(skip)]
    activation: Activation,
}

impl Dense {
    fn new(layer: &Layer, device: &Device) -> Self {
        let weight =
            TensorData::new(transposed(&layer.weight, layer.inputs), [layer.inputs, layer.outputs]);
        let bias = (layer.bias.clone()).map(|bias| TensorData::new(bias, [layer.outputs]));
        Self {
            weight: Param::from_tensor(Tensor::from_data(weight, device)),
            bias: bias.map(|bias| Param::from_tensor(Tensor::from_data(bias, device))),
            activation: layer.activation,
        }
    }

    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let weight = self.weight.val();
        let zeros = || {
            Tensor::from_data(TensorData::from(&*vec![0_f32; weight.dims()[1]]), &input.device())
        };
        let bias = self.bias.as_ref().map_or_else(zeros, Param::val);
        dense(input, weight, bias, self.activation)
    }
}

fn through(layers: &[Dense], input: Tensor<2>) -> Tensor<2> {
    layers.iter().fold(input, |hidden, layer| layer.forward(hidden))
}

fn side_by_side(columns: impl Iterator<Item = Tensor<2>>) -> Tensor<2> {
    match <[_; 1]>::try_from(columns.collect::<Vec<_>>()) {
        Ok([only]) => only,
        Err(several) => Tensor::cat(several, 1),
    }
}
