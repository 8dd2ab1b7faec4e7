//! Milscope's own small CNN: four stages of two convolutions, each with batch normalisation.
//!
//! The first convolution shrinks the picture to a third, and pooling halves it before each later
//! stage. The last layer sees the mean of the whole map beside the mean of its middle, since a label
//! is often about the middle of its patch.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use milscope_kernels::Activation::{Identity, Relu};
use milscope_kernels::Window;

use super::Pass;
use super::pass::BatchNorm;
use crate::blocks::{Convolution, Parts, Result, average};
use crate::ops::{convolve, max_pool};

const STEM: Window = Window::square(5, 3, 1);

#[derive(Module, Debug)]
pub(super) struct Compact {
    layers: Vec<Layer>,
    output: Convolution,
}

#[derive(Module, Debug)]
struct Layer {
    filters: Param<Tensor<4>>,
    norm: BatchNorm,
    #[module(skip)]
    window: Window,
}

impl Compact {
    pub fn new(
        [.., mut channels]: [usize; 3],
        widths: [usize; 4],
        classes: usize,
        parts: &mut Parts,
    ) -> Result<Self> {
        let mut layers = Vec::new();
        for (index, width) in widths.into_iter().flat_map(|width| [width; 2]).enumerate() {
            let (name, window) = (
                |part| format!("layers.{index}.{part}"),
                if index == 0 { STEM } else { Window::AROUND },
            );
            layers.push(Layer {
                filters: parts.filters(&name("conv"), [channels, width], window)?,
                norm: BatchNorm::new(&name("norm"), width, parts)?,
                window,
            });
            channels = width;
        }
        Ok(Self { layers, output: parts.linear("output", [2 * channels, classes], Identity)? })
    }

    pub fn maps(&self, pixels: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        self.layers.chunks(2).enumerate().fold(pixels, |input, (stage, layers)| {
            let input = if stage > 0 { max_pool(input, Window::HALVING) } else { input };
            layers.iter().fold(input, |input, layer| layer.forward(input, pass))
        })
    }

    pub fn logits(&self, maps: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let side = maps.dims()[1];
        let (margin, middle) = (side / 3, side - 2 * (side / 3));
        let centre = maps.clone().narrow(1, margin, middle).narrow(2, margin, middle);
        let both = Tensor::cat(vec![average(maps), average(centre)], 1);
        self.output.forward(pass.dropout(both.unsqueeze_dims(&[1, 2])))
    }
}

impl Layer {
    fn forward(&self, input: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let (filters, window) = (self.filters.val(), self.window);
        if let Pass::Inference = pass {
            let [scale, shift] = self.norm.affine();
            return convolve(input, (filters * scale.unsqueeze(), shift), None, window, Relu);
        }
        let none = Tensor::zeros([filters.dims()[3]], &input.device());
        self.norm.of_batch(convolve(input, (filters, none), None, window, Identity), Relu, pass)
    }
}
