//! The gradients of the products on the CPU.
//!
//! ```text
//! Y = activation(X W + b)      D = ∂Y ⊙ activation′      ∂X = D Wᵀ      ∂W = Xᵀ D      ∂b = 1ᵀ D
//! ```

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::ops::ActivationOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex};
use milscope_kernels::{Activation, Matrix};

use super::Products;
use super::cpu::{matrix, multiply, values};

impl<C: CheckpointStrategy> Products for Autodiff<Flex, C> {
    fn product(left: FloatTensor<Self>, right: FloatTensor<Self>) -> FloatTensor<Self> {
        let output = Flex::product(left.primitive().clone(), right.primitive().clone());
        Layer(Activation::Identity).record::<C, 2>(&[left, right], output)
    }

    fn dense(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self> {
        // Its slope needs its input, which a fused layer does not keep.
        if activation == Activation::Gelu {
            return Self::gelu(Self::dense(input, weight, bias, Activation::Identity));
        }
        let operands = [input, weight, bias];
        let [input, weight, bias] = operands.each_ref().map(|tensor| tensor.primitive().clone());
        Layer(activation).record::<C, 3>(&operands, Flex::dense(input, weight, bias, activation))
    }
}

/// A node of the graph whose operands are `X`, `W` and perhaps `b`.
#[derive(Debug)]
struct Layer(Activation);

impl Layer {
    fn record<C: CheckpointStrategy, const OPERANDS: usize>(
        self,
        operands: &[FloatTensor<Autodiff<Flex, C>>; OPERANDS],
        output: FlexTensor,
    ) -> FloatTensor<Autodiff<Flex, C>> {
        let kept = [operands[0].primitive(), operands[1].primitive(), &output].map(Clone::clone);
        record::<C, _, OPERANDS>(self, operands, kept, output)
    }
}

/// Adds an `operation` to the graph, which keeps a `state` for it if any operand needs a gradient.
pub(super) fn record<C: CheckpointStrategy, B: Backward<Flex, OPERANDS>, const OPERANDS: usize>(
    operation: B,
    operands: &[FloatTensor<Autodiff<Flex, C>>; OPERANDS],
    state: B::State,
    output: FlexTensor,
) -> FloatTensor<Autodiff<Flex, C>> {
    let nodes = operands.each_ref().map(FloatTensor::<Autodiff<Flex, C>>::node);
    match operation.prepare::<C>(nodes).compute_bound().stateful() {
        OpsKind::Tracked(node) => node.finish(state, output),
        OpsKind::UnTracked(node) => node.finish(output),
    }
}

/// The gradient of what went into an activation, given that of its `output`.
pub(super) fn before(activation: Activation, output: &FlexTensor, delta: FlexTensor) -> FlexTensor {
    if activation == Activation::Identity {
        return delta;
    }
    // A copy only if it is a view, or shared.
    let mut delta = FlexTensor::from_data(delta.into_data());
    activation.backward(values(output), delta.storage_mut());
    delta
}

impl<const OPERANDS: usize> Backward<Flex, OPERANDS> for Layer {
    /// `X`, `W` and `Y`.
    type State = [FlexTensor; 3];

    fn backward(
        self,
        ops: Ops<Self::State, OPERANDS>,
        gradients: &mut Gradients,
        _: &mut Checkpointer,
    ) {
        let [input, weight, output] = &ops.state;
        let delta = before(self.0, output, gradients.consume::<Flex>(&ops.node));
        let delta = matrix(&delta);
        let [rows, columns] = delta.shape;
        let ones = Matrix { values: &[1.0], shape: [1, rows], strides: [0, 0] };
        let times = |left, right| multiply(left, right, None, Activation::Identity);
        // An operand that needs no gradient, as the features do not, has no node.
        for (operand, node) in ops.parents.into_iter().enumerate() {
            let Some(node) = node else { continue };
            let gradient = match operand {
                0 => times(delta, matrix(weight).transposed()),
                1 => times(matrix(input).transposed(), delta),
                _ => times(ones, delta).reshape([columns].into()),
            };
            gradients.register::<Flex>(node.id, gradient);
        }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::activation::{gelu, leaky_relu, relu, sigmoid, tanh};
    use burn::tensor::{Device, Tensor, TensorData};
    use proptest::prelude::*;

    use super::Activation::{Gelu, Identity, LeakyRelu, Relu, Sigmoid, Tanh};
    use crate::ops::{dense, product};

    proptest! {
        #[test]
        fn values_and_gradients_are_those_of_burns_own_operations(
            (rows, inputs, outputs) in (1_usize..120, 1_usize..9, 1_usize..9),
            activation in prop::sample::select(&[Identity, Relu, LeakyRelu, Gelu, Tanh, Sigmoid]),
            seed: u64,
        ) {
            let [own, burns] = [true, false].map(|is_own| {
                let (device, mut random) = (Device::flex().autodiff(), fastrand::Rng::with_seed(seed));
                let leaves = [[rows, inputs], [inputs, outputs], [1, outputs], [rows, 2]].map(|shape| {
                    // Eighths, so that sums are exact and no rounding moves one across a ReLU's kink.
                    let values = (0..shape[0] * shape[1]).map(|_| f32::from(random.i8(-8..8)) / 8.0);
                    Tensor::<2>::from_data(TensorData::new(values.collect(), shape), &device).require_grad()
                });
                let [x, w, b, shares] = leaves.clone();
                let b = b + 1.0 / 128.0;
                let pooled = if is_own {
                    product(shares.transpose(), dense(x, w, b.reshape([-1]), activation))
                } else {
                    let sums = x.matmul(w) + b;
                    shares.transpose().matmul(match activation {
                        Identity => sums,
                        Relu => relu(sums),
                        LeakyRelu => leaky_relu(sums, 0.2),
                        Gelu => gelu(sums),
                        Tanh => tanh(sums),
                        Sigmoid => sigmoid(sums),
                    })
                };
                let gradients = pooled.clone().sum().backward();
                let all = leaves.iter().filter_map(|leaf| leaf.grad(&gradients)).chain([pooled.without_autodiff()]);
                Tensor::<1>::cat(all.map(|tensor| tensor.reshape([-1])).collect(), 0)
            });
            prop_assert!((own - burns).abs().max().into_scalar::<f32>() < 1e-4);
        }
    }
}
