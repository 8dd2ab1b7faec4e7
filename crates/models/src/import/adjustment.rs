//! Folds an affine map of the pooled vector into the layer after it, so that the head stays
//! affine and the one model needs no more kinds of layer.

use milscope_core::settings::Key;

use super::Result;
use super::family::Adjustment;
use super::settings::Settings;
use super::weights::{Weights, expect};
use crate::layer::Layer;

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
                layer.apply(&vector).map(|shift| (1.0, shift.max(0.0))).collect()
            }
        };

        next.precede_with(&terms);
        next.check_finite()
    }
}
