//! What each patch adds to a model's outputs, where its head is one linear layer.
//!
//! ```text
//! y_c = b_c + w_c · Σᵢ aᵢ hᵢ = b_c + Σᵢ aᵢ (w_c · hᵢ)
//! ```
//!
//! Keeping each `w_c · hᵢ` makes the outputs for any part of a bag exact without a second pass.

use serde::{Deserialize, Serialize};

use crate::attention::Attention;
use crate::pooling::softmax;
use crate::what_if::Selection;

/// A linear head, applied to each patch rather than to their pooled vector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Of each output.
    pub bias: Vec<f32>,
    /// Those of one branch are together.
    pub columns: Vec<Column>,
}

/// What one branch's pooling passes to one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Whose attention weighs the values.
    pub branch: usize,
    /// What their weighted sum is added to.
    pub output: usize,
    /// `w · hᵢ` for each patch.
    pub values: Vec<f32>,
}

/// The difference of two outputs. `None` is the zero that a single logit is set against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contrast {
    /// What evidence is for.
    pub output: Option<usize>,
    /// What it is against.
    pub rival: Option<usize>,
}

impl Contrast {
    fn sign(self, output: usize) -> f32 {
        f32::from(self.output == Some(output)) - f32::from(self.rival == Some(output))
    }
}

impl Terms {
    /// Each patch's signed evidence. With [the biases'](Self::bias_of) it sums to the contrast.
    pub fn evidence(&self, branches: &[Attention], contrast: Contrast) -> Vec<f32> {
        let mut evidence = vec![0.0; branches[0].scores.len()];
        for Column { branch, output, values } in &self.columns {
            let (sign, shares) = (contrast.sign(*output), branches[*branch].shares());
            if sign != 0.0 {
                let terms = values.iter().zip(shares.unwrap_or_default());
                for (sum, (value, share)) in evidence.iter_mut().zip(terms) {
                    *sum += sign * share * value;
                }
            }
        }
        evidence
    }

    /// The part of a contrast that no patch accounts for.
    pub fn bias_of(&self, contrast: Contrast) -> f32 {
        self.bias.iter().enumerate().map(|(output, bias)| contrast.sign(output) * bias).sum()
    }

    /// One output for each patch, were that patch the whole bag.
    pub fn alone(&self, output: Option<usize>) -> Vec<f32> {
        let bias = output.map_or(0.0, |output| self.bias[output]);
        let mut sums = vec![bias; self.columns[0].values.len()];
        for column in self.columns.iter().filter(|column| Some(column.output) == output) {
            sums.iter_mut().zip(&column.values).for_each(|(sum, value)| *sum += value);
        }
        sums
    }

    /// The outputs when only some patches are pooled; `None` if there are none.
    pub fn outputs(&self, branches: &[Attention], pooled: &Selection) -> Option<Vec<f32>> {
        let patches = Some(Vec::from_iter(pooled.ones())).filter(|patches| !patches.is_empty())?;
        let mut outputs = self.bias.clone();
        for columns in self.columns.chunk_by(|a, b| a.branch == b.branch) {
            let scores = &branches[columns[0].branch].scores;
            let shares = softmax(&Vec::from_iter(patches.iter().map(|&patch| scores[patch])));
            for Column { output, values, .. } in columns {
                let terms =
                    patches.iter().zip(&shares).map(|(&patch, share)| share * values[patch]);
                outputs[*output] += terms.map(f64::from).sum::<f64>() as f32;
            }
        }
        Some(outputs)
    }
}
