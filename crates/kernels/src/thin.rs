//! Products with one row or a few columns, which use each number too seldom for tiles to pay.

use pulp::{Arch, Simd, WithSimd};

use crate::Matrix;
use crate::machine::vectorised;

/// Adds a sum of the dense rows of `weight`, each times a value of the one row of `input`.
pub(crate) fn add_row(input: Matrix, weight: Matrix, output: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for term in 0..weight.shape[0] {
                let factor = input.values[term * input.strides[1]];
                for (sum, weight) in output.iter_mut().zip(weight.row(term)) {
                    *sum += factor * weight;
                }
            }
        },
    );
}

/// Adds the dot product of each dense row of `input` with each column of `weight`.
pub(crate) fn add_columns(input: Matrix, weight: Matrix, output: &mut [f32]) {
    struct Dots<'a>([Matrix<'a>; 2], &'a mut [f32]);

    impl WithSimd for Dots<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self([rows, columns], output) = self;
            for (row, sums) in output.chunks_mut(columns.shape[0]).enumerate() {
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum += dot(simd, rows.row(row), columns.row(column));
                }
            }
        }
    }

    let mut copy = Vec::new();
    Arch::new().dispatch(Dots([input, weight.transposed().with_dense_rows(&mut copy)], output));
}

#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (S::as_simd_f32s(left), S::as_simd_f32s(right));
    let mut sum =
        simd.mul_f32s(simd.partial_load_f32s(left_rest), simd.partial_load_f32s(right_rest));
    for (&left, &right) in left.iter().zip(right) {
        sum = simd.mul_add_e_f32s(left, right, sum);
    }
    simd.reduce_sum_f32s(sum)
}
