//! The arithmetic that takes the CPU's time, on plain slices and in portable SIMD.
//!
//! One source serves AVX-512, AVX2, NEON and both kinds of wasm SIMD. All of it is in `f32`, and no
//! result depends on the number of threads.

#![allow(clippy::inline_always, reason = "code gets an instruction set only by being inlined")]

mod activation;
mod adam;
mod attention;
mod blocks;
mod convolution;
mod element;
mod gradient;
mod images;
mod machine;
mod matrix;
mod nonzeros;
mod normalisation;
mod panels;
mod pooling;
mod product;
mod strips;
mod thin;
mod tile;
mod transposed;
mod winograd;

pub use self::activation::Activation;
pub use self::adam::{AdamStep, Factors, Parameter};
pub use self::attention::{attend, attend_backward};
pub use self::convolution::Convolution;
pub use self::element::{Element, Number, first_not_finite};
pub use self::gradient::Backward;
pub use self::images::{Images, Window};
pub use self::matrix::Matrix;
pub use self::normalisation::BatchNorm;
pub use self::product::dense;
pub use self::transposed::Transposed;
#[cfg(all(target_family = "wasm", feature = "relaxed-simd"))]
pub use pulp::wasm::enable_relaxed_simd;
