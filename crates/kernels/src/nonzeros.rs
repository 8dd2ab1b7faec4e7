//! A matrix without its zeros. After a ReLU they are half of it or more, and add nothing to a sum.

use crate::Matrix;

/// Listing pays if no more than this share of the values is left.
const FULLEST: f32 = 0.75;

/// The column and the value of each element that is not zero.
#[derive(Default)]
pub(crate) struct Nonzeros {
    /// Row after row, and then stale ones.
    elements: Vec<(usize, f32)>,
    /// Where each row starts, and the last one ends.
    bounds: Vec<usize>,
}

impl Nonzeros {
    /// Lists those of a matrix with dense rows, unless its first row has too many for that to pay.
    #[inline(always)]
    pub fn find_in(&mut self, matrix: Matrix) -> bool {
        let [rows, columns] = matrix.shape;
        let count = matrix.row(0).iter().filter(|&&value| value != 0.0).count();
        if count as f32 > FULLEST * columns as f32 {
            return false;
        }
        self.elements.resize(rows * columns, (0, 0.0));
        self.bounds = vec![0];
        let (elements, mut end) = (self.elements.as_mut_slice(), 0);
        for row in 0..rows {
            // A zero is written too, and then over: a branch would be mispredicted half the time.
            for (column, &value) in matrix.row(row).iter().enumerate() {
                elements[end] = (column, value);
                end += usize::from(value.to_bits() != 0);
            }
            self.bounds.push(end);
        }
        true
    }

    /// Those of each row.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = &[(usize, f32)]> {
        self.bounds.array_windows().map(|&[start, end]| &self.elements[start..end])
    }
}
