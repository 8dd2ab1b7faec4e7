//! One step of Adam on one parameter: a kernel on the CPU, and burn's optimiser on a GPU.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, AdamState, AdaptiveMomentumState, Optimizer};
use burn::tensor::{Device, Tensor};
use milscope_kernels::{AdamStep, Parameter};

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
    let AdamStep { number, learning_rate, decay, average_rate } = step;
    let Parameter { value, first_moment, second_moment, average } = parameter;
    let [beta_1, beta_2] = AdamStep::BETAS.map(|beta| beta as f32);
    let adam = (AdamConfig::new().with_beta_1(beta_1).with_beta_2(beta_2))
        .with_epsilon(AdamStep::EPSILON as f32)
        .with_weight_decay(Some(WeightDecayConfig::new(decay as f32)))
        .build();
    let state = AdamState::new(AdaptiveMomentumState::new(number - 1, first_moment, second_moment));
    let (value, state) = adam.step(learning_rate, value, gradient, Some(state));
    let AdamState { momentum } = state.expect("Adam always has a state");
    Parameter {
        average: average
            .map(|average| average * (1.0 - average_rate) + value.clone() * average_rate),
        first_moment: momentum.moment_1,
        second_moment: momentum.moment_2,
        value,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_kernel_steps_as_burns_optimiser_does(seed: u64, length in 1_usize..100, number in 1_usize..500) {
            let mut random = fastrand::Rng::with_seed(seed);
            let [value, first_moment, second_moment, average, gradient] = [-0.5, -0.5, 0.01, -0.5, -0.5].map(|least| {
                Tensor::<1>::from_data(&*Vec::from_iter((0..length).map(|_| least + random.f32())), &Device::flex())
            });
            let parameter = Parameter { value, first_moment, second_moment, average: Some(average) };
            let step = AdamStep { number, learning_rate: 0.1, decay: 0.3, average_rate: 0.2 };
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
