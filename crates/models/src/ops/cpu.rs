//! The products on the CPU.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::TensorData;
use milscope_kernels::{Activation, Matrix};

use super::Products;

impl Products for Flex {
    fn product(left: FlexTensor, right: FlexTensor) -> FlexTensor {
        multiply(matrix(&left), matrix(&right), None, Activation::Identity)
    }

    fn dense(
        input: FlexTensor,
        weight: FlexTensor,
        bias: FlexTensor,
        activation: Activation,
    ) -> FlexTensor {
        multiply(matrix(&input), matrix(&weight), Some(values(&bias)), activation)
    }
}

pub(super) fn multiply(
    left: Matrix,
    right: Matrix,
    bias: Option<&[f32]>,
    activation: Activation,
) -> FlexTensor {
    let values = milscope_kernels::dense(left, right, bias, activation);
    FlexTensor::from_data(TensorData::new(values, [left.shape[0], right.shape[1]]))
}

/// A tensor of two axes, which may be transposed, narrowed or expanded.
pub(super) fn matrix(tensor: &FlexTensor) -> Matrix<'_> {
    let layout = tensor.layout();
    let stride = |axis| usize::try_from(layout.strides()[axis]).expect("no model flips a tensor");
    Matrix {
        values: &tensor.storage()[layout.start_offset()..],
        shape: layout.shape().dims(),
        strides: [0, 1].map(stride),
    }
}

/// The values of a parameter or of a product, which lie in order.
pub(super) fn values(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("it is contiguous f32")
}
