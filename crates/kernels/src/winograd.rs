//! 3 x 3 convolutions in a quarter of the multiplications: F(4 x 4, 3 x 3) of Lavin and Gray (2016).
//!
//! Squares of 6 x 6 pixels and the filters are each transformed into 36 numbers. For each of those
//! one product sums over the channels, and the 36 sums transform back into 4 x 4 pixels.

use pulp::{Simd, WithSimd};

use crate::machine::{share, vectorised_for};
use crate::{Activation, Convolution, Matrix, Window, dense};

const OF_PIXELS: [[f32; 6]; 6] = [
    [4.0, 0.0, -5.0, 0.0, 1.0, 0.0],
    [0.0, -4.0, -4.0, 1.0, 1.0, 0.0],
    [0.0, 4.0, -4.0, -1.0, 1.0, 0.0],
    [0.0, -2.0, -1.0, 2.0, 1.0, 0.0],
    [0.0, 2.0, -1.0, -2.0, 1.0, 0.0],
    [0.0, 4.0, 0.0, -5.0, 0.0, 1.0],
];
const OF_FILTERS: [[f32; 3]; 6] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];
const OF_SUMS: [[f32; 6]; 4] = [
    [1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
    [0.0, 1.0, -1.0, 2.0, -2.0, 0.0],
    [0.0, 1.0, 1.0, 4.0, 4.0, 0.0],
    [0.0, 1.0, -1.0, 8.0, -8.0, 1.0],
];

/// Where the squares lie. The last reach further than its padding.
const SQUARE: Window = Window { size: 6, stride: 4, padding: 1 };
/// Pictures are taken together until they have this many squares.
const SQUARES_AT_ONCE: usize = 128;
/// The lanes of the widest vector.
const LANES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Winograd<'a> {
    layer: Convolution<'a>,
    /// The rows and columns of one picture's squares.
    squares: [usize; 2],
}

impl<'a> Winograd<'a> {
    /// With few squares, transforming the filters would take longer than it saves.
    pub fn if_faster(layer: Convolution<'a>) -> Option<Self> {
        let ([pictures, rows, columns, inputs], outputs) = (layer.input.shape, layer.bias.len());
        let squares = [rows, columns].map(|length| length.div_ceil(4));
        let fits = layer.window == Window { size: 3, stride: 1, padding: 1 }
            && inputs.is_multiple_of(LANES)
            && outputs.is_multiple_of(LANES);
        (fits && pictures * squares[0] * squares[1] >= 64).then_some(Self { layer, squares })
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
                for (index, &value) in square.as_flattened().iter().enumerate() {
                    target[index * vectors + vector] = value;
                }
            }
        }
        all
    }

    /// Fills `target`, `[36][inputs]`, for the square with this number.
    #[inline(always)]
    fn gather<S: Simd>(self, simd: S, number: usize, target: &mut [f32]) {
        let (input, [picture, row, column]) = (self.layer.input, self.place(number));
        let [_, height, width, channels] = input.shape;
        let ((down, above), (across, left)) =
            (SQUARE.cover(row, height), SQUARE.cover(column, width));
        if down.len() * across.len() < 36 {
            target.fill(0.0);
        }
        for (y, line) in down.zip(target.chunks_mut(6 * channels).skip(above)) {
            let pixels = input.pixels(picture, y, across.clone());
            line[left * channels..][..pixels.len()].copy_from_slice(pixels);
        }
        let (target, vectors) = (S::as_mut_simd_f32s(target).0, channels / S::F32_LANES);
        for vector in 0..vectors {
            let square = transform(
                simd,
                OF_PIXELS,
                #[inline(always)]
                |index| target[index * vectors + vector],
            );
            for (index, &value) in square.as_flattened().iter().enumerate() {
                target[index * vectors + vector] = value;
            }
        }
    }

    /// Adds a square's pixels to `output`, given the 36 `sums` of all the squares there.
    #[inline(always)]
    fn scatter<S: Simd>(self, simd: S, number: usize, sums: &[&[S::f32s]; 36], output: &mut [f32]) {
        let ([_, height, width, _], [picture, row, column]) =
            (self.layer.input.shape, self.place(number));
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

    /// The picture, the row and the column of a square.
    #[inline(always)]
    fn place(self, number: usize) -> [usize; 3] {
        let [rows, columns] = self.squares;
        [number / columns / rows, number / columns % rows, number % columns]
    }

    /// Completes the `output` of some pictures, which start at the square `first`.
    #[inline(always)]
    fn complete<S: Simd>(self, simd: S, filters: &[f32], first: usize, output: &mut [f32]) {
        let ([_, height, width, inputs], outputs) = (self.layer.input.shape, self.layer.bias.len());
        let count = output.len() / (height * width * outputs) * self.squares[0] * self.squares[1];
        let mut pixels = vec![0.0; count * 36 * inputs];
        for (number, target) in (first..).zip(pixels.chunks_mut(36 * inputs)) {
            self.gather(simd, number, target);
        }
        let sums: [_; 36] = std::array::from_fn(|index| {
            let part = |all, rows, columns| {
                Matrix::new(all, 36 * columns).part(0..rows, index * columns..(index + 1) * columns)
            };
            dense(
                part(&pixels, count, inputs),
                part(filters, inputs, outputs),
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
        let (size, squares) = (rows * columns * outputs, self.squares[0] * self.squares[1]);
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

/// `M X Mᵀ`, given the elements of `X` by their index, row after row.
#[inline(always)]
fn transform<S: Simd, const FROM: usize, const TO: usize>(
    simd: S,
    matrix: [[f32; FROM]; TO],
    element: impl Fn(usize) -> S::f32s,
) -> [[S::f32s; TO]; TO] {
    let zero = simd.splat_f32s(0.0);
    let (mut half, mut whole) = ([[zero; FROM]; TO], [[zero; TO]; TO]);
    for column in 0..FROM {
        let sums = combine(
            simd,
            matrix,
            std::array::from_fn(
                #[inline(always)]
                |row| element(row * FROM + column),
            ),
        );
        for (line, sum) in half.iter_mut().zip(sums) {
            line[column] = sum;
        }
    }
    for (line, half) in whole.iter_mut().zip(half) {
        *line = combine(simd, matrix, half);
    }
    whole
}

/// `M x`. The compiler unrolls the loops, and so drops the zeros.
#[inline(always)]
fn combine<S: Simd, const FROM: usize, const TO: usize>(
    simd: S,
    matrix: [[f32; FROM]; TO],
    vector: [S::f32s; FROM],
) -> [S::f32s; TO] {
    let mut sums = [simd.splat_f32s(-0.0); TO];
    for (sum, factors) in sums.iter_mut().zip(&matrix) {
        for (&factor, &value) in factors.iter().zip(&vector) {
            if factor != 0.0 {
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(factor), value, *sum);
            }
        }
    }
    sums
}
