//! A matrix whose rows are scattered, copied into the order in which [tiles](crate::tile) read it.

use std::array;

use crate::Matrix;

/// A matrix in strips of a few rows, each a column after the other.
#[derive(Default)]
pub(crate) struct Strips<const ROWS: usize> {
    columns: Vec<[f32; ROWS]>,
    width: usize,
}

impl<const ROWS: usize> Strips<ROWS> {
    /// Takes on a matrix, whose last row stands in for any beyond it.
    #[inline(always)]
    pub fn copy(&mut self, matrix: Matrix) {
        let ([rows, width], [down, across]) = (matrix.shape, matrix.strides);
        self.columns.resize(rows.div_ceil(ROWS) * width, [0.0; ROWS]);
        self.width = width;
        for column in 0..width {
            let values = &matrix.values[column * across..];
            let whole = if down == 1 { values[..rows].as_chunks().0 } else { &[] };
            for (strip, target) in self.columns[column..].iter_mut().step_by(width).enumerate() {
                let at = |row: usize| values[(strip * ROWS + row).min(rows - 1) * down];
                *target = whole.get(strip).copied().unwrap_or_else(|| array::from_fn(at));
            }
        }
    }

    /// The columns of one strip.
    #[inline(always)]
    pub fn columns(&self, strip: usize) -> impl Iterator<Item = [f32; ROWS]> {
        self.columns[strip * self.width..][..self.width].iter().copied()
    }
}
