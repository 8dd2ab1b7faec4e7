//! What image networks are made of. Pictures are `[pictures, rows, columns, channels]`, and a
//! sequence of tokens is a picture of one row.

#[cfg(all(feature = "gpu", feature = "train"))]
use burn::backend::Autodiff;
#[cfg(feature = "gpu")]
use burn::backend::Cube;
use burn::backend::flex::FlexTensor;
use burn::backend::ops::{ConvOptions, ConvTransposeOptions};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Tensor, TensorData};
use milscope_kernels::{Activation, BatchNorm, Convolution, Images, Transposed, Window};

use super::activate;
use super::cpu::values;

/// `activation(input ∗ weight + bias + shortcut)`, with a weight of `[rows, columns, inputs, outputs]`.
pub(crate) fn convolve(
    input: Tensor<4>,
    (weight, bias): (Tensor<4>, Tensor<1>),
    shortcut: Option<Tensor<4>>,
    window: Window,
    activation: Activation,
) -> Tensor<4> {
    let ([input, weight], bias) =
        ([input, weight].map(Tensor::into_dispatch), bias.into_dispatch());
    // An extension's tensors cannot be optional.
    Tensor::from_dispatch(match shortcut.map(Tensor::into_dispatch) {
        Some(shortcut) => {
            Dispatch::convolve_onto(input, weight, bias, shortcut, window, activation)
        }
        None => Dispatch::convolve(input, weight, bias, window, activation),
    })
}

/// The transposed convolution that gives pictures `window.stride` times as high and as wide. Its weight is
/// `[rows, columns, outputs, inputs]`.
pub(crate) fn enlarge(
    input: Tensor<4>,
    (weight, bias): (Tensor<4>, Tensor<1>),
    window: Window,
    activation: Activation,
) -> Tensor<4> {
    let [input, weight] = [input, weight].map(Tensor::into_dispatch);
    Tensor::from_dispatch(Dispatch::enlarge(
        input,
        weight,
        bias.into_dispatch(),
        window,
        activation,
    ))
}

/// Each channel's largest value in each place of a window.
pub(crate) fn max_pool(input: Tensor<4>, window: Window) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::largest(input.into_dispatch(), window))
}

/// Each channel's mean there, in which the padding counts as zeros.
pub(crate) fn mean_pool(input: Tensor<4>, window: Window) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::mean(input.into_dispatch(), window))
}

/// Normalises each channel by its own [`moments`], as in training.
pub(crate) fn batch_norm(
    input: Tensor<4>,
    [gain, bias]: [Tensor<1>; 2],
    activation: Activation,
) -> Tensor<4> {
    let (input, gain, bias) = (input.into_dispatch(), gain.into_dispatch(), bias.into_dispatch());
    Tensor::from_dispatch(Dispatch::normalise(input, gain, bias, activation))
}

/// `[2, channels]`: the mean and the variance of each channel over all pixels.
pub(crate) fn moments(input: Tensor<4>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::moments(input.into_dispatch()))
}

/// Self-attention among tokens that each have their queries, their keys and their values.
pub(crate) fn attend(projected: Tensor<4>, heads: usize) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::attend(projected.into_dispatch(), heads))
}

const CHANNELS_FIRST: [usize; 4] = [0, 3, 1, 2];
const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];

#[backend_extension(Flex, Cube: cfg(feature = "gpu"), Autodiff: cfg(feature = "train"))]
pub(super) trait Pictorial: Backend {
    fn convolve(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        window: Window,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let output = if window == Window::POINT {
            let [_, _, inputs, outputs] = weight.shape().dims();
            Self::linear(input, Self::float_reshape(weight, [inputs, outputs].into()), Some(bias))
        } else {
            let input = Self::float_permute(input, &CHANNELS_FIRST);
            let weight = Self::float_permute(weight, &[3, 2, 0, 1]);
            let options = ConvOptions::new([window.stride; 2], window.padding, [1; 2], 1);
            Self::float_permute(Self::conv2d(input, weight, Some(bias), options), &CHANNELS_LAST)
        };
        activate::<Self>(output, activation)
    }

