//! Convolution, pooling and attention against their definitions, summed in `f64`.

use milscope_kernels::{Activation, Convolution, Images, Window, attend};
use proptest::prelude::*;

fn numbers(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// The index of each tap of a window and of the pixel under it, for each place in turn.
fn taps(shape: [usize; 4], window: Window) -> Vec<Vec<(usize, usize)>> {
    let ([pictures, height, width, _], Window { size, stride, padding }) = (shape, window);
    let starts = |length| (0..=length + 2 * padding - size).step_by(stride);
    let mut all = Vec::new();
    for picture in 0..pictures {
        for (top, left) in starts(height).flat_map(|top| starts(width).map(move |left| (top, left)))
        {
            let tap = |tap: usize| {
                let y = (top + tap / size).checked_sub(padding).filter(|&y| y < height)?;
                let x = (left + tap % size).checked_sub(padding).filter(|&x| x < width)?;
                Some((tap, (picture * height + y) * width + x))
            };
            all.push((0..size * size).filter_map(tap).collect());
        }
    }
    all
}

fn windows() -> impl Strategy<Value = Window> {
    let all = [(1, 1, 0), (1, 2, 0), (3, 1, 1), (3, 2, 1), (7, 2, 3), (4, 4, 0)];
    prop::sample::select(
        all.map(|(size, stride, padding)| Window { size, stride, padding }).to_vec(),
    )
}

fn check_convolution(shape: [usize; 4], outputs: usize, window: Window, seed: u64) {
    let (mut random, inputs, taps) =
        (fastrand::Rng::with_seed(seed), shape[3], taps(shape, window));
    let counts = [
        shape.iter().product(),
        window.size.pow(2) * inputs * outputs,
        outputs,
        taps.len() * outputs,
    ];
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
        let window = Window { size: 3, stride: 1, padding: 1 };
        check_convolution([pictures, rows, columns, 16 * inputs], 16 * outputs, window, seed);
    }

    #[test]
    fn pooling_passes_over_the_padding(shape in [1_usize..3, 4..14, 4..14, 1..20], window in windows(), seed: u64) {
        let values = numbers(&mut fastrand::Rng::with_seed(seed), shape.iter().product());
        let mut expected = Vec::new();
        for taps in taps(shape, window) {
            let of = |channel| taps.iter().map(|(_, pixel)| values[pixel * shape[3] + channel]).reduce(f32::max);
            expected.extend((0..shape[3]).filter_map(of));
        }
        prop_assert_eq!(Images { values: &values, shape }.max_pool(window), expected);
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
