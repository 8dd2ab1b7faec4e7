//! Convolution, pooling and attention against their definitions, summed in `f64`.

use milscope_kernels::{
    Activation, Backward, Convolution, Images, Window, attend, attend_backward,
};
use proptest::prelude::*;

fn numbers(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// The index of each tap of a window and of the pixel under it, for each place in turn.
fn taps(shape: [usize; 4], window: Window) -> Vec<Vec<(usize, usize)>> {
    let ([pictures, height, width, _], Window { size, stride, padding }) = (shape, window);
    let starts =
        |axis: usize, length| (0..=length + 2 * padding[axis] - size[axis]).step_by(stride);
    let mut all = Vec::new();
    for picture in 0..pictures {
        for (top, left) in
            starts(0, height).flat_map(|top| starts(1, width).map(move |left| (top, left)))
        {
            let tap = |tap: usize| {
                let y = (top + tap / size[1]).checked_sub(padding[0]).filter(|&y| y < height)?;
                let x = (left + tap % size[1]).checked_sub(padding[1]).filter(|&x| x < width)?;
                Some((tap, (picture * height + y) * width + x))
            };
            all.push((0..window.taps()).filter_map(tap).collect());
        }
    }
    all
}

fn windows() -> impl Strategy<Value = Window> {
    let all = [(1, 1, 0), (1, 2, 0), (3, 1, 1), (3, 2, 1), (7, 2, 3), (4, 2, 1), (4, 4, 0)];
    let oblong =
        [[1, 7], [3, 1]].map(|size| Window { size, stride: 1, padding: size.map(|side| side / 2) });
    let square = all.map(|(size, stride, padding)| Window::square(size, stride, padding));
    prop::sample::select([&square[..], &oblong].concat())
}

fn check_convolution(shape: [usize; 4], outputs: usize, window: Window, seed: u64) {
    let (mut random, inputs, taps) =
        (fastrand::Rng::with_seed(seed), shape[3], taps(shape, window));
    let counts =
        [shape.iter().product(), window.taps() * inputs * outputs, outputs, taps.len() * outputs];
    let [values, weight, bias, shortcut] = counts.map(|count| numbers(&mut random, count));
    let shortcut = random.bool().then_some(&shortcut[..]);
    let input = Images { values: &values, shape };
    let actual = Convolution {
        input,
        window,
        weight: &weight,
        bias: &bias,
        shortcut,
        activation: Activation::Relu,
    }
    .compute();

    assert_eq!(actual.len(), taps.len() * outputs);
    for (index, actual) in actual.into_iter().enumerate().step_by(7) {
        let mut sum = f64::from(bias[index % outputs] + shortcut.map_or(0.0, |all| all[index]));
        for &(tap, pixel) in &taps[index / outputs] {
            for channel in 0..inputs {
                let weight = weight[(tap * inputs + channel) * outputs + index % outputs];
                sum += f64::from(values[pixel * inputs + channel]) * f64::from(weight);
            }
        }
        assert!((f64::from(actual) - sum.max(0.0)).abs() < 3e-4, "{index}: {actual}, not {sum}");
    }
}

fn check_gradients(shape: [usize; 4], outputs: usize, window: Window, seed: u64) {
    let (mut random, inputs, taps) =
        (fastrand::Rng::with_seed(seed), shape[3], taps(shape, window));
    let counts = [shape.iter().product(), window.taps() * inputs * outputs, taps.len() * outputs];
    let [values, weight, delta] = counts.map(|count| numbers(&mut random, count));
    let mut expected = [values.len(), weight.len(), outputs].map(|count| vec![0.0; count]);
    for (index, delta) in delta.iter().map(|&delta| f64::from(delta)).enumerate() {
        expected[2][index % outputs] += delta;
        for &(tap, pixel) in &taps[index / outputs] {
            for channel in 0..inputs {
                let [x, w] = [
                    pixel * inputs + channel,
                    (tap * inputs + channel) * outputs + index % outputs,
                ];
                expected[0][x] += delta * f64::from(weight[w]);
                expected[1][w] += delta * f64::from(values[x]);
            }
        }
    }
    let delta = Images { values: &delta, shape: window.over(shape, outputs) };
    let layer =
        Backward { input: Images { values: &values, shape }, window, weight: &weight, delta };
    for (actual, expected) in
        [layer.of_input(), layer.of_weight(), layer.of_bias()].iter().zip(expected)
    {
        assert_eq!(actual.len(), expected.len());
        assert!(actual.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-3));
    }
}

#[test]
fn winograds_method_gives_the_same_gradients() {
    check_gradients([9, 13, 10, 16], 32, Window::AROUND, 1);
    check_gradients([17, 6, 6, 32], 16, Window::AROUND, 2);
}

