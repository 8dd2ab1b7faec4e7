//! The product of matrices of any size.
//!
//! The weights are first copied into panels a few vectors wide. A tile of the result, a few rows
//! of one panel, is then summed in registers, so that each number loaded is used several times.
//! Rows are taken in blocks that stay in the cache until their activation has been applied.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::machine::share;
use crate::matrix::spans;
use crate::nonzeros::Nonzeros;
use crate::panels::Panels;
use crate::strips::Strips;
use crate::{Activation, Matrix, tile};

/// The rows of a block: a multiple of every tile's.
pub(crate) const BLOCK_ROWS: usize = 96;
/// The terms of a sum that a tile takes at a time.
const DEPTH: usize = 256;

/// The left side of a product, which need not exist all at once.
pub(crate) trait Input: Copy + Send + Sync {
    /// The number of its rows.
    fn rows(self) -> usize;

    /// Some of its rows and columns, which may be put together in `spare`.
    fn block<'a>(
        self,
        rows: Range<usize>,
        columns: Range<usize>,
        spare: &'a mut Vec<f32>,
    ) -> Matrix<'a>
    where
        Self: 'a;
}

impl Input for Matrix<'_> {
    fn rows(self) -> usize {
        self.shape[0]
    }

    #[inline(always)]
    fn block<'a>(self, rows: Range<usize>, columns: Range<usize>, _: &'a mut Vec<f32>) -> Matrix<'a>
    where
        Self: 'a,
    {
        self.part(rows, columns)
    }
}

/// `activation(input · weight + bias + shortcut)`, which has at least one row and one column.
#[derive(Clone, Copy)]
pub(crate) struct Blocked<'a, I> {
    pub input: I,
    pub weight: Matrix<'a>,
    pub bias: Option<&'a [f32]>,
    /// Of the result's shape.
    pub shortcut: Option<&'a [f32]>,
    pub activation: Activation,
}

impl<I: Input> WithSimd for Blocked<'_, I> {
    type Output = Vec<f32>;

    /// Chooses the largest tile that leaves registers for its operands. Wasm may have to make do
    /// with x86's 16, of which a browser keeps some.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        if cfg!(target_family = "wasm") {
            self.in_tiles::<S, 2, 4>(simd)
        } else if S::REGISTER_COUNT < 32 {
            self.in_tiles::<S, 6, 2>(simd)
        } else if self.weight.shape[1] <= 2 * S::F32_LANES {
            self.in_tiles::<S, 8, 2>(simd)
        } else {
            self.in_tiles::<S, 6, 4>(simd)
        }
    }
}

impl<I: Input> Blocked<'_, I> {
    fn in_tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S) -> Vec<f32> {
        let (rows, [depth, columns]) = (self.input.rows(), self.weight.shape);
        let weight = Panels::cut(simd, self.weight, DEPTH);
        let mut output = vec![0.0; rows * columns];
        let blocks = spans(rows, BLOCK_ROWS).zip(output.chunks_mut(BLOCK_ROWS * columns));
        share(rows * depth * columns / S::F32_LANES, blocks, |(rows, output)| {
            self.fill::<S, ROWS, VECTORS>(simd, &weight, rows, output);
        });
        output
    }

    /// A browser first runs a function unoptimised, and swaps it only between calls. So this one is
    /// kept small enough to be compiled soon, and is called often.
    #[inline(never)]
    fn fill<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        weight: &[Panels<S, VECTORS>],
        rows: Range<usize>,
        output: &mut [f32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || self.block::<S, ROWS, VECTORS>(simd, weight, rows, output),
        );
    }

    #[inline(always)]
    fn block<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        weight: &[Panels<S, VECTORS>],
        rows: Range<usize>,
        output: &mut [f32],
    ) {
        let width = self.weight.shape[1];
        if let Some(bias) = self.bias {
            output.chunks_mut(width).for_each(|row| row.copy_from_slice(bias));
        }
        if let Some(shortcut) = self.shortcut {
            output
                .iter_mut()
                .zip(&shortcut[rows.start * width..])
                .for_each(|(sum, term)| *sum += term);
        }
        let (mut strips, mut nonzeros) = (Strips::<ROWS>::default(), Nonzeros::default());
        let mut spare = Vec::new();
        for panels in weight {
            let input = self.input.block(rows.clone(), panels.rows.clone(), &mut spare);
            if !input.has_dense_rows() {
                strips.copy(input);
                add_dense(simd, panels, output, width, |tile, _| strips.columns(tile));
            } else if ROWS <= 2 && nonzeros.find_in(input) {
                // A larger tile uses each weight so often that to skip a row's zeros would be slower.
                add_sparse(simd, &nonzeros, panels, output, width);
            } else {
                add_dense(simd, panels, output, width, |tile, count| {
                    input.columns::<ROWS>(tile * ROWS, count)
                });
            }
        }
        self.activation.apply(output);
    }
}

