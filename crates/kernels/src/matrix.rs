//! A view of some numbers as a table.

use std::array;
use std::ops::Range;

/// A matrix whose element `(row, column)` is `values[row * strides[0] + column * strides[1]]`.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    /// From the first element on.
    pub values: &'a [f32],
    /// The numbers of rows and of columns.
    pub shape: [usize; 2],
    /// From one row to the next, and from one column to the next.
    pub strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    /// Rows of `columns` values, one after the other.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns, 1] }
    }

    /// The same numbers with rows for columns.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// A copy, row after row.
    pub fn to_vec(self) -> Vec<f32> {
        let mut copy = Vec::new();
        self.copy_to(&mut copy);
        copy
    }

    /// Some of its rows and columns; neither range is empty.
    pub(crate) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = rows.start * self.strides[0] + columns.start * self.strides[1];
        Self { values: &self.values[start..], shape: [rows.len(), columns.len()], ..self }
    }

    /// Whether each row's values lie side by side.
    pub(crate) fn has_dense_rows(self) -> bool {
        self.strides[1] == 1 || self.shape[1] == 1
    }

    /// One of its rows, which must be dense.
    #[inline(always)]
    pub(crate) fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.strides[0]..][..self.shape[1]]
    }

    /// The first `count` columns of some dense rows from the `first` on, by their numbers. The last
    /// row stands in for any beyond it.
    #[inline(always)]
    pub(crate) fn columns<const ROWS: usize>(
        self,
        first: usize,
        count: usize,
    ) -> impl Fn(usize) -> [&'a f32; ROWS] {
        let mut rows = [&[][..]; ROWS];
        for (index, row) in (first..).zip(&mut rows) {
            *row = &self.row(index.min(self.shape[0] - 1))[..count];
        }
        #[inline(always)]
        move |column| {
            array::from_fn(
                #[inline(always)]
                |row| &rows[row][column],
            )
        }
    }

    /// Itself if its rows are dense, and otherwise a copy in `spare`.
    #[inline(always)]
    pub(crate) fn with_dense_rows(self, spare: &'a mut Vec<f32>) -> Self {
        if self.has_dense_rows() {
            return self;
        }
        self.copy_to(spare);
        Self::new(spare, self.shape[1])
    }

    fn copy_to(self, target: &mut Vec<f32>) {
        /// Columns that are read side by side. Each keeps a line of the cache, all in one set if
        /// their stride is a power of two.
        const BAND: usize = 8;

        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        target.resize(rows * columns, 0.0);
        let banded = if down == 1 { columns - columns % BAND } else { 0 };
        for start in (0..banded).step_by(BAND) {
            let band: [_; BAND] =
                array::from_fn(|index| &self.values[(start + index) * across..][..rows]);
            for (row, target) in (0..rows).zip(target.chunks_mut(columns)) {
                target[start..][..BAND].copy_from_slice(&band.map(|column| column[row]));
            }
        }
        for column in banded..columns {
            for (row, target) in target.chunks_mut(columns).enumerate() {
                target[column] = self.values[row * down + column * across];
            }
        }
    }
}

/// `0..length` in pieces of at most `size`.
#[inline(always)]
pub(crate) fn spans(length: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(size).map(move |start| start..length.min(start + size))
}
