//! Pictures as DeepLIIF's networks have them, and the way that they take through a model.

use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::ihc::{Feed, Generator, Output};

/// A square as `[1, side, side, 3]`, from -1 to 1.
pub fn from_pixels(pixels: &[[u8; 3]], device: &Device) -> Tensor<4> {
    let (side, levels) = (pixels.len().isqrt(), pixels.as_flattened().iter());
    let values = levels.map(|&level| (f32::from(level) / 255.0 - 0.5) / 0.5).collect();
    Tensor::from_data(TensorData::new(values, [1, side, side, 3]), device)
}

/// And back. DeepLIIF truncates.
pub fn to_pixels(values: &[f32]) -> Vec<[u8; 3]> {
    values
        .as_chunks()
        .0
        .iter()
        .map(|pixel: &[f32; 3]| pixel.map(|value| (f32::midpoint(value, 1.0) * 255.0) as u8))
        .collect()
}

/// The channels of some pictures, one after the other.
pub fn stacked(pictures: impl IntoIterator<Item = Tensor<4>>) -> Tensor<4> {
    <[_; 1]>::try_from(Vec::from_iter(pictures))
        .map_or_else(|several| Tensor::cat(several, 3), |[one]| one)
}

/// What a generator takes, given what each before it has `made`.
pub fn fed(
    generator: &Generator,
    inputs: &Tensor<4>,
    made: impl Fn(usize) -> Tensor<4>,
) -> Tensor<4> {
    stacked(generator.feeds.iter().map(|&feed| match feed {
        Feed::Inputs => inputs.clone(),
        Feed::Made(other) => made(other),
    }))
}

/// An output, likewise.
pub fn mixed(output: &Output, made: impl Fn(usize) -> Tensor<4>) -> Tensor<4> {
    let terms = output.terms.iter().map(|&(generator, weight)| made(generator) * weight);
    terms.reduce(|sum, term| sum + term).expect("some weight is above 0")
}
