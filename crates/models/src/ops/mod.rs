//! The operations that models are made of, as an extension of burn.
//!
//! A GPU composes them from burn's own operations. The CPU has [kernels](milscope_kernels) for
//! them, forwards and backwards, so a model is written once and is still fast there.

mod cpu;
#[cfg(feature = "train")]
mod cpu_backward;
mod images;
#[cfg(feature = "train")]
mod images_backward;

#[cfg(all(feature = "gpu", feature = "train"))]
use burn::backend::Autodiff;
#[cfg(feature = "gpu")]
use burn::backend::Cube;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, backend_extension};
use burn::tensor::Tensor;
use milscope_kernels::Activation;

pub(crate) use self::images::{
    attend, batch_norm, convolve, enlarge, max_pool, mean_pool, moments,
};

/// `[rows, inner]` times `[inner, columns]`.
pub fn product(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::product(left.into_dispatch(), right.into_dispatch()))
}

/// `activation(input · weight + bias)`.
pub(crate) fn dense(
    input: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<1>,
    activation: Activation,
) -> Tensor<2> {
    let [input, weight] = [input, weight].map(Tensor::into_dispatch);
    Tensor::from_dispatch(Dispatch::dense(input, weight, bias.into_dispatch(), activation))
}

#[backend_extension(Flex, Cube: cfg(feature = "gpu"), Autodiff: cfg(feature = "train"))]
trait Products: Backend {
    fn product(left: FloatTensor<Self>, right: FloatTensor<Self>) -> FloatTensor<Self> {
        Self::float_matmul(left, right)
    }

    fn dense(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self> {
        activate::<Self>(Self::linear(input, weight, Some(bias)), activation)
    }
}

fn activate<B: Backend>(output: FloatTensor<B>, activation: Activation) -> FloatTensor<B> {
    match activation {
        Activation::Identity => output,
        Activation::Relu => B::relu(output),
        Activation::LeakyRelu => B::leaky_relu(output, activation.leak().into()),
        Activation::Gelu => B::gelu(output),
        Activation::Tanh => B::float_tanh(output),
        Activation::Sigmoid => B::sigmoid(output),
    }
}

#[cfg(feature = "gpu")]
impl Products for Cube {}

#[cfg(all(feature = "gpu", feature = "train"))]
impl<C: burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy> Products
    for Autodiff<Cube, C>
{
}
