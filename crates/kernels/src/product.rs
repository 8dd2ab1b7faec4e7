//! `activation(X W + b)`: the choice of a method by the shape of the result.

use pulp::Arch;

use crate::blocks::{BLOCK_ROWS, Blocked};
use crate::machine::{share, vectorised};
use crate::matrix::spans;
use crate::{Activation, Matrix, thin};

/// Up to this many columns are computed as dot products.
const FEW_COLUMNS: usize = 4;
/// The columns of a thread's task, where there are too few rows to share. A multiple of every tile's.
const TASK_COLUMNS: usize = 64;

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
    let ([rows, depth], columns) = (input.shape, weight.shape[1]);
    assert_eq!(depth, weight.shape[0], "the inputs of a layer");
    let in_thin_way = |add: fn(Matrix, Matrix, &mut [f32])| {
        let mut output = bias.map_or_else(|| vec![0.0; rows * columns], |bias| bias.repeat(rows));
        add(input, weight, &mut output);
        vectorised(
            #[inline(always)]
            || activation.apply(&mut output),
        );
        output
    };
    let is_turned =
        |matrix: Matrix| !matrix.has_dense_rows() && matrix.transposed().has_dense_rows();

    if rows * columns == 0 {
        Vec::new()
    } else if columns <= FEW_COLUMNS && input.has_dense_rows() {
        in_thin_way(thin::add_columns)
    } else if rows == 1 && weight.has_dense_rows() {
        in_thin_way(thin::add_row)
    } else if bias.is_none() && (rows == 1 && is_turned(weight) || columns == 1 && is_turned(input))
    {
        // A vector is its own transpose, and that product reads its matrix in order.
        dense(weight.transposed(), input.transposed(), None, activation)
    } else if cfg!(feature = "threads") && rows <= BLOCK_ROWS {
        by_columns(Blocked { input, weight, bias, shortcut: None, activation })
    } else {
        Arch::new().dispatch(Blocked { input, weight, bias, shortcut: None, activation })
    }
}

/// Shares out a product that is only one block high.
fn by_columns(whole: Blocked<Matrix>) -> Vec<f32> {
    let ([rows, depth], width) = (whole.input.shape, whole.weight.shape[1]);
    let mut tasks = Vec::from_iter(spans(width, TASK_COLUMNS).map(|columns| (columns, Vec::new())));
    share(rows * depth * width / 16, tasks.iter_mut(), |(columns, output)| {
        let weight = whole.weight.part(0..depth, columns.clone());
        let bias = whole.bias.map(|bias| &bias[columns.clone()]);
        *output = Arch::new().dispatch(Blocked { weight, bias, ..whole });
    });
    let mut joined = Vec::with_capacity(rows * width);
    for row in 0..rows {
        for (columns, output) in &tasks {
            joined.extend_from_slice(&output[row * columns.len()..][..columns.len()]);
        }
    }
    joined
}
