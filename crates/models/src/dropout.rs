//! Dropout from the run's own random numbers, which can be saved and are the same on any device.

use burn::tensor::{Tensor, TensorData};
use fastrand::Rng;

/// Multiplies by a [`dropout_mask`].
pub(crate) fn dropout(input: Tensor<4>, rate: f64, random: &mut Rng) -> Tensor<4> {
    let (shape, device) = (input.shape(), input.device());
    let mask = dropout_mask(shape.num_elements(), rate, random);
    mask.into_iter().fold(input, |input, mask| {
        input * Tensor::from_data(TensorData::new(mask, shape.clone()), &device)
    })
}

/// Zeros at `rate`, to the nearest 1/256, among factors that keep the mean at 1.
pub fn dropout_mask(count: usize, rate: f64, random: &mut Rng) -> Option<Vec<f32>> {
    let threshold = Some((256.0 * rate).round() as u8).filter(|&threshold| threshold > 0)?;
    let factor = 256.0 / (256.0 - f32::from(threshold));
    let mut draws = vec![0; count];
    random.fill(&mut draws);
    Some(draws.iter().map(|&draw| f32::from(draw >= threshold) * factor).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_zeroes_its_share_and_keeps_the_mean() {
        let mask = dropout_mask(40_000, 0.25, &mut Rng::with_seed(1)).unwrap();
        let zeros = mask.iter().filter(|&&factor| factor == 0.0).count();
        assert!(zeros.abs_diff(10_000) < 300, "{zeros}");
        assert!((mask.iter().sum::<f32>() / 40_000.0 - 1.0).abs() < 0.01);
    }
}
