//! An attention-MIL model as plain data, free of any device.

use milscope_core::evidence::{Column, Terms};
use milscope_core::model::ModelInfo;
use milscope_core::profile::Profile;
use milscope_core::recipe::Provenance;
use milscope_formats::{Array, Contents};
use milscope_kernels::Activation;

use crate::fingerprint::Fingerprint;
use crate::layer::{Layer, transposed};

/// The layers of one attention network.
#[derive(Clone, Debug)]
pub(crate) struct AttentionLayers {
    pub value: Layer,
    pub gate: Option<Layer>,
    pub score: Layer,
}

impl AttentionLayers {
    fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.value].into_iter().chain(&self.gate).chain([&self.score])
    }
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

    pub(crate) provenance: Option<Provenance>,
    pub(crate) profile: Option<Profile>,
}

impl Blueprint {
    /// What to tell the user about this model.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// The head as terms for no patches yet, and the `[embedding, columns]` weights that give a
    /// patch's terms. `None` unless the head is one linear layer.
    pub fn linear_head(&self) -> Option<(Terms, Vec<f32>)> {
        let embedding = self.attention[0].value.inputs;
        let (layers, is_joint) = match self.head.as_ref()? {
            HeadLayers::Joint(layers) => (Some(layers).filter(|layers| layers.len() == 1)?, true),
            HeadLayers::PerBranch(layers) => (layers, false),
        };
        let (mut bias, mut parts) = (Vec::new(), Vec::new());
        for layer in layers {
            (layer.activation == Activation::Identity).then_some(())?;
            for (row, weights) in layer.weight.chunks(layer.inputs).enumerate() {
                let output = bias.len();
                bias.push(layer.bias.as_ref().map_or(0.0, |bias| bias[row]));
                let branches = if is_joint { 0.. } else { output.. };
                parts.extend(branches.zip(weights.chunks(embedding)).map(|(branch, weights)| {
                    (Column { branch, output, values: Vec::new() }, weights)
                }));
            }
        }
        parts.sort_by_key(|(column, _)| column.branch);
        let (columns, weights): (_, Vec<_>) = parts.into_iter().unzip();
        Some((Terms { bias, columns }, transposed(&weights.concat(), embedding)))
    }

    /// A hash (FNV-1a, by words) of the weights that no setting changes. Saved work stores it.
    pub(crate) fn fingerprint(&self) -> String {
        let is_score =
            |layer: &&Layer| self.attention.iter().any(|net| net.score.name == layer.name);
        let weights =
            self.layers().filter(|layer| !is_score(layer)).flat_map(|layer| &layer.weight);
        let mut fingerprint = Fingerprint::default();
        fingerprint.extend(weights);
        fingerprint.to_string()
    }

    /// How it was trained, if Milscope trained it.
    pub fn provenance(&self) -> Option<&Provenance> {
        self.provenance.as_ref()
    }

    /// What its training features were like, if Milscope trained it.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    /// Its weights and biases, in the order and the layout of [`AttentionMil`](crate::AttentionMil).
    pub fn parameters(&self) -> Vec<Vec<f32>> {
        let of_layer = |layer: &Layer| {
            [transposed(&layer.weight, layer.inputs)].into_iter().chain(layer.bias.clone())
        };
        self.layers().flat_map(of_layer).collect()
    }

    /// For each of its [`parameters`](Self::parameters), whether it is of an attention layer.
    pub fn attention_parameters(&self) -> impl Iterator<Item = bool> {
        let is_own = |layer: &Layer| {
            self.attention
                .iter()
                .flat_map(AttentionLayers::layers)
                .any(|own| own.name == layer.name)
        };
        self.layers().flat_map(move |layer| {
            std::iter::repeat_n(is_own(layer), 1 + usize::from(layer.bias.is_some()))
        })
    }

    /// The same layers with other [`parameters`](Self::parameters).
    #[must_use]
    pub fn with_parameters(&self, parameters: &[Vec<f32>]) -> Self {
        let (mut changed, mut next) = (self.clone(), 0..);
        for Layer { weight, bias, outputs, .. } in changed.layers_mut() {
            for (vector, index) in [weight].into_iter().chain(bias).zip(&mut next) {
                *vector = transposed(&parameters[index], *outputs);
            }
        }
        changed
    }

    /// The same model, with other names for its classes.
    #[must_use]
    pub fn with_classes(mut self, names: Vec<String>) -> Self {
        self.info.classes = names;
        self
    }

    /// The model that gives, on raw features, what this one gives on standardised ones. It must
    /// have a projection, so that only the first layer sees the features.
    #[must_use]
    pub fn standardising(mut self, Profile { mean, deviation, .. }: &Profile) -> Self {
        let term = |(&mean, &deviation)| {
            (f64::from(deviation).recip(), -f64::from(mean) / f64::from(deviation))
        };
        self.projection[0].precede_with(&Vec::from_iter(mean.iter().zip(deviation).map(term)));
        self
    }

    /// Its layers as PyTorch's `state_dict` would have them.
    pub fn checkpoint(&self) -> Contents {
        let tensors = |Layer { name, inputs, outputs, weight, bias, .. }: &Layer| {
            let bias = bias
                .as_ref()
                .map(|bias| (format!("{name}.bias"), Array::from_f32(bias, vec![*outputs])));
            bias.into_iter().chain([(
                format!("{name}.weight"),
                Array::from_f32(weight, vec![*outputs, *inputs]),
            )])
        };
        self.layers().flat_map(tensors).collect()
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layer> {
        let attention = self.attention.iter().flat_map(AttentionLayers::layers);
        let head = self
            .head
            .iter()
            .flat_map(|(HeadLayers::Joint(layers) | HeadLayers::PerBranch(layers))| layers);
        self.projection.iter().chain(attention).chain(head)
    }

    fn layers_mut(&mut self) -> impl Iterator<Item = &mut Layer> {
        let attention = self.attention.iter_mut().flat_map(|net| {
            [&mut net.value].into_iter().chain(&mut net.gate).chain([&mut net.score])
        });
        let head = self
            .head
            .iter_mut()
            .flat_map(|(HeadLayers::Joint(layers) | HeadLayers::PerBranch(layers))| layers);
        self.projection.iter_mut().chain(attention).chain(head)
    }
}