/// Adds `input · panels` to rows that are `width` long, given so many columns of each tile's input.
#[inline(always)]
fn add_dense<
    'a,
    S: Simd,
    const ROWS: usize,
    const VECTORS: usize,
    I: Fn(usize) -> [&'a f32; ROWS],
>(
    simd: S,
    panels: &Panels<S, VECTORS>,
    output: &mut [f32],
    width: usize,
    input: impl Fn(usize, usize) -> I,
) {
    for (column, panel) in panels.each() {
        for (tile, output) in output.chunks_mut(ROWS * width).enumerate() {
            let sums = tile::dense(simd, input(tile, panel.len()), panel);
            for (row, sums) in output.chunks_mut(width).zip(&sums) {
                tile::add(simd, &mut row[column..], sums);
            }
        }
    }
}

/// Likewise, with two panels at a time to have as many sums under way.
#[inline(always)]
fn add_sparse<S: Simd, const VECTORS: usize>(
    simd: S,
    input: &Nonzeros,
    panels: &Panels<S, VECTORS>,
    output: &mut [f32],
    width: usize,
) {
    let mut panels = panels.each();
    while let Some(first) = panels.next() {
        // An odd one is paired with itself, and those sums go nowhere.
        let pair = [first, panels.next().unwrap_or((width, first.1))];
        for (terms, row) in input.rows().zip(output.chunks_mut(width)) {
            let sums = tile::sparse(simd, terms, pair.map(|(_, panel)| panel));
            for ((column, _), sums) in pair.into_iter().zip(&sums) {
                tile::add(simd, &mut row[column..], sums);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulp::{Scalar128b, Scalar256b};

    use super::*;

    proptest! {
        /// Whole numbers, so that every sum is exact in any order.
        #[test]
        fn the_tiles_of_other_machines_give_the_same_sums(
            (rows, depth, width) in (1_usize..110, 1_usize..300, 1_usize..70),
            zeros in 0_f32..1.0,
            is_transposed: bool,
            seed: u64,
        ) {
            let mut random = fastrand::Rng::with_seed(seed);
            let [x, w] = [rows * depth, depth * width].map(|count| {
                Vec::from_iter((0..count).map(|_| f32::from(random.i8(..)) * f32::from(random.f32() > zeros)))
            });
            let input = if is_transposed { Matrix::new(&x, rows).transposed() } else { Matrix::new(&x, depth) };
            let at = |row: usize, term: usize| x[row * input.strides[0] + term * input.strides[1]];
            let sum = |index: usize| (0..depth).map(|term| at(index / width, term) * w[term * width + index % width]).sum::<f32>();
            let expected = Vec::from_iter((0..rows * width).map(sum));

            let layer = Blocked { input, weight: Matrix::new(&w, width), bias: None, shortcut: None, activation: Activation::Identity };
            prop_assert_eq!(&layer.in_tiles::<_, 2, 4>(Scalar128b), &expected, "wasm");
            prop_assert_eq!(&layer.in_tiles::<_, 6, 4>(Scalar128b), &expected, "NEON");
            prop_assert_eq!(&layer.in_tiles::<_, 6, 2>(Scalar256b), &expected, "AVX2");
            prop_assert_eq!(&layer.in_tiles::<_, 8, 2>(Scalar128b), &expected, "few columns");
        }
    }
}
