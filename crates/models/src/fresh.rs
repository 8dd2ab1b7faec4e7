//! An untrained model, named and initialised as ABMIL-CAMELYON16's are.

use fastrand::Rng;
use milscope_formats::{Array, Contents};
use serde::Serialize;

/// The sizes of an attention-MIL model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Architecture {
    /// Of each patch.
    pub features: usize,
    /// Of each patch, after the projection.
    pub embedding: usize,
    /// Within the attention.
    pub hidden: usize,
    /// Whether the attention has a sigmoid gate.
    pub gated: bool,
    /// Two of them have one logit.
    pub classes: usize,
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
        let Self { features, embedding, hidden, gated, classes } = self;
        let (inward, score) = ([hidden, embedding], [1, hidden]);
        let attention: &[_] = if gated {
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
