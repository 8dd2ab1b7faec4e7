//! Makes a network's layers, fresh or from a file, so that each is named and sized in one place.
//!
//! Files have PyTorch's names and order of axes.

use std::collections::HashMap;
use std::f32::consts::TAU;

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;
use milscope_formats::{Array, limits};
use milscope_kernels::{Activation, Window};

use super::{Convolution, LayerNorm, Reader, Result, channels_first, channels_last};
use crate::ImportError;

pub(crate) struct Parts<'a, 'b> {
    source: Source<'a, 'b>,
    device: Device,
    /// The name and the shape in a file of each parameter so far.
    made: HashMap<ParamId, (String, Vec<usize>)>,
}

enum Source<'a, 'b> {
    Fresh(Rng),
    Saved(&'a mut Reader<'b>),
}

/// What fresh values are.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Constant(f32),
    /// Uniform within `±1/√inputs`, as in PyTorch.
    ForInputs(usize),
    /// Normal about this mean with a deviation of 0.02, as is usual in a GAN.
    Around(f32),
}

impl<'a, 'b> Parts<'a, 'b> {
    pub fn fresh(random: Rng, device: &Device) -> Self {
        Self { source: Source::Fresh(random), device: device.clone(), made: HashMap::new() }
    }

    pub fn saved(reader: &'a mut Reader<'b>) -> Self {
        Self { device: reader.device.clone(), source: Source::Saved(reader), made: HashMap::new() }
    }

    /// A `Conv2d`, or a `Linear` if the window is one pixel.
    pub fn convolution(
        &mut self,
        name: &str,
        [inputs, outputs]: [usize; 2],
        window: Window,
        activation: Activation,
    ) -> Result<Convolution> {
        let start = Start::ForInputs(inputs.saturating_mul(window.taps()));
        Ok(Convolution {
            weight: self.filters(name, [inputs, outputs], window)?,
            bias: self.values(&format!("{name}.bias"), [outputs], start)?,
            window,
            activation,
        })
    }

    pub fn linear(
        &mut self,
        name: &str,
        sizes: [usize; 2],
        activation: Activation,
    ) -> Result<Convolution> {
        self.convolution(name, sizes, Window::POINT, activation)
    }

    /// The weight alone.
    pub fn filters(
        &mut self,
        name: &str,
        [inputs, outputs]: [usize; 2],
        window: Window,
    ) -> Result<Param<Tensor<4>>> {
        self.filters_from(
            name,
            [inputs, outputs],
            window,
            Start::ForInputs(inputs.saturating_mul(window.taps())),
        )
    }

    /// Likewise, with another start.
    pub fn filters_from(
        &mut self,
        name: &str,
        [inputs, outputs]: [usize; 2],
        window: Window,
        start: Start,
    ) -> Result<Param<Tensor<4>>> {
        let (name, [rows, columns]) = (format!("{name}.weight"), window.size);
        let (values, shape) = if window == Window::POINT {
            self.take(&name, [outputs, inputs], start)?
        } else {
            self.take(&name, [outputs, inputs, rows, columns], start)?
        };
        let values = channels_last(&values, inputs, window.taps());
        Ok(self.note(name, shape, TensorData::new(values, [rows, columns, inputs, outputs])))
    }

    pub fn layer_norm(&mut self, name: &str, width: usize) -> Result<LayerNorm> {
        let mut part =
            |part, start| self.values(&format!("{name}.{part}"), [width], Start::Constant(start));
        Ok(LayerNorm { gain: part("weight", 1.0)?, bias: part("bias", 0.0)?, epsilon: 1e-5 })
    }

    /// A tensor of up to three axes, which lies in a file as it does on the device.
    pub fn values<const D: usize>(
        &mut self,
        name: &str,
        shape: [usize; D],
        start: Start,
    ) -> Result<Param<Tensor<D>>> {
        let (values, own) = self.take(name, shape, start)?;
        Ok(self.note(name.to_owned(), own, TensorData::new(values, shape)))
    }

    /// The tensors of a file, for a `body` that was made here and other `weights` in the order of its fields.
    pub fn name(
        &self,
        body: &impl Module,
        weights: &[Vec<f32>],
    ) -> impl Iterator<Item = (String, Array)> {
        struct List(Vec<(ParamId, usize)>);

        impl ModuleVisitor for List {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.0.push((param.id, D));
            }
        }

        let mut list = List(Vec::new());
        body.visit(&mut list);
        list.0.into_iter().zip(weights).map(|((id, axes), values)| {
            let (name, shape) = self.made[&id].clone();
            let values =
                if axes == 4 { &channels_first(values, shape[1], shape[0]) } else { values };
            (name, Array::from_f32(values, shape))
        })
    }

    fn take<const D: usize>(
        &mut self,
        name: &str,
        shape: [usize; D],
        start: Start,
    ) -> Result<(Vec<f32>, Vec<usize>)> {
        let count = shape.into_iter().fold(1, usize::saturating_mul);
        let values = match (&mut self.source, start) {
            _ if count > limits::WEIGHTS => {
                return Err(ImportError::TooLarge {
                    what: "weights in a layer",
                    limit: limits::WEIGHTS,
                });
            }
            (Source::Saved(reader), _) => reader.take(name, shape)?,
            (Source::Fresh(_), Start::Constant(value)) => vec![value; count],
            (Source::Fresh(random), Start::Around(mean)) => {
                // Box and Muller's transform.
                let mut normal =
                    || (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos();
                (0..count).map(|_| mean + 0.02 * normal()).collect()
            }
            (Source::Fresh(random), Start::ForInputs(inputs)) => {
                (0..count).map(|_| (2.0 * random.f32() - 1.0) / (inputs as f32).sqrt()).collect()
            }
        };
        Ok((values, shape.to_vec()))
    }

    fn note<const D: usize>(
        &mut self,
        name: String,
        shape: Vec<usize>,
        data: TensorData,
    ) -> Param<Tensor<D>> {
        let param = Param::from_tensor(Tensor::from_data(data, &self.device));
        self.made.insert(param.id, (name, shape));
        param
    }
}
