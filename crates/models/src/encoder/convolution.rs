//! The one layer with weights that encoders have, apart from normalisation. A linear layer is a
//! convolution of single pixels.

use burn::tensor::Tensor;
use milscope_kernels::{Activation, Window};

use super::Result;
use super::tensors::Reader;
use crate::layer::transposed;
use crate::ops::convolve;

/// A layer's weights as PyTorch keeps them, into which whatever is affine can still be folded.
pub(super) struct Filters {
    /// `[outputs, inputs, size, size]`.
    weight: Vec<f32>,
    bias: Vec<f32>,
    inputs: usize,
    pub size: usize,
}

impl Filters {
    /// Those of a `Conv2d` that must have so many `inputs`.
    pub fn square(reader: &mut Reader, name: &str, inputs: usize) -> Result<Self> {
        let [outputs, _, size, _] = reader.tensors.shape(&format!("{name}.weight"))?;
        Self::read(reader, name, [outputs, inputs, size, size], size)
    }

    /// Those of a `Linear` of these sizes.
    pub fn linear(reader: &mut Reader, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Self::read(reader, name, [outputs, inputs], 1)
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Makes each output `scale × output + shift`.
    pub fn followed_by(mut self, terms: impl Iterator<Item = (f32, f32)>) -> Self {
        let filters = self.weight.chunks_mut(self.inputs * self.size * self.size);
        for ((filter, bias), (scale, shift)) in filters.zip(&mut self.bias).zip(terms) {
            for weight in filter {
                *weight *= scale;
            }
            *bias = *bias * scale + shift;
        }
        self
    }

    /// With the outputs of another layer after its own.
    pub fn joined(mut self, other: Self) -> Self {
        self.weight.extend(other.weight);
        self.bias.extend(other.bias);
        self
    }

    /// The first and the second half of its outputs.
    pub fn halves(mut self) -> [Self; 2] {
        let [weight, bias] =
            [&mut self.weight, &mut self.bias].map(|all| all.split_off(all.len() / 2));
        let second = Self { weight, bias, ..self };
        [self, second]
    }

    /// As a layer on the reader's device.
    pub fn sliding(
        self,
        reader: &Reader,
        stride: usize,
        padding: usize,
        activation: Activation,
    ) -> Convolution {
        let (outputs, Self { weight, bias, inputs, size }) = (self.outputs(), self);
        let taps = size * size;
        let weight = match taps {
            1 => weight,
            _ => {
                Vec::from_iter(weight.chunks(inputs * taps).map(|filter| transposed(filter, taps)))
                    .concat()
            }
        };
        Convolution {
            weight: reader
                .upload(transposed(&weight, taps * inputs), [size, size, inputs, outputs]),
            bias: reader.upload(bias, [outputs]),
            window: Window { size, stride, padding },
            activation,
        }
    }

    /// Likewise, for a linear layer.
    pub fn pointwise(self, reader: &Reader, activation: Activation) -> Convolution {
        self.sliding(reader, 1, 0, activation)
    }

    fn read<const AXES: usize>(
        reader: &mut Reader,
        name: &str,
        shape: [usize; AXES],
        size: usize,
    ) -> Result<Self> {
        let weight = reader.take(&format!("{name}.weight"), shape)?;
        let bias = reader.take_any(&format!("{name}.bias"), shape[0])?;
        Ok(Self {
            weight,
            bias: bias.unwrap_or_else(|| vec![0.0; shape[0]]),
            inputs: shape[1],
            size,
        })
    }
}

pub(super) struct Convolution {
    weight: Tensor<4>,
    bias: Tensor<1>,
    window: Window,
    activation: Activation,
}

impl Convolution {
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.onto(input, None)
    }

    /// With a `shortcut` added before the activation.
    pub fn onto(&self, input: Tensor<4>, shortcut: Option<Tensor<4>>) -> Tensor<4> {
        convolve(
            input,
            (self.weight.clone(), self.bias.clone()),
            shortcut,
            self.window,
            self.activation,
        )
    }
}
