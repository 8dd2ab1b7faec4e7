//! A linear layer and its activation, as plain data.

use milscope_kernels::{Activation, Matrix};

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

impl Layer {
    /// `W x + b`.
    pub fn apply(&self, x: &(impl Iterator<Item = f64> + Clone)) -> impl Iterator<Item = f64> {
        self.weight.chunks(self.inputs).enumerate().map(|(output, row)| {
            let bias = self.bias.as_ref().map_or(0.0, |bias| bias[output]);
            row.iter().zip(x.clone()).map(|(&weight, x)| f64::from(weight) * x).sum::<f64>()
                + f64::from(bias)
        })
    }

    /// Makes the layer first scale and shift each input, given `(scale, shift)` for each.
    ///
    /// `W (scale ⊙ x + shift) + b` is `(W diag(scale)) x + (W shift + b)`.
    pub fn precede_with(&mut self, terms: &[(f64, f64)]) {
        self.bias = Some(
            self.apply(&terms.iter().map(|&(_, shift)| shift)).map(|bias| bias as f32).collect(),
        );
        for (weight, (scale, _)) in self.weight.iter_mut().zip(terms.iter().cycle()) {
            *weight = (f64::from(*weight) * scale) as f32;
        }
    }
}

/// The transpose of a matrix whose rows are `width` long.
pub(crate) fn transposed(matrix: &[f32], width: usize) -> Vec<f32> {
    Matrix::new(matrix, width).transposed().to_vec()
}