    fn convolve_onto(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        shortcut: FloatTensor<Self>,
        window: Window,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let output = Self::convolve(input, weight, bias, window, Activation::Identity);
        activate::<Self>(Self::float_add(output, shortcut), activation)
    }

    fn enlarge(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        window: Window,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let (input, Window { size, stride, padding }) =
            (Self::float_permute(input, &CHANNELS_FIRST), window);
        let beyond = [0, 1].map(|axis| stride + 2 * padding[axis] - size[axis]);
        let options = ConvTransposeOptions::new([stride; 2], padding, beyond, [1; 2], 1);
        let output = Self::conv_transpose2d(
            input,
            Self::float_permute(weight, &[3, 2, 0, 1]),
            Some(bias),
            options,
        );
        activate::<Self>(Self::float_permute(output, &CHANNELS_LAST), activation)
    }

    fn largest(input: FloatTensor<Self>, window: Window) -> FloatTensor<Self> {
        let (input, Window { size, stride, padding }) =
            (Self::float_permute(input, &CHANNELS_FIRST), window);
        let output = Self::max_pool2d(input, size, [stride; 2], padding, [1; 2], false);
        Self::float_permute(output, &CHANNELS_LAST)
    }

    fn mean(input: FloatTensor<Self>, window: Window) -> FloatTensor<Self> {
        let (input, Window { size, stride, padding }) =
            (Self::float_permute(input, &CHANNELS_FIRST), window);
        let output = Self::avg_pool2d(input, size, [stride; 2], padding, true, false);
        Self::float_permute(output, &CHANNELS_LAST)
    }

    fn normalise(
        input: FloatTensor<Self>,
        gain: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let (shape, [_, centred, variance]) = (input.shape(), centre::<Self>(input));
        let [gain, bias] = [gain, bias].map(|own| Self::float_reshape(own, variance.shape()));
        let deviation =
            Self::float_sqrt(Self::float_add_scalar(variance, BatchNorm::EPSILON.into()));
        let output =
            Self::float_add(Self::float_mul(centred, Self::float_div(gain, deviation)), bias);
        Self::float_reshape(activate::<Self>(output, activation), shape)
    }

    fn moments(input: FloatTensor<Self>) -> FloatTensor<Self> {
        let ([_, _, _, channels], [mean, _, variance]) =
            (input.shape().dims(), centre::<Self>(input));
        Self::float_reshape(Self::float_cat(vec![mean, variance], 0), [2, channels].into())
    }

    fn attend(projected: FloatTensor<Self>, heads: usize) -> FloatTensor<Self> {
        let [sequences, _, tokens, thrice] = projected.shape().dims();
        let size = thrice / 3 / heads;
        let all = Self::float_reshape(projected, [sequences, tokens, 3 * heads, size].into());
        let all = Self::float_swap_dims(all, 1, 2);
        let [queries, keys, values] = [0, 1, 2].map(|part| {
            let ranges = [0..sequences, part * heads..(part + 1) * heads, 0..tokens, 0..size];
            Self::float_slice(all.clone(), &ranges.map(Into::into))
        });
        let scores = Self::float_matmul(queries, Self::float_transpose(keys));
        let scores = Self::float_div_scalar(scores, (size as f32).sqrt().into());
        let mixed =
            Self::float_swap_dims(Self::float_matmul(Self::softmax(scores, 3), values), 1, 2);
        Self::float_reshape(mixed, [sequences, 1, tokens, heads * size].into())
    }
}

/// Each channel's mean, the pixels without it, and each channel's variance, all with three axes.
fn centre<B: Backend>(input: FloatTensor<B>) -> [FloatTensor<B>; 3] {
    let [pictures, rows, columns, channels] = input.shape().dims();
    let input = B::float_reshape(input, [pictures * rows, columns, channels].into());
    // In two steps, each of which has work for many threads.
    let mean_of = |all| B::float_mean_dim(B::float_mean_dim(all, 0), 1);
    let mean = mean_of(input.clone());
    let centred = B::float_sub(input, mean.clone());
    let variance = mean_of(B::float_mul(centred.clone(), centred.clone()));
    [mean, centred, variance]
}

#[cfg(feature = "gpu")]
impl Pictorial for Cube {}

