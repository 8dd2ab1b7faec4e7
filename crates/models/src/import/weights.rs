//! Reads a checkpoint's tensors as layers, checking their sizes and values.

use milscope_formats::Contents;
use milscope_kernels::{Activation, first_not_finite};

use super::{ImportError, Result};
use crate::layer::Layer;

/// A checkpoint, from which only tensors that a plan has found are asked for.
pub(crate) struct Weights<'a>(pub &'a Contents);

impl Weights<'_> {
    /// A linear layer without an activation. It must have this many `inputs`, if that is known.
    pub fn layer(&self, name: &str, inputs: Option<usize>) -> Result<Layer> {
        let [weight, bias] = ["weight", "bias"].map(|part| format!("{name}.{part}"));
        let [outputs, actual] = self.0.arrays[&weight].dimensions()?;
        expect(name, "inputs", inputs.unwrap_or(actual).max(1), actual)?;
        let bias = self.0.arrays.contains_key(&bias).then(|| self.vector(&bias, outputs));
        Ok(Layer {
            name: name.to_owned(),
            inputs: actual,
            outputs,
            weight: self.vector(&weight, outputs * actual)?,
            bias: bias.transpose()?,
            activation: Activation::Identity,
        })
    }

    /// All `count` values of a tensor.
    pub fn vector(&self, name: &str, count: usize) -> Result<Vec<f32>> {
        let array = &self.0.arrays[name];
        if !array.is_float() {
            return Err(ImportError::NotFloats(name.to_owned()));
        }
        expect(name, "values", count, array.count())?;
        let values = array.to_f32()?;
        first_not_finite(&values)
            .map_or(Ok(values), |_| Err(ImportError::NotFinite(name.to_owned())))
    }
}

impl Layer {
    /// Fails unless arithmetic on its weights has left them all finite.
    pub(super) fn check_finite(&self) -> Result<()> {
        let mut values = self.weight.iter().chain(self.bias.iter().flatten());
        values
            .all(|value| value.is_finite())
            .then_some(())
            .ok_or_else(|| ImportError::NotFinite(self.name.clone()))
    }
}

/// Fails unless a layer has the size that the rest of the model needs.
pub(crate) fn expect(
    layer: &str,
    what: &'static str,
    expected: usize,
    actual: usize,
) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    Err(ImportError::Misfit { layer: layer.to_owned(), what, expected, actual })
}
