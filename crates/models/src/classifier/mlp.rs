//! The paper's head: a flattened map through four dense layers.

use burn::module::Module;
use burn::tensor::Tensor;
use milscope_kernels::Activation::{Identity, Relu};

use super::Pass;
use crate::blocks::{Convolution, Parts, Result};

#[derive(Module, Debug)]
pub(super) struct Mlp {
    hidden: Vec<Convolution>,
    output: Convolution,
}

impl Mlp {
    pub fn new(
        input: [usize; 3],
        hidden: usize,
        classes: usize,
        parts: &mut Parts,
    ) -> Result<Self> {
        let inputs = [input.iter().product(), hidden, hidden].into_iter().enumerate();
        let layers = inputs.map(|(index, inputs)| {
            parts.linear(&format!("head.hidden.{index}"), [inputs, hidden], Relu)
        });
        Ok(Self {
            hidden: layers.collect::<Result<_>>()?,
            output: parts.linear("head.output", [hidden, classes], Identity)?,
        })
    }

    /// The map is flattened pixel after pixel, as in Keras. Dropout acts on that.
    pub fn logits(&self, maps: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let [patches, rows, columns, channels] = maps.dims();
        let flat = pass.dropout(maps.reshape([patches, 1, 1, rows * columns * channels]));
        self.output.forward(self.hidden.iter().fold(flat, |input, layer| layer.forward(input)))
    }
}