#[cfg(all(feature = "gpu", feature = "train"))]
impl<C: burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy> Pictorial
    for Autodiff<Cube, C>
{
}

impl Pictorial for Flex {
    fn convolve(
        input: FlexTensor,
        weight: FlexTensor,
        bias: FlexTensor,
        window: Window,
        activation: Activation,
    ) -> FlexTensor {
        on_cpu([&input, &weight, &bias], None, window, activation)
    }

    fn convolve_onto(
        input: FlexTensor,
        weight: FlexTensor,
        bias: FlexTensor,
        shortcut: FlexTensor,
        window: Window,
        activation: Activation,
    ) -> FlexTensor {
        on_cpu(
            [&input, &weight, &bias],
            Some(values(&shortcut.to_contiguous())),
            window,
            activation,
        )
    }

    fn enlarge(
        input: FlexTensor,
        weight: FlexTensor,
        bias: FlexTensor,
        window: Window,
        activation: Activation,
    ) -> FlexTensor {
        let [input, weight, bias] = [&input, &weight, &bias].map(FlexTensor::to_contiguous);
        let (input, weight, bias) = (images(&input), values(&weight), values(&bias));
        let size = [1, 2].map(|axis| window.stride * input.shape[axis]);
        let layer = Transposed { input, window, weight, bias, size, activation };
        FlexTensor::from_data(TensorData::new(layer.compute(), layer.shape()))
    }

    fn largest(input: FlexTensor, window: Window) -> FlexTensor {
        let input = input.to_contiguous();
        let input @ Images { shape, .. } = images(&input);
        FlexTensor::from_data(TensorData::new(input.max_pool(window), window.over(shape, shape[3])))
    }

    fn mean(input: FlexTensor, window: Window) -> FlexTensor {
        let input = input.to_contiguous();
        let input @ Images { shape, .. } = images(&input);
        FlexTensor::from_data(TensorData::new(
            input.mean_pool(window),
            window.over(shape, shape[3]),
        ))
    }

    fn normalise(
        input: FlexTensor,
        gain: FlexTensor,
        bias: FlexTensor,
        activation: Activation,
    ) -> FlexTensor {
        normalise_on_cpu(&input.to_contiguous(), [&gain, &bias], activation).1
    }

    fn moments(input: FlexTensor) -> FlexTensor {
        let input = input.to_contiguous();
        let ones = vec![1.0; images(&input).shape[3]];
        let BatchNorm { mean, variance, .. } =
            BatchNorm::of(values(&input), &ones, &ones, Activation::Identity);
        FlexTensor::from_data(TensorData::new([mean, variance].concat(), [2, ones.len()]))
    }

    fn attend(projected: FlexTensor, heads: usize) -> FlexTensor {
        let projected = projected.to_contiguous();
        let Images { values, shape: [sequences, _, tokens, thrice] } = images(&projected);
        let output = milscope_kernels::attend(values, [tokens, thrice / 3], heads);
        FlexTensor::from_data(TensorData::new(output, [sequences, 1, tokens, thrice / 3]))
    }
}

fn on_cpu(
    [input, weight, bias]: [&FlexTensor; 3],
    shortcut: Option<&[f32]>,
    window: Window,
    activation: Activation,
) -> FlexTensor {
    let [input, weight, bias] = [input, weight, bias].map(FlexTensor::to_contiguous);
    let (weight, bias) = (values(&weight), values(&bias));
    let layer = Convolution { input: images(&input), window, weight, bias, shortcut, activation };
    FlexTensor::from_data(TensorData::new(layer.compute(), layer.shape()))
}

pub(super) fn normalise_on_cpu(
    input: &FlexTensor,
    [gain, bias]: [&FlexTensor; 2],
    activation: Activation,
) -> (BatchNorm, FlexTensor) {
    let norm = BatchNorm::of(values(input), values(gain), values(bias), activation);
    let output = TensorData::new(norm.apply(values(input)), images(input).shape);
    (norm, FlexTensor::from_data(output))
}

pub(super) fn images(tensor: &FlexTensor) -> Images<'_> {
    Images { values: values(tensor), shape: tensor.layout().shape().dims() }
}
