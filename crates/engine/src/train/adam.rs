//! One step of Adam on one parameter: a kernel on the CPU, and burn's operations on a GPU.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::{Device, Tensor};
use milscope_kernels::{AdamStep, Factors, Parameter};

/// Gives the parameter after a step down its `gradient`. The CPU changes it in place, unless one of
/// its tensors is shared.
pub(super) fn take(
    step: AdamStep,
    parameter: Parameter<Tensor<1>>,
    gradient: Tensor<1>,
) -> Parameter<Tensor<1>> {
    if gradient.device() != Device::flex() {
        return in_tensors(step, parameter, gradient);
    }
    let own = |tensor: Tensor<1>| {
        tensor.try_into_primitive::<Flex>().expect("it is on the CPU, outside any graph")
    };
    let (mut parameter, gradient) = (parameter.map(own), own(gradient).to_contiguous());
    step.take(
        parameter.as_mut().map(FlexTensor::storage_mut),
        gradient.as_slice().expect("it is contiguous f32"),
    );
    parameter.map(Tensor::from_primitive::<Flex>)
}

fn in_tensors(
    step: AdamStep,
    parameter: Parameter<Tensor<1>>,
    gradient: Tensor<1>,
) -> Parameter<Tensor<1>> {
    let AdamStep { factors: Factors { rates: [fast, slow], size, epsilon }, decay, average_rate } =
        step;
    let Parameter { value, first_moment, second_moment, average } = parameter;
    let gradient = gradient + value.clone() * decay;
    let first_moment = first_moment * (1.0 - fast) + gradient.clone() * fast;
    let second_moment = second_moment * (1.0 - slow) + gradient.square() * slow;
    let value = value - first_moment.clone() * size / (second_moment.clone().sqrt() + epsilon);
    let average =
        average.map(|average| average * (1.0 - average_rate) + value.clone() * average_rate);
    Parameter { value, first_moment, second_moment, average }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_kernel_steps_as_a_gpu_does(seed: u64, length in 1_usize..100, number in 1_usize..500) {
            let mut random = fastrand::Rng::with_seed(seed);
            let [value, first_moment, second_moment, average, gradient] = [-0.5, -0.5, 0.01, -0.5, -0.5].map(|least| {
                Tensor::<1>::from_data(&*Vec::from_iter((0..length).map(|_| least + random.f32())), &Device::flex())
            });
            let parameter = Parameter { value, first_moment, second_moment, average: Some(average) };
            let step = AdamStep { factors: Factors::adam(0.1, 0.5, number), decay: 0.3, average_rate: 0.2 };
            let expected = in_tensors(step, parameter.clone(), gradient.clone());
            let lists = |Parameter { value, first_moment, second_moment, average }| {
                [value, first_moment, second_moment].into_iter().chain(average)
            };
            for (actual, expected) in lists(take(step, parameter, gradient)).zip(lists(expected)) {
                prop_assert!((actual - expected).abs().max().into_scalar::<f32>() < 1e-4);
            }
        }
    }
}
