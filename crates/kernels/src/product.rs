//! `activation(X W + b)`.
//!
//! The weights are first copied into panels a few vectors wide. A tile of the result, a few rows
//! of one panel, is then summed in registers, so that each number loaded is used several times.
//! Rows are taken in blocks that stay in the cache until their activation has been applied.

use std::array;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::machine::{share, vectorised};
use crate::matrix::spans;
use crate::nonzeros::Nonzeros;
use crate::panels::Panels;
use crate::{Activation, Matrix, tile};

/// The rows of a block: a multiple of every tile's.
const BLOCK_ROWS: usize = 96;
/// The terms of a sum that a tile takes at a time.
const DEPTH: usize = 256;

/// `activation(input · weight + bias)`, row after row.
///
/// # Panics
///
/// If the sizes do not fit together.
pub fn dense(
    input: Matrix,
    weight: Matrix,
    bias: Option<&[f32]>,
    activation: Activation,
) -> Vec<f32> {
    assert_eq!(input.shape[1], weight.shape[0], "the inputs of a layer");
    let ([rows, _], [_, columns]) = (input.shape, weight.shape);
    let layer = Dense { input, weight, bias, activation };
    // A vector is its own transpose, so it can be computed from whichever side reads memory in order.
    let is_crosswise = |matrix: Matrix| {
        bias.is_none() && !matrix.has_dense_rows() && matrix.transposed().has_dense_rows()
    };
    if rows == 1 && columns > 1 && is_crosswise(weight)
        || columns == 1 && rows > 1 && is_crosswise(input)
    {
        dense(weight.transposed(), input.transposed(), None, activation)
    } else if rows == 1 && columns > 1 && weight.has_dense_rows() {
        vectorised(
            #[inline(always)]
            || layer.one_row(),
        )
    } else {
        Arch::new().dispatch(layer)
    }
}

#[derive(Clone, Copy)]
struct Dense<'a> {
    input: Matrix<'a>,
    weight: Matrix<'a>,
    bias: Option<&'a [f32]>,
    activation: Activation,
}

impl WithSimd for Dense<'_> {
    type Output = Vec<f32>;

    /// Chooses the largest tile that leaves registers for its operands.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        if self.weight.shape[1] <= S::F32_LANES {
            self.in_tiles::<S, 6, 1>(simd)
        } else if cfg!(target_family = "wasm") {
            self.in_tiles::<S, 2, 4>(simd)
        } else if S::REGISTER_COUNT < 32 {
            self.in_tiles::<S, 6, 2>(simd)
        } else {
            self.in_tiles::<S, 6, 4>(simd)
        }
    }
}

impl Dense<'_> {
    /// A weighted sum of the weight's rows, each of which is used once and so is not worth copying.
    #[inline(always)]
    fn one_row(self) -> Vec<f32> {
        let [depth, columns] = self.weight.shape;
        let mut sums = self.bias.map_or_else(|| vec![0.0; columns], <[f32]>::to_vec);
        for term in 0..depth {
            let factor = self.input.values[term * self.input.strides[1]];
            for (sum, weight) in sums.iter_mut().zip(self.weight.row(term)) {
                *sum += factor * weight;
            }
        }
        self.activation.apply(&mut sums);
        sums
    }

    fn in_tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S) -> Vec<f32> {
        let ([rows, depth], columns) = (self.input.shape, self.weight.shape[1]);
        let mut output = vec![0.0; rows * columns];
        if output.is_empty() {
            return output;
        }
        let weight = Panels::cut(simd, self.weight, DEPTH);
        let blocks = spans(rows, BLOCK_ROWS).zip(output.chunks_mut(BLOCK_ROWS * columns));
        share(rows * depth * columns / S::F32_LANES, blocks, |(rows, output)| {
            simd.vectorize(
                #[inline(always)]
                || self.block::<S, ROWS, VECTORS>(simd, &weight, rows, output),
            );
        });
        output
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
        let (mut copy, mut nonzeros) = (Vec::new(), Nonzeros::default());
        for panels in weight {
            let input =
                self.input.part(rows.clone(), panels.rows.clone()).with_dense_rows(&mut copy);
            // A larger tile uses each weight so often that to skip a row's zeros would be slower.
            if ROWS <= 2 && nonzeros.find_in(input) {
                add_sparse(simd, &nonzeros, panels, output, width);
            } else {
                add_dense::<S, ROWS, VECTORS>(simd, input, panels, output, width);
            }
        }
        self.activation.apply(output);
    }
}

/// Adds `input · panels` to rows that are `width` long.
#[inline(always)]
fn add_dense<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    input: Matrix,
    panels: &Panels<S, VECTORS>,
    output: &mut [f32],
    width: usize,
) {
    for (column, panel) in panels.each() {
        for (first, output) in (0..).step_by(ROWS).zip(output.chunks_mut(ROWS * width)) {
            // The last tile makes up its rows with copies, whose sums go nowhere.
            let rows = array::from_fn(|row| input.row((first + row).min(input.shape[0] - 1)));
            let sums = tile::dense::<S, ROWS, VECTORS>(simd, rows, panel);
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
