//! The layer and its activations against their definitions in f64.

use milscope_kernels::{Activation, Matrix, dense};
use proptest::prelude::*;

const ACTIVATIONS: [Activation; 6] = [
    Activation::Identity,
    Activation::Relu,
    Activation::LeakyRelu,
    Activation::Gelu,
    Activation::Tanh,
    Activation::Sigmoid,
];

fn defined(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Identity => x,
        Activation::Relu => x.max(0.0),
        Activation::LeakyRelu => x.max(x / 5.0),
        Activation::Gelu => x * libm::erfc(-x / 2_f64.sqrt()) / 2.0,
        Activation::Tanh => x.tanh(),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
    }
}

fn applied(activation: Activation, values: &[f32]) -> Vec<f32> {
    dense(Matrix::new(values, 1), Matrix::new(&[1.0], 1), None, activation)
}

/// Random numbers, some share of them zero, and one of the ways in which a matrix can lie in them.
fn lay_out([rows, columns]: [usize; 2], random: &mut fastrand::Rng) -> (Vec<f32>, [usize; 2]) {
    let strides = [[columns, 1], [columns + 3, 1], [1, rows], [2, 2 * rows], [0, 1], [1, 0]];
    let (strides, zeros) = (strides[random.usize(..9).saturating_sub(3)], random.f32());
    let count = (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1;
    let value = |_| if random.f32() < zeros { 0.0 } else { random.f32() - 0.5 };
    ((0..count).map(value).collect(), strides)
}

fn at(matrix: Matrix, row: usize, column: usize) -> f64 {
    matrix.values[row * matrix.strides[0] + column * matrix.strides[1]].into()
}

/// Mostly small, and sometimes beyond a block, a span or a panel.
fn side(most: usize) -> impl Strategy<Value = usize> {
    prop_oneof![Just(1), 1_usize..20, 1..most]
}

proptest! {
    #[test]
    fn any_shapes_and_strides_give_the_definition(
        (rows, depth, columns) in (side(210), side(1100), side(150)),
        activation in prop::sample::select(&ACTIVATIONS),
        has_bias: bool,
        seed: u64,
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let shapes = [[rows, depth], [depth, columns]];
        let laid_out = shapes.map(|shape| lay_out(shape, &mut random));
        let [input, weight] = [0, 1].map(|index| {
            let (values, strides) = &laid_out[index];
            Matrix { values, shape: shapes[index], strides: *strides }
        });
        let bias = has_bias.then(|| Vec::from_iter((0..columns).map(|_| random.f32())));

        let output = dense(input, weight, bias.as_deref(), activation);
        prop_assert_eq!(output.len(), rows * columns);
        for (index, &actual) in output.iter().enumerate() {
            let (row, column) = (index / columns, index % columns);
            let terms = (0..depth).map(|term| at(input, row, term) * at(weight, term, column));
            let start = bias.as_ref().map_or(0.0, |bias| bias[column].into());
            let (sum, size) = terms.fold((start, 1.0), |(sum, size), t| (sum + t, size + t.abs()));
            let error = (f64::from(actual) - defined(activation, sum)).abs();
            prop_assert!(error < 2e-5 * size, "{error} at {row}, {column}");
        }
    }

    #[test]
    fn a_copy_has_each_element_in_its_place((rows, columns) in (side(40), side(40)), seed: u64) {
        let (values, strides) = lay_out([rows, columns], &mut fastrand::Rng::with_seed(seed));
        let matrix = Matrix { values: &values, shape: [rows, columns], strides };
        let expected = (0..rows * columns).map(|index| at(matrix, index / columns, index % columns));
        prop_assert!(matrix.to_vec().into_iter().map(f64::from).eq(expected));
    }
}

#[test]
fn activations_are_within_a_few_roundings_over_the_range_of_f32() {
    let magnitudes = (0..0x7f80_0000).step_by(20_011).map(f32::from_bits);
    let inputs = Vec::from_iter(magnitudes.flat_map(|x| [x, -x]));
    for activation in ACTIVATIONS {
        for (&x, actual) in inputs.iter().zip(applied(activation, &inputs)) {
            let expected = defined(activation, x.into());
            // GELU is `x` times a probability, whose error is absolute.
            let scale = if activation == Activation::Gelu { x.into() } else { expected };
            let error = (f64::from(actual) - expected).abs();
            assert!(error <= 5e-7 * scale.abs() + 1e-37, "{activation:?} of {x} is {actual}");
        }
    }
}

#[test]
fn no_activation_hides_an_overflow_that_gave_nan() {
    for activation in ACTIVATIONS {
        assert!(applied(activation, &[f32::NAN; 40]).iter().all(|value| value.is_nan()));
    }
}

#[test]
fn slopes_are_those_of_the_definitions() {
    let inputs = Vec::from_iter((0..100).map(|step| step as f32 / 10.0 - 4.95));
    for activation in ACTIVATIONS.into_iter().filter(|&other| other != Activation::Gelu) {
        let mut gradient = vec![3.0; inputs.len()];
        activation.backward(&applied(activation, &inputs), &mut gradient);
        for (&x, actual) in inputs.iter().zip(gradient) {
            let [below, above] = [-1e-5, 1e-5].map(|step| defined(activation, f64::from(x) + step));
            let error = (f64::from(actual) - 3.0 * (above - below) / 2e-5).abs();
            assert!(error < 2e-6, "{activation:?} at {x}");
        }
    }
}
