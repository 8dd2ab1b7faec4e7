//! The paper's baseline: four blocks of convolution, pooling, dropout and batch normalisation.

use burn::module::Module;
use burn::tensor::Tensor;
use milscope_kernels::Activation::{Identity, Relu};
use milscope_kernels::Window;

use super::Pass;
use super::mlp::Mlp;
use super::pass::BatchNorm;
use crate::blocks::{Convolution, Parts, Result};
use crate::ops::max_pool;

#[derive(Module, Debug)]
pub(super) struct Cnn {
    blocks: Vec<Block>,
    pub head: Mlp,
}

#[derive(Module, Debug)]
struct Block {
    convolution: Convolution,
    norm: BatchNorm,
}

impl Cnn {
    pub fn new(
        [rows, columns, mut channels]: [usize; 3],
        widths: [usize; 4],
        hidden: usize,
        classes: usize,
        parts: &mut Parts,
    ) -> Result<Self> {
        let mut blocks = Vec::new();
        for (index, width) in widths.into_iter().enumerate() {
            let name = |part| format!("blocks.{index}.{part}");
            blocks.push(Block {
                convolution: parts.convolution(
                    &name("conv"),
                    [channels, width],
                    Window::AROUND,
                    Relu,
                )?,
                norm: BatchNorm::new(&name("norm"), width, parts)?,
            });
            channels = width;
        }
        Ok(Self {
            blocks,
            head: Mlp::new([rows / 16, columns / 16, channels], hidden, classes, parts)?,
        })
    }

    pub fn maps(&self, pixels: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        self.blocks.iter().fold(pixels, |input, Block { convolution, norm }| {
            let pooled = pass.dropout(max_pool(convolution.forward(input), Window::HALVING));
            if let Pass::Inference = pass {
                let [scale, shift] = norm.affine().map(Tensor::unsqueeze);
                pooled * scale + shift
            } else {
                norm.of_batch(pooled, Identity, pass)
            }
        })
    }
}
