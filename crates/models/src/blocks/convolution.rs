//! The one layer with weights that image networks have, apart from normalisation. A linear layer is a
//! convolution of single pixels.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use milscope_kernels::{Activation, Window};

use super::{Reader, Result};
use crate::layer::transposed;
use crate::ops::convolve;

/// A layer's weights as PyTorch keeps them, into which whatever is affine can still be folded.
pub(crate) struct Filters {
    /// `[outputs, inputs, rows, columns]`.
    weight: Vec<f32>,
    bias: Vec<f32>,
    inputs: usize,
}

impl Filters {
    /// Those of a `Conv2d` that must have so many `inputs`, and the size of a `window`.
    pub fn of(reader: &mut Reader, name: &str, inputs: usize, window: Window) -> Result<Self> {
        let [outputs, _, _, _] = reader.tensors.shape(&format!("{name}.weight"))?;
        Self::read(reader, name, [outputs, inputs, window.size[0], window.size[1]])
    }

    /// Those of a `Linear` of these sizes.
    pub fn linear(reader: &mut Reader, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Self::read(reader, name, [outputs, inputs])
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Makes each output `scale × output + shift`.
    pub fn followed_by(mut self, terms: impl Iterator<Item = (f32, f32)>) -> Self {
        let length = self.weight.len() / self.outputs();
        let filters = self.weight.chunks_mut(length);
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

    /// With the BatchNorm that follows them folded in.
    pub fn normalised(self, reader: &mut Reader, norm: &str, epsilon: f32) -> Result<Self> {
        let outputs = self.outputs();
        let mut part = |part| reader.take(&format!("{norm}.{part}"), [outputs]);
        let [gain, bias, mean, variance] =
            [part("weight")?, part("bias")?, part("running_mean")?, part("running_var")?];
        Ok(self.followed_by((0..outputs).map(|channel| {
            let scale = gain[channel] / (variance[channel] + epsilon).sqrt();
            (scale, bias[channel] - mean[channel] * scale)
        })))
    }

    /// As a layer on the reader's device. The `window` has their size.
    pub fn sliding(self, reader: &Reader, window: Window, activation: Activation) -> Convolution {
        let (outputs, Self { weight, bias, inputs }) = (self.outputs(), self);
        let weight = channels_last(&weight, inputs, window.taps());
        let [rows, columns] = window.size;
        Convolution {
            weight: Param::from_tensor(reader.upload(weight, [rows, columns, inputs, outputs])),
            bias: Param::from_tensor(reader.upload(bias, [outputs])),
            window,
            activation,
        }
    }

    /// Likewise, for a linear layer.
    pub fn pointwise(self, reader: &Reader, activation: Activation) -> Convolution {
        self.sliding(reader, Window::POINT, activation)
    }

    fn read<const AXES: usize>(
        reader: &mut Reader,
        name: &str,
        shape: [usize; AXES],
    ) -> Result<Self> {
        let weight = reader.take(&format!("{name}.weight"), shape)?;
        let bias = reader.take_any(&format!("{name}.bias"), shape[0])?;
        Ok(Self { weight, bias: bias.unwrap_or_else(|| vec![0.0; shape[0]]), inputs: shape[1] })
    }
}

/// From PyTorch's `[outputs, inputs, taps]` to `[taps, inputs, outputs]`.
pub(crate) fn channels_last(weight: &[f32], inputs: usize, taps: usize) -> Vec<f32> {
    if taps == 1 {
        return transposed(weight, inputs);
    }
    let filters = weight.chunks(inputs * taps).map(|filter| transposed(filter, taps));
    transposed(&Vec::from_iter(filters).concat(), taps * inputs)
}

/// And back.
pub(crate) fn channels_first(weight: &[f32], inputs: usize, outputs: usize) -> Vec<f32> {
    let filters = transposed(weight, outputs);
    Vec::from_iter(filters.chunks(weight.len() / outputs).map(|filter| transposed(filter, inputs)))
        .concat()
}

#[derive(Module, Debug)]
pub(crate) struct Convolution {
    /// `[rows, columns, inputs, outputs]`.
    pub weight: Param<Tensor<4>>,
    pub bias: Param<Tensor<1>>,
    #[module(skip)]
    pub window: Window,
    #[module(skip)]
    pub activation: Activation,
}

impl Convolution {
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.onto(input, None)
    }

    /// With a `shortcut` added before the activation.
    pub fn onto(&self, input: Tensor<4>, shortcut: Option<Tensor<4>>) -> Tensor<4> {
        convolve(
            input,
            (self.weight.val(), self.bias.val()),
            shortcut,
            self.window,
            self.activation,
        )
    }
}
