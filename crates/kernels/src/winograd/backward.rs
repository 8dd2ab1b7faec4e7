//! The gradient of the filters, by the same transforms transposed.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::transform::{OF_FILTERS, OF_SUMS, spread, transform, transposed};
use super::{Squares, plane};
use crate::gradient::sum_over;
use crate::machine::vectorised_for;
use crate::matrix::spans;
use crate::{Activation, Backward, Images, dense};

const OF_DELTA: [[f32; 4]; 6] = transposed(OF_SUMS);
const TO_FILTERS: [[f32; 6]; 3] = transposed(OF_FILTERS);

#[derive(Clone, Copy)]
pub(crate) struct WinogradBackward<'a> {
    squares: Squares<'a>,
    delta: Images<'a>,
}

impl<'a> WinogradBackward<'a> {
    pub fn if_faster(Backward { input, window, delta, .. }: Backward<'a>) -> Option<Self> {
        Some(Self { squares: Squares::if_faster(input, window, delta.shape[3])?, delta })
    }

    /// `[squares][36][outputs]`, from the gradients of each square's 4 x 4 pixels.
    #[inline(always)]
    fn deltas<S: Simd>(self, simd: S, numbers: Range<usize>) -> Vec<f32> {
        let [_, height, width, outputs] = self.delta.shape;
        let (delta, vectors) = (S::as_simd_f32s(self.delta.values).0, outputs / S::F32_LANES);
        let mut all = vec![0.0; numbers.len() * 36 * outputs];
        for (number, target) in
            numbers.zip(S::as_mut_simd_f32s(&mut all).0.chunks_mut(36 * vectors))
        {
            let [picture, row, column] = self.squares.place(number);
            for vector in 0..vectors {
                let square = transform(
                    simd,
                    OF_DELTA,
                    #[inline(always)]
                    |index| match (4 * row + index / 4, 4 * column + index % 4) {
                        (y, x) if y >= height || x >= width => simd.splat_f32s(0.0),
                        (y, x) => delta[((picture * height + y) * width + x) * vectors + vector],
                    },
                );
                spread(&square, target, vector, vectors);
            }
        }
        all
    }

    /// What some squares add to the gradient.
    #[inline(always)]
    fn part<S: Simd>(self, simd: S, numbers: Range<usize>) -> Vec<f32> {
        let (inputs, outputs) = (self.squares.input.shape[3], self.delta.shape[3]);
        let (pixels, deltas) =
            (self.squares.transformed(simd, numbers.clone()), self.deltas(simd, numbers));
        let sums: [_; 36] = std::array::from_fn(|index| {
            let pixels = plane(&pixels, index, inputs).transposed();
            dense(pixels, plane(&deltas, index, outputs), None, Activation::Identity)
        });
        let (sums, mut gradient) =
            (sums.each_ref().map(|sums| S::as_simd_f32s(sums).0), vec![0.0; 9 * inputs * outputs]);
        let (target, tap) = (S::as_mut_simd_f32s(&mut gradient).0, sums[0].len());
        #[expect(clippy::needless_range_loop, reason = "it indexes each of 36 lists")]
        for vector in 0..tap {
            let filter = transform(
                simd,
                TO_FILTERS,
                #[inline(always)]
                |index| sums[index][vector],
            );
            spread(&filter, target, vector, tap);
        }
        gradient
    }
}

impl WithSimd for WinogradBackward<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        // Few enough to stay in the cache, and enough to outweigh the last transform.
        let together = self.delta.shape[3].clamp(64, 256);
        sum_over(spans(self.delta.shape[0] * self.squares.in_picture(), together), |numbers| {
            vectorised_for(
                simd,
                #[inline(always)]
                || self.part(simd, numbers),
            )
        })
    }
}
