//! An untrained model, named and initialised as ABMIL-CAMELYON16's are.

use fastrand::Rng;
use milscope_core::training::Pooling;
use milscope_formats::{Array, Contents};
use serde::{Serialize, Serializer};

use crate::Blueprint;
use crate::blueprint::{AttentionLayers, HeadLayers};

/// The sizes of an attention-MIL model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Architecture {
    /// Of each patch.
    pub features: usize,
    /// Of each patch, after the projection.
    pub embedding: usize,
    /// Within the attention.
    pub hidden: usize,
    /// Mean and max pooling have the layers of plain attention, with one hidden unit.
    #[serde(rename = "gated", serialize_with = "is_gated")]
    pub pooling: Pooling,
    /// Two of them have one logit.
    pub classes: usize,
}

/// As a saved course records it.
#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_gated<S: Serializer>(pooling: &Pooling, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(*pooling == Pooling::Gated)
}

impl Architecture {
    /// The number of weights and biases.
    pub fn parameters(self) -> usize {
        let sizes = self
            .layers()
            .into_iter()
            .map(|(_, [outputs, inputs])| outputs.saturating_mul(inputs.saturating_add(1)));
        sizes.fold(0, usize::saturating_add)
    }

    /// A checkpoint in which, as in PyTorch, each weight and bias is uniform within `±1/√inputs`.
    pub fn initialise(self, random: &mut Rng) -> Contents {
        let mut arrays = Vec::new();
        for (name, [outputs, inputs]) in self.layers() {
            for (part, shape) in [("weight", vec![outputs, inputs]), ("bias", vec![outputs])] {
                let values = (0..shape.iter().product())
                    .map(|_| (2.0 * random.f32() - 1.0) / (inputs as f32).sqrt());
                arrays.push((
                    format!("{name}.{part}"),
                    Array::from_f32(&Vec::from_iter(values), shape),
                ));
            }
        }
        Contents::from_iter(arrays)
    }

    /// Each layer's name and `[outputs, inputs]`.
    fn layers(self) -> Vec<(&'static str, [usize; 2])> {
        let Self { features, embedding, hidden, pooling, classes } = self;
        let hidden = if matches!(pooling, Pooling::Mean | Pooling::Max) { 1 } else { hidden };
        let (inward, score) = ([hidden, embedding], [1, hidden]);
        let attention: &[_] = if pooling == Pooling::Gated {
            &[("attention_V.0", inward), ("attention_U.0", inward), ("attention_w", score)]
        } else {
            &[("attention.0", inward), ("attention.2", score)]
        };
        let logits = if classes == 2 { 1 } else { classes };
        [
            &[("feature_extractor.0", [embedding, features])],
            attention,
            &[("classifier.0", [logits, embedding])],
        ]
        .concat()
    }
}

impl Blueprint {
    /// Writes mean or max pooling as attention, so that whatever runs attention runs those too.
    ///
    /// For the mean, every score is 0. For the max, a patch's score rises steeply with its own logit
    /// `y`, as `10⁵ tanh(y / 100)`, so that the softmax picks the greatest.
    #[must_use]
    pub fn pooling_by(mut self, pooling: Pooling) -> Self {
        let AttentionLayers { value, score, .. } = &mut self.attention[0];
        match (pooling, &self.head) {
            (Pooling::Mean, _) => (score.weight, score.bias) = (vec![0.0], Some(vec![0.0])),
            (Pooling::Max, Some(HeadLayers::Joint(head))) => {
                let shrunk = |values: &Vec<f32>| values.iter().map(|value| value / 100.0).collect();
                (value.weight, value.bias) =
                    (shrunk(&head[0].weight), head[0].bias.as_ref().map(shrunk));
                (score.weight, score.bias) = (vec![1e5], Some(vec![0.0]));
            }
            _ => {}
        }
        self
    }

    /// Makes a fresh model attend more to patches that are far from the average one.
    ///
    /// With random signs it is a coin toss whether a few odd patches among thousands start with
    /// more attention or with less, and with less they may never be found. On standardised
    /// features the mean of a patch's embedding grows with its distance from the average, so half
    /// the hidden units are made to rise with that mean and to count for the score. They start low
    /// on their `tanh`, so that patches nearer than usual lose next to nothing.
    pub fn favour_novelty(&mut self, strength: f32) {
        /// Of `relu(x)`, for the variance of 1/3 that a fresh layer gives.
        const USUAL_MEAN: f32 = 0.23;
        const LOW: f32 = -1.5;

        for AttentionLayers { value, score, .. } in &mut self.attention {
            let rows = value.weight.chunks_mut(value.inputs).zip(value.bias.iter_mut().flatten());
            for ((row, bias), weight) in rows.zip(&mut score.weight).step_by(2) {
                for weight in row {
                    *weight += strength / value.inputs as f32;
                }
                *bias += LOW - strength * USUAL_MEAN;
                *weight = weight.abs();
            }
        }
    }
}
