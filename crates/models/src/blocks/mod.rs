//! The layers that image networks are made of, and the reading of their weights.

mod convolution;
mod norm;
mod parts;
mod tensors;

use burn::tensor::Tensor;

pub(crate) use self::convolution::{Convolution, Filters, channels_first, channels_last};
pub(crate) use self::norm::LayerNorm;
pub(crate) use self::parts::{Parts, Start};
pub(crate) use self::tensors::{Reader, Tensors};

pub(crate) type Result<T, E = crate::ImportError> = std::result::Result<T, E>;

/// Each channel's mean over a picture: `[pictures, rows, columns, channels]` to `[pictures, channels]`.
pub(crate) fn average(maps: Tensor<4>) -> Tensor<2> {
    let [pictures, rows, columns, channels] = maps.dims();
    maps.reshape([pictures, rows * columns, channels]).mean_dim(1).reshape([pictures, channels])
}

/// Each picture as one row, channel after channel, as PyTorch flattens it.
pub(crate) fn flatten(maps: Tensor<4>) -> Tensor<2> {
    let pictures = maps.dims()[0];
    maps.permute([0, 3, 1, 2]).reshape([pictures.cast_signed(), -1])
}
