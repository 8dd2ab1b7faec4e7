//! The convolution itself.

use pulp::{Simd, WithSimd};

use super::transform::{OF_FILTERS, OF_SUMS, spread, transform};
use super::{Squares, plane};
use crate::machine::{share, vectorised_for};
use crate::{Activation, Convolution, dense};

/// Pictures are taken together until they have this many squares.
const SQUARES_AT_ONCE: usize = 128;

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

    /// Adds a square's pixels to `output`, given the 36 `sums` of all the squares there.
    #[inline(always)]
    fn scatter<S: Simd>(self, simd: S, number: usize, sums: &[&[S::f32s]; 36], output: &mut [f32]) {
        let ([_, height, width, _], [picture, row, column]) =
            (self.layer.input.shape, self.squares.place(number));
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
                    let sum =
                        &mut output[((picture * height + y) * width + x) * bias.len() + vector];
                    *sum = simd.add_f32s(*sum, simd.add_f32s(value, offset));
                }
            }
        }
    }

    /// Completes the `output` of some pictures, which start at the square `first`.
    #[inline(always)]
    fn complete<S: Simd>(self, simd: S, filters: &[f32], first: usize, output: &mut [f32]) {
        let ([_, height, width, inputs], outputs) = (self.layer.input.shape, self.layer.bias.len());
        let count = output.len() / (height * width * outputs) * self.squares.in_picture();
        let pixels = self.squares.transformed(simd, first..first + count);
        let sums: [_; 36] = std::array::from_fn(|index| {
            dense(
                plane(&pixels, index, inputs),
                plane(filters, index, outputs),
                None,
                Activation::Identity,
            )
        });
        let sums = sums.each_ref().map(|sums| S::as_simd_f32s(sums).0);
        for number in 0..count {
            self.scatter(simd, number, &sums, output);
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
        let (size, squares) = (rows * columns * outputs, self.squares.in_picture());
        let together = SQUARES_AT_ONCE.div_ceil(squares);
        let mut output =
            self.layer.shortcut.map_or_else(|| vec![0.0; pictures * size], <[_]>::to_vec);
        let groups = (0..).step_by(together * squares).zip(output.chunks_mut(together * size));
        share(pictures * size, groups, |(first, output)| {
            vectorised_for(
                simd,
                #[inline(always)]
                || self.complete(simd, &filters, first, output),
            );
        });
        output
    }
}
