//! A transformer's self-attention, and its gradient.

use std::iter::repeat_n;
use std::ops::Range;

use crate::activation::exp;
use crate::machine::{share, vectorised};
use crate::{Activation, Matrix, dense};

/// Running sums that a row is spread over, so that they vectorise.
const LANES: usize = 16;

/// `softmax(Q Kᵀ / √d) V` for each head, side by side: `[sequences, tokens, width]`.
///
/// Each token of `projected` has its queries, its keys and its values, each `width` long.
pub fn attend(projected: &[f32], [tokens, width]: [usize; 2], heads: usize) -> Vec<f32> {
    let (size, mut output) = (width / heads, vec![0.0; projected.len() / 3]);
    let sequences = projected.chunks(3 * tokens * width).zip(output.chunks_mut(tokens * width));
    share(projected.len() * tokens / LANES, sequences, |(sequence, output)| {
        for first in (0..width).step_by(size) {
            let head = Head::new(sequence, width, first..first + size);
            let mixed = product(Matrix::new(&head.weights, tokens), head.values);
            place(&mixed, head.totals.iter().copied(), output, first);
        }
    });
    output
}

/// The gradient of what [`attend`] was given, from the `delta` of what it gave. The weights are
/// computed again, so that they never leave the cache.
pub fn attend_backward(
    projected: &[f32],
    delta: &[f32],
    [tokens, width]: [usize; 2],
    heads: usize,
) -> Vec<f32> {
    let (size, length) = (width / heads, 3 * tokens * width);
    let mut gradient = vec![0.0; projected.len()];
    let sequences = projected.chunks(length).zip(delta.chunks(length / 3));
    let sequences = sequences.zip(gradient.chunks_mut(length));
    share(projected.len() * tokens / LANES, sequences, |((sequence, delta), gradient)| {
        for first in (0..width).step_by(size) {
            let Head { queries, keys, values, mut weights, totals } =
                Head::new(sequence, width, first..first + size);
            let delta = Matrix::new(delta, width).part(0..tokens, first..first + size);
            let mut slopes = product(delta, values.transposed());
            through_softmax(&mut weights, &totals, &mut slopes);

            let [weights, slopes] = [&weights, &slopes].map(|own| Matrix::new(own, tokens));
            let root = (size as f32).sqrt();
            let parts = [
                (product(slopes, keys), root),
                (product(slopes.transposed(), queries), root),
                (product(weights.transposed(), delta), 1.0),
            ];
            for (index, (part, divisor)) in parts.into_iter().enumerate() {
                place(&part, repeat_n(divisor, tokens), gradient, index * width + first);
            }
        }
    });
    gradient
}

/// One head's view of one sequence.
struct Head<'a> {
    queries: Matrix<'a>,
    keys: Matrix<'a>,
    values: Matrix<'a>,
    /// `[tokens, tokens]`: the softmax, were each row divided by its total.
    weights: Vec<f32>,
    totals: Vec<f32>,
}

impl<'a> Head<'a> {
    fn new(sequence: &'a [f32], width: usize, columns: Range<usize>) -> Self {
        let all = Matrix::new(sequence, 3 * width);
        let tokens = all.shape[0];
        let [queries, keys, values] = [0, width, 2 * width]
            .map(|start| all.part(0..tokens, start + columns.start..start + columns.end));
        let mut weights = product(queries, keys.transposed());
        let totals = exponentiate(&mut weights, tokens, (columns.len() as f32).sqrt().recip());
        Self { queries, keys, values, weights, totals }
    }
}

fn product(left: Matrix, right: Matrix) -> Vec<f32> {
    dense(left, right, None, Activation::Identity)
}

/// Writes some `rows`, each over its divisor, into a wider `table` from its column `first` on.
fn place(
    rows: &[f32],
    divisors: impl ExactSizeIterator<Item = f32>,
    table: &mut [f32],
    first: usize,
) {
    let [size, width] = [rows.len(), table.len()].map(|length| length / divisors.len());
    for ((target, row), divisor) in table.chunks_mut(width).zip(rows.chunks(size)).zip(divisors) {
        target[first..].iter_mut().zip(row).for_each(|(target, value)| *target = value / divisor);
    }
}

/// Completes the softmax in `weights`, and turns its `slopes` into those of its scores.
fn through_softmax(weights: &mut [f32], totals: &[f32], slopes: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let rows = weights.chunks_mut(totals.len()).zip(slopes.chunks_mut(totals.len()));
            for ((weights, slopes), total) in rows.zip(totals) {
                let share = total.recip();
                for (weight, slope) in weights.iter_mut().zip(&mut *slopes) {
                    *weight *= share;
                    *slope *= *weight;
                }
                let mean = fold(slopes, 0.0, |sum, slope| sum + slope);
                slopes.iter_mut().zip(weights).for_each(|(slope, weight)| *slope -= mean * *weight);
            }
        },
    );
}

/// Turns each row into its softmax at some `scale`, but for a divisor, and gives those.
fn exponentiate(scores: &mut [f32], columns: usize, scale: f32) -> Vec<f32> {
    vectorised(
        #[inline(always)]
        || {
            let mut totals = Vec::new();
            for row in scores.chunks_mut(columns) {
                let max = fold(row, f32::MIN, |max, score| if score > max { score } else { max });
                for score in &mut *row {
                    // Anything smaller adds nothing, and its products would be slow subnormal ones.
                    let exponent = (*score - max) * scale;
                    *score = exp(if exponent < -40.0 { -40.0 } else { exponent });
                }
                totals.push(fold(row, 0.0, |sum, weight| sum + weight));
            }
            totals
        },
    )
}

#[inline(always)]
fn fold(values: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let ((chunks, rest), mut lanes) = (values.as_chunks::<LANES>(), [start; LANES]);
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, value);
        }
    }
    lanes.iter().chain(rest).copied().fold(start, join)
}
