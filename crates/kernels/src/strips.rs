//! A block whose rows are scattered, copied to where [tiles](crate::tile) find it in the cache.

use crate::Matrix;

/// A matrix, one column after the other. Each column is cut into strips of a tile's height.
#[derive(Default)]
pub(crate) struct Strips<const ROWS: usize> {
    pieces: Vec<[f32; ROWS]>,
    /// In one column.
    count: usize,
}

impl<const ROWS: usize> Strips<ROWS> {
    /// Takes on a matrix. The last strip may end in stale rows.
    #[inline(always)]
    pub fn copy(&mut self, matrix: Matrix) {
        let ([rows, columns], [down, across]) = (matrix.shape, matrix.strides);
        self.count = rows.div_ceil(ROWS);
        self.pieces.resize(self.count * columns, [0.0; ROWS]);
        for (column, target) in self.pieces.chunks_mut(self.count).enumerate() {
            let (values, target) =
                (&matrix.values[column * across..], &mut target.as_flattened_mut()[..rows]);
            if down == 1 {
                target.copy_from_slice(&values[..rows]);
            } else {
                (0..).zip(target).for_each(|(row, target)| *target = values[row * down]);
            }
        }
    }

    /// The columns of one strip, by their numbers.
    #[inline(always)]
    pub fn columns<'a>(&'a self, strip: usize) -> impl Fn(usize) -> [&'a f32; ROWS] {
        let (pieces, count) = (&self.pieces[strip..], self.count);
        #[inline(always)]
        move |column| pieces[column * count].each_ref()
    }
}
