//! The matrices of F(4 x 4, 3 x 3), and their application to squares of vectors.

use pulp::Simd;

pub const OF_PIXELS: [[f32; 6]; 6] = [
    [4.0, 0.0, -5.0, 0.0, 1.0, 0.0],
    [0.0, -4.0, -4.0, 1.0, 1.0, 0.0],
    [0.0, 4.0, -4.0, -1.0, 1.0, 0.0],
    [0.0, -2.0, -1.0, 2.0, 1.0, 0.0],
    [0.0, 2.0, -1.0, -2.0, 1.0, 0.0],
    [0.0, 4.0, 0.0, -5.0, 0.0, 1.0],
];
pub const OF_FILTERS: [[f32; 3]; 6] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];
pub const OF_SUMS: [[f32; 6]; 4] = [
    [1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
    [0.0, 1.0, -1.0, 2.0, -2.0, 0.0],
    [0.0, 1.0, 1.0, 4.0, 4.0, 0.0],
    [0.0, 1.0, -1.0, 8.0, -8.0, 1.0],
];

/// A matrix with rows for columns.
pub const fn transposed<const ROWS: usize, const COLUMNS: usize>(
    matrix: [[f32; COLUMNS]; ROWS],
) -> [[f32; ROWS]; COLUMNS] {
    let (mut turned, mut index) = ([[0.0; ROWS]; COLUMNS], 0);
    while index < ROWS * COLUMNS {
        turned[index % COLUMNS][index / COLUMNS] = matrix[index / COLUMNS][index % COLUMNS];
        index += 1;
    }
    turned
}

/// Stores the vectors of a square `step` apart, from the `first` on.
#[inline(always)]
pub fn spread<V: Copy, const SIDE: usize>(
    square: &[[V; SIDE]; SIDE],
    target: &mut [V],
    first: usize,
    step: usize,
) {
    for (index, &value) in square.as_flattened().iter().enumerate() {
        target[first + index * step] = value;
    }
}

/// `M X Mᵀ`, given the elements of `X` by their index, row after row.
#[inline(always)]
pub fn transform<S: Simd, const FROM: usize, const TO: usize>(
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
