//! The convolution itself.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::transform::{OF_FILTERS, OF_SUMS, spread, transform};
use super::{Squares, plane};
use crate::machine::{share, vectorised_for};
use crate::matrix::spans;
use crate::{Activation, Convolution, dense};

/// Rows of squares are taken together until they have this many.
const SQUARES_AT_ONCE: usize = 192;

#[derive(Clone, Copy)]
pub(crate) struct Winograd<'a> {
    layer: Convolution<'a>,
    squares: Squares<'a>,
}

impl<'a> Winograd<'a> {
    pub fn if_faster(layer: Convolution<'a>) -> Option<Self> {
        Some(Self {
            layer,
            squares: Squares::if_faster(layer.input, layer.window, layer.bias.len())?,
        })
    }

    /// `[inputs][36][outputs]`.
    #[inline(always)]
    fn filters<S: Simd>(self, simd: S) -> Vec<f32> {
        let (weight, outputs) = (S::as_simd_f32s(self.layer.weight).0, self.layer.bias.len());
        let (tap, vectors) = (weight.len() / 9, outputs / S::F32_LANES);
        let mut all = vec![0.0; 4 * self.layer.weight.len()];
        for (input, target) in S::as_mut_simd_f32s(&mut all).0.chunks_mut(36 * vectors).enumerate()
        {
            for vector in 0..vectors {
                let square = transform(
                    simd,
                    OF_FILTERS,
                    #[inline(always)]
                    |index| weight[index * tap + input * vectors + vector],
                );
                spread(&square, target, vector, vectors);
            }
        }
        all
    }

    /// Adds the pixels of a square of a `band` to its `output`, given the 36 `sums` of all its squares.
    #[inline(always)]
    fn scatter<S: Simd>(
        self,
        simd: S,
        (band, number): (&Range<usize>, usize),
        sums: &[&[S::f32s]; 36],
        output: &mut [f32],
    ) {
        let ([_, height, width, _], [picture, row, column]) =
            (self.layer.input.shape, self.squares.place(band.start + number));
        let top = self.top(band.start);
        let (bias, output) = (S::as_simd_f32s(self.layer.bias).0, S::as_mut_simd_f32s(output).0);
        for (vector, &offset) in bias.iter().enumerate() {
            let square = transform(
                simd,
                OF_SUMS,
                #[inline(always)]
                |index| sums[index][number * bias.len() + vector],
            );
            for (y, line) in (4 * row..height).zip(square) {
                for (x, value) in (4 * column..width).zip(line) {
                    let sum = &mut output
                        [((picture * height + y - top) * width + x) * bias.len() + vector];
                    *sum = simd.add_f32s(*sum, simd.add_f32s(value, offset));
                }
            }
        }
    }

    /// The rows of pixels above a square, in its picture and in those before it.
    #[inline(always)]
    fn top(self, square: usize) -> usize {
        let [picture, row, _] = self.squares.place(square);
        picture * self.layer.input.shape[1] + 4 * row
    }

    /// Completes the `output` of a `band`: the squares of some whole rows.
    #[inline(always)]
    fn complete<S: Simd>(self, simd: S, filters: &[f32], band: Range<usize>, output: &mut [f32]) {
        let (inputs, outputs) = (self.layer.input.shape[3], self.layer.bias.len());
        let pixels = self.squares.transformed(simd, band.clone());
        let sums: [_; 36] = std::array::from_fn(|index| {
            dense(
                plane(&pixels, index, inputs),
                plane(filters, index, outputs),
                None,
                Activation::Identity,
            )
        });
        let sums = sums.each_ref().map(|sums| S::as_simd_f32s(sums).0);
        for number in 0..band.len() {
            self.scatter(simd, (&band, number), &sums, output);
        }
        self.layer.activation.apply(output);
    }
}

impl WithSimd for Winograd<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let ([pictures, rows, columns, outputs], filters) =
            (self.layer.shape(), self.filters(simd));
        let (size, squares) =
            (pictures * rows * columns * outputs, pictures * self.squares.in_picture());
        let mut output = self.layer.shortcut.map_or_else(|| vec![0.0; size], <[_]>::to_vec);
        // Bands of one size, so that no thread is left with a long one.
        let together = squares
            .div_ceil(squares.div_ceil(SQUARES_AT_ONCE))
            .next_multiple_of(self.squares.grid[1]);
        let mut rest = &mut output[..];
        let bands = spans(squares, together).map_while(|band| {
            let height = self.top(band.end) - self.top(band.start);
            Some((band, rest.split_off_mut(..height * columns * outputs)?))
        });
        share(size, bands, |(band, output)| {
            vectorised_for(
                simd,
                #[inline(always)]
                || self.complete(simd, &filters, band, output),
            );
        });
        output
    }
}