#[test]
fn a_layer_with_few_outputs_is_no_different() {
    for window in [Window::square(7, 1, 3), Window::square(4, 1, 1)] {
        check_convolution([2, 40, 31, 9], 3, window, 2);
        check_convolution([2, 40, 31, 9], 3, window, 3);
        check_gradients([2, 9, 11, 9], 3, window, 1);
    }
}

#[test]
fn winograds_method_takes_a_large_picture_in_bands() {
    check_convolution([2, 70, 81, 16], 16, Window::AROUND, 1);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn a_convolution_is_the_sum_over_its_window(
        shape in [1_usize..3, 4..14, 4..14, 1..40],
        outputs in 1_usize..70,
        window in windows(),
        seed: u64,
    ) {
        check_convolution(shape, outputs, window, seed);
    }

    #[test]
    fn so_is_one_that_is_large_enough_for_winograds_method(
        [pictures, rows, columns] in [4_usize..10, 13..22, 13..22],
        [inputs, outputs] in [1_usize..3, 1..3],
        seed: u64,
    ) {
        check_convolution([pictures, rows, columns, 16 * inputs], 16 * outputs, Window::AROUND, seed);
    }

    #[test]
    fn each_product_adds_to_the_gradients_of_both_its_factors(
        shape in [1_usize..3, 4..40, 4..40, 1..6],
        outputs in 1_usize..7,
        window in windows(),
        seed: u64,
    ) {
        check_gradients(shape, outputs, window, seed);
    }

    #[test]
    fn pooling_passes_over_the_padding(shape in [1_usize..3, 4..14, 4..14, 1..20], window in windows(), seed: u64) {
        let values = numbers(&mut fastrand::Rng::with_seed(seed), shape.iter().product());
        // Few different values, so that there are ties.
        let values = Vec::from_iter(values.into_iter().map(|value| (4.0 * value).round()));
        let (mut maxima, mut means, mut gradient) = (Vec::new(), Vec::new(), vec![0.0; values.len()]);
        for (taps, channel) in taps(shape, window).iter().flat_map(|taps| (0..shape[3]).map(move |channel| (taps, channel))) {
            let covered = || taps.iter().map(|(_, pixel)| pixel * shape[3] + channel);
            let first = covered().reduce(|best, next| if values[next] > values[best] { next } else { best }).unwrap();
            gradient[first] += maxima.len() as f32;
            maxima.push(values[first]);
            means.push(covered().map(|index| values[index]).sum::<f32>() / window.taps() as f32);
        }
        let (images, delta) = (Images { values: &values, shape }, Vec::from_iter((0..maxima.len()).map(|index| index as f32)));
        prop_assert_eq!(images.max_pool_backward(window, &maxima, &delta), gradient);
        prop_assert_eq!(images.max_pool(window), maxima);
        prop_assert!(images.mean_pool(window).iter().zip(means).all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn attentions_gradient_is_its_slope_in_any_direction(
        [sequences, tokens, heads, size] in [1_usize..3, 1..40, 1..4, 1..20],
        seed: u64,
    ) {
        const STEP: f32 = 0.01;
        let (shape, mut random) = ([tokens, heads * size], fastrand::Rng::with_seed(seed));
        let [all, direction, delta] = [3, 3, 1].map(|parts| numbers(&mut random, parts * sequences * tokens * shape[1]));
        let along = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
        let [ahead, behind] = [STEP, -STEP].map(|step| {
            let moved = Vec::from_iter(all.iter().zip(&direction).map(|(own, way)| own + step * way));
            along(&attend(&moved, shape, heads), &delta)
        });
        let slope = along(&attend_backward(&all, &delta, shape, heads), &direction);
        prop_assert!((slope - (ahead - behind) / f64::from(2.0 * STEP)).abs() < 2e-3);
    }

    #[test]
    fn attention_is_a_softmax_weighted_mean(
        [sequences, tokens, heads, size] in [1_usize..3, 1..40, 1..4, 1..20],
        spread in 1_f32..12.0,
        seed: u64,
    ) {
        let width = heads * size;
        let all = numbers(&mut fastrand::Rng::with_seed(seed), sequences * tokens * 3 * width);
        let all = Vec::from_iter(all.into_iter().map(|value| value * spread));
        for (index, actual) in attend(&all, [tokens, width], heads).into_iter().enumerate() {
            let (own, column) = (index / width, index % width);
            let at = |token: usize, part, column| f64::from(all[(3 * token + part) * width + column]);
            let head = column - column % size..column - column % size + size;
            let weight = |other| {
                let score: f64 = head.clone().map(|term| at(own, 0, term) * at(other, 1, term)).sum();
                (score / (size as f64).sqrt()).exp()
            };
            let others = own - own % tokens..own - own % tokens + tokens;
            let sum: f64 = others.clone().map(|other| weight(other) * at(other, 2, column)).sum();
            prop_assert!((f64::from(actual) - sum / others.map(weight).sum::<f64>()).abs() < 1e-3);
        }
    }
}
