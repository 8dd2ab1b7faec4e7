//! A transformer's self-attention.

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
            let [queries, keys, values] = [first, width + first, 2 * width + first]
                .map(|start| Matrix::new(sequence, 3 * width).part(0..tokens, start..start + size));
            let mut weights = dense(queries, keys.transposed(), None, Activation::Identity);
            let totals = exponentiate(&mut weights, tokens, (size as f32).sqrt().recip());
            let mixed = dense(Matrix::new(&weights, tokens), values, None, Activation::Identity);
            for ((target, mixed), total) in
                output.chunks_mut(width).zip(mixed.chunks(size)).zip(totals)
            {
                target[first..]
                    .iter_mut()
                    .zip(mixed)
                    .for_each(|(target, sum)| *target = sum / total);
            }
        }
    });
    output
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
