//! The gradients of convolution, pooling, normalisation and attention on the CPU.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::ops::ActivationOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex, TensorMetadata};
use burn::tensor::{Shape, TensorData};
use milscope_kernels::{Activation, BatchNorm, Window, attend_backward};

use super::cpu::values;
use super::cpu_backward::{before, record};
use super::images::{Pictorial, images, normalise_on_cpu};

impl<C: CheckpointStrategy> Pictorial for Autodiff<Flex, C> {
    fn convolve(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        window: Window,
        activation: Activation,
    ) -> FloatTensor<Self> {
        // Its slope needs its input, which a fused layer does not keep.
        if activation == Activation::Gelu {
            return Self::gelu(Self::convolve(input, weight, bias, window, Activation::Identity));
        }
        let operands = [input, weight, bias];
        let [input, weight, bias] = operands.each_ref().map(|own| own.primitive().to_contiguous());
        let output = Flex::convolve(input.clone(), weight.clone(), bias, window, activation);
        record::<C, _, 3>(
            Convolved(window, activation),
            &operands,
            [input, weight, output.clone()],
            output,
        )
    }

    fn enlarge(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        window: Window,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let operands = [input, weight, bias];
        let [input, weight, bias] = operands.each_ref().map(|own| own.primitive().to_contiguous());
        let output = Flex::enlarge(input.clone(), weight.clone(), bias, window, activation);
        record::<C, _, 3>(
            Enlarged(window, activation),
            &operands,
            [input, weight, output.clone()],
            output,
        )
    }

    fn largest(input: FloatTensor<Self>, window: Window) -> FloatTensor<Self> {
        let values = input.primitive().to_contiguous();
        let output = Flex::largest(values.clone(), window);
        record::<C, _, 1>(Pooled(window), &[input], [values, output.clone()], output)
    }

    fn normalise(
        input: FloatTensor<Self>,
        gain: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let operands = [input, gain, bias];
        let [input, gain, bias] = operands.each_ref().map(|own| own.primitive().to_contiguous());
        let (norm, output) = normalise_on_cpu(&input, [&gain, &bias], activation);
        record::<C, _, 3>(Normalised, &operands, (input, norm), output)
    }

    fn attend(projected: FloatTensor<Self>, heads: usize) -> FloatTensor<Self> {
        let values = projected.primitive().to_contiguous();
        let output = Flex::attend(values.clone(), heads);
        record::<C, _, 1>(Attended { heads }, &[projected], values, output)
    }
}

#[derive(Debug)]
struct Convolved(Window, Activation);

impl Backward<Flex, 3> for Convolved {
    /// The input, the weight and the output.
    type State = [FlexTensor; 3];

    fn backward(self, ops: Ops<Self::State, 3>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (Self(window, activation), [input, weight, output]) = (self, &ops.state);
        let delta =
            before(activation, output, gradients.consume::<Flex>(&ops.node)).to_contiguous();
        let (delta, outputs) = (images(&delta), images(output).shape[3]);
        let layer = milscope_kernels::Backward {
            input: images(input),
            window,
            weight: values(weight),
            delta,
        };
        // An operand that needs no gradient, as the pixels do not, has no node.
        for (operand, node) in ops.parents.into_iter().enumerate() {
            let Some(node) = node else { continue };
            let gradient = match operand {
                0 => tensor(layer.of_input(), input.shape()),
                1 => tensor(layer.of_weight(), weight.shape()),
                _ => tensor(layer.of_bias(), [outputs].into()),
            };
            gradients.register::<Flex>(node.id, gradient);
        }
    }
}

/// Its gradients are those of the convolution that it is the transpose of, with the two sides swapped.
#[derive(Debug)]
struct Enlarged(Window, Activation);

impl Backward<Flex, 3> for Enlarged {
    /// The input, the weight and the output.
    type State = [FlexTensor; 3];

    fn backward(self, ops: Ops<Self::State, 3>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (Self(window, activation), [input, weight, output]) = (self, &ops.state);
        let delta =
            before(activation, output, gradients.consume::<Flex>(&ops.node)).to_contiguous();
        let layer = milscope_kernels::Backward {
            input: images(&delta),
            window,
            weight: values(weight),
            delta: images(input),
        };
        let [inputs, outputs] = [layer.delta, layer.input].map(|side| side.shape[3]);
        for (operand, node) in ops.parents.into_iter().enumerate() {
            let Some(node) = node else { continue };
            let gradient = match operand {
                0 => {
                    let none = tensor(vec![0.0; inputs], [inputs].into());
                    Flex::convolve(
                        delta.clone(),
                        weight.clone(),
                        none,
                        window,
                        Activation::Identity,
                    )
                }
                1 => tensor(layer.of_weight(), weight.shape()),
                _ => tensor(
                    milscope_kernels::Backward { delta: layer.input, ..layer }.of_bias(),
                    [outputs].into(),
                ),
            };
            gradients.register::<Flex>(node.id, gradient);
        }
    }
}

#[derive(Debug)]
struct Pooled(Window);

impl Backward<Flex, 1> for Pooled {
    /// The input and the output.
    type State = [FlexTensor; 2];

    fn backward(self, ops: Ops<Self::State, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let ([input, output], delta) =
            (&ops.state, gradients.consume::<Flex>(&ops.node).to_contiguous());
        if let [Some(node)] = ops.parents {
            let gradient = images(input).max_pool_backward(self.0, values(output), values(&delta));
            gradients.register::<Flex>(node.id, tensor(gradient, input.shape()));
        }
    }
}

#[derive(Debug)]
struct Normalised;

impl Backward<Flex, 3> for Normalised {
    /// With the input.
    type State = (FlexTensor, BatchNorm);

    fn backward(self, ops: Ops<Self::State, 3>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let ((input, norm), delta) =
            (&ops.state, gradients.consume::<Flex>(&ops.node).to_contiguous());
        let shapes = [input.shape(), [norm.mean.len()].into(), [norm.mean.len()].into()];
        let each = norm.backward(values(input), values(&delta)).into_iter().zip(shapes);
        for (node, (gradient, shape)) in ops.parents.into_iter().zip(each) {
            if let Some(node) = node {
                gradients.register::<Flex>(node.id, tensor(gradient, shape));
            }
        }
    }
}

#[derive(Debug)]
struct Attended {
    heads: usize,
}

impl Backward<Flex, 1> for Attended {
    /// The queries, the keys and the values.
    type State = FlexTensor;

    fn backward(self, ops: Ops<Self::State, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (projected, delta) = (&ops.state, gradients.consume::<Flex>(&ops.node).to_contiguous());
        if let [Some(node)] = ops.parents {
            let [_, _, tokens, width] = images(&delta).shape;
            let gradient =
                attend_backward(values(projected), values(&delta), [tokens, width], self.heads);
            gradients.register::<Flex>(node.id, tensor(gradient, projected.shape()));
        }
    }
}

fn tensor(values: Vec<f32>, shape: Shape) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}
