//! The one layer that these networks are made of: a convolution, a normalisation and an activation.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::ops::PadMode;
use milscope_core::ihc::design::Norm;
use milscope_kernels::{Activation, Window};

use crate::blocks::{Parts, Result, Start};
use crate::ops::{batch_norm, convolve, enlarge};

/// A layer without its weights.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    /// That of its convolution, without the number at the end.
    pub prefix: String,
    /// That number. A normalisation has the next.
    pub number: usize,
    /// Its inputs and its outputs.
    pub channels: [usize; 2],
    pub window: Window,
    pub method: Method,
    pub is_normalised: bool,
    pub has_bias: bool,
    pub activation: Activation,
}

/// How a window is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// With zeros beyond the edges.
    Plain,
    /// With the picture's reflection there.
    Reflecting,
    /// Likewise, once each pixel has been made four.
    Doubling,
    Transposed,
}

impl Spec {
    /// A plain convolution, a normalisation of this kind, and a ReLU.
    pub fn new(
        prefix: &str,
        number: usize,
        channels: [usize; 2],
        window: Window,
        norm: Norm,
    ) -> Self {
        Self {
            prefix: prefix.to_owned(),
            number,
            channels,
            window,
            method: Method::Plain,
            is_normalised: norm != Norm::None,
            has_bias: norm == Norm::Instance,
            activation: Activation::Relu,
        }
    }

    /// As the first or the last of a network, with a bias in the place of its normalisation.
    pub fn outermost(self, activation: Activation) -> Self {
        Self { is_normalised: false, has_bias: true, activation, ..self }
    }

    fn name(&self, offset: usize) -> String {
        format!("{}.{}", self.prefix, self.number + offset)
    }
}

#[derive(Module, Debug)]
pub(super) struct Layer {
    weight: Param<Tensor<4>>,
    bias: Option<Param<Tensor<1>>>,
    /// The gain and the bias of a batch normalisation. One of each picture alone has none.
    affine: Option<[Param<Tensor<1>>; 2]>,
    #[module(skip)]
    spec: Spec,
}

impl Layer {
    pub fn new(spec: Spec, norm: Norm, parts: &mut Parts) -> Result<Self> {
        let [inputs, outputs] = spec.channels;
        let sides =
            if spec.method == Method::Transposed { [outputs, inputs] } else { spec.channels };
        let weight = parts.filters_from(&spec.name(0), sides, spec.window, Start::Around(0.0))?;
        let mut vector = |offset, part, start| {
            parts.values(&format!("{}.{part}", spec.name(offset)), [outputs], start)
        };
        let bias = spec.has_bias.then(|| vector(0, "bias", Start::Constant(0.0))).transpose()?;
        let affine = if spec.is_normalised && norm == Norm::Batch {
            Some([
                vector(1, "weight", Start::Around(1.0))?,
                vector(1, "bias", Start::Constant(0.0))?,
            ])
        } else {
            None
        };
        Ok(Self { weight, bias, affine, spec })
    }

    /// That of its batch normalisation, if it has one.
    pub fn norm_name(&self) -> Option<String> {
        self.affine.as_ref().map(|_| self.spec.name(1))
    }

    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let Spec { is_normalised, activation, .. } = self.spec;
        if !is_normalised {
            return self.convolve(input, activation);
        }
        let sums = self.convolve(input, Activation::Identity);
        if let Some(affine) = &self.affine {
            return batch_norm(sums, affine.each_ref().map(Param::val), activation);
        }
        let neutral = [1.0, 0.0].map(|value| self.filled(value));
        Tensor::cat(
            sums.iter_dim(0).map(|one| batch_norm(one, neutral.clone(), activation)).collect(),
            0,
        )
    }

    fn convolve(&self, input: Tensor<4>, activation: Activation) -> Tensor<4> {
        let (window, bias) =
            (self.spec.window, self.bias.as_ref().map_or_else(|| self.filled(0.0), Param::val));
        let weights = (self.weight.val(), bias);
        let input = match self.spec.method {
            Method::Plain => return convolve(input, weights, None, window, activation),
            Method::Transposed => return enlarge(input, weights, window, activation),
            Method::Reflecting => input,
            Method::Doubling => doubled(input),
        };
        // The window keeps its zeros, so that the kernels know it. What they touch is cut off.
        let ([_, rows, columns, _], [margin, _]) = (input.dims(), window.padding);
        let padded = input.pad([(margin, margin), (margin, margin), (0, 0)], PadMode::Reflect);
        convolve(padded, weights, None, window, activation)
            .narrow(1, margin, rows)
            .narrow(2, margin, columns)
    }

    /// The same value for each output.
    fn filled(&self, value: f32) -> Tensor<1> {
        Tensor::full([self.spec.channels[1]], value, &self.weight.val().device())
    }

    /// Its part of a `state_dict`. PyTorch wants running statistics there, though DeepLIIF uses none.
    pub fn state(&self) -> impl Iterator<Item = (String, Vec<usize>, Tensor<1>)> {
        let (name, weight) = (
            |offset, part| format!("{}.{part}", self.spec.name(offset)),
            self.weight.val().permute([3, 2, 0, 1]),
        );
        let bias = self.bias.iter().map(move |bias| (name(0, "bias"), bias.val()));
        let norm = self.affine.iter().flat_map(move |[gain, bias]| {
            let parts = [
                ("weight", gain.val()),
                ("bias", bias.val()),
                ("running_mean", self.filled(0.0)),
                ("running_var", self.filled(1.0)),
            ];
            parts.map(|(part, values)| (name(1, part), values))
        });
        let vectors = bias.chain(norm).map(|(name, values)| (name, values.dims().to_vec(), values));
        [(name(0, "weight"), weight.dims().to_vec(), weight.reshape([-1]))]
            .into_iter()
            .chain(vectors)
    }
}

/// Each pixel as four.
fn doubled(pictures: Tensor<4>) -> Tensor<4> {
    let [count, rows, columns, channels] = pictures.dims();
    let wide = Tensor::cat(vec![pictures; 2], 3).reshape([count, rows, 2 * columns, channels]);
    Tensor::cat(vec![wide; 2], 2).reshape([count, 2 * rows, 2 * columns, channels])
}
