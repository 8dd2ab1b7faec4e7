//! Folds an affine map of the pooled vector into the layer after it, so that the head stays
//! affine and the one model needs no more kinds of layer.
//!
//! `W (scale ⊙ z + shift) + b` is `(W diag(scale)) z + (W shift + b)`.

use milscope_core::settings::Key;

use super::Result;
use super::family::Adjustment;
use super::settings::Settings;
use super::weights::{Weights, expect};
use crate::blueprint::Layer;

/// PyTorch's default, which is not saved.
const EPSILON: f64 = 1e-5;

impl Adjustment {
    /// The names of its tensors, without the model's prefix.
    pub(super) fn tensors(self) -> Vec<String> {
        match self {
            Self::BatchNorm(name) => ["weight", "bias", "running_mean", "running_var"]
                .map(|part| format!("{name}.{part}"))
                .into(),
            Self::Site { table, layer, .. } => {
                vec![table.to_owned(), format!("{layer}.weight"), format!("{layer}.bias")]
            }
        }
    }

    /// Makes `next` do this to its input first.
    pub(super) fn fold_into(
        self,
        next: &mut Layer,
        weights: &Weights,
        prefix: &str,
        settings: &mut Settings,
    ) -> Result<()> {
        let names: Vec<_> = self.tensors().iter().map(|name| format!("{prefix}{name}")).collect();
        let width = next.inputs;
        let terms: Vec<(f64, f64)> = match self {
            Self::BatchNorm(_) => {
                let parts = names
                    .iter()
                    .map(|name| weights.vector(name, width))
                    .collect::<Result<Vec<_>>>()?;
                let term = |unit: usize| {
                    let [gain, bias, mean, variance] =
                        [0, 1, 2, 3].map(|part| f64::from(parts[part][unit]));
                    let scale = gain / (variance + EPSILON).sqrt();
                    (scale, bias - scale * mean)
                };
                (0..width).map(term).collect()
            }
            Self::Site { layer, sites, .. } => {
                let layer = weights.layer(&format!("{prefix}{layer}"), None)?;
                expect(&layer.name, "outputs", width, layer.outputs)?;
                let table = weights.vector(&names[0], sites.len() * layer.inputs)?;
                let site = settings.choice(Key::Site, sites, None)?;
                let vector = table[site * layer.inputs..].iter().copied().map(f64::from);
                apply(&layer, &vector).map(|shift| (1.0, shift.max(0.0))).collect()
            }
        };

        next.bias = Some(
            apply(next, &terms.iter().map(|&(_, shift)| shift)).map(|bias| bias as f32).collect(),
        );
        for (weight, (scale, _)) in next.weight.iter_mut().zip(terms.iter().cycle()) {
            *weight = (f64::from(*weight) * scale) as f32;
        }
        next.check_finite()
    }
}

/// `W x + b`.
fn apply(layer: &Layer, x: &(impl Iterator<Item = f64> + Clone)) -> impl Iterator<Item = f64> {
    layer.weight.chunks(layer.inputs).enumerate().map(|(output, row)| {
        let bias = layer.bias.as_ref().map_or(0.0, |bias| bias[output]);
        row.iter().zip(x.clone()).map(|(&weight, x)| f64::from(weight) * x).sum::<f64>()
            + f64::from(bias)
    })
}
