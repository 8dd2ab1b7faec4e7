//! From a patch to an encoder's input, to the bit as Pillow and torchvision go about it.

use image::RgbImage;
use milscope_core::extraction::Preparation;

/// The bits after the point in Pillow's weights.
const PRECISION: u32 = 22;

/// A [`Preparation`] for patches of one size.
pub struct Preparer {
    /// For each row, or column, that is kept: the first that it is made of, and the weights.
    taps: Vec<(usize, Vec<i32>)>,
    preparation: Preparation,
}

impl Preparer {
    /// For patches that are `side` pixels square.
    pub fn new(preparation: Preparation, side: usize) -> Self {
        let Preparation { resize, filter, crop, margin, .. } = preparation;
        let fixed = |weight: f64| (weight * f64::from(1 << PRECISION)).round() as i32;
        let taps = filter.taps(side, resize).skip(margin).take(crop);
        let taps = taps.map(|taps| (taps.first, taps.weights.into_iter().map(fixed).collect()));
        Self { taps: taps.collect(), preparation }
    }

    /// The pixels that are kept, row after row.
    pub fn resize(&self, patch: &RgbImage) -> Vec<[u8; 3]> {
        let (side, Preparation { resize, crop, margin, .. }) =
            (patch.width() as usize, self.preparation);
        if side == resize {
            let rows = patch.as_chunks().0.chunks(side).skip(margin).take(crop);
            return Vec::from_iter(rows.map(|row| &row[margin..][..crop])).concat();
        }
        // Pillow resizes across first. Rows are summed much faster than neighbours in a row.
        let across = self.resize_down(&transposed(patch.as_chunks().0, side), side);
        self.resize_down(&transposed(&across, side), self.taps.len())
    }

    /// Appends those to `input`, as standardised numbers.
    pub fn prepare(&self, patch: &RgbImage, input: &mut Vec<f32>) {
        let standard = |pixel: [u8; 3]| self.preparation.standardise(pixel.map(f32::from));
        input.extend_from_slice(
            Vec::from_iter(self.resize(patch).into_iter().map(standard)).as_flattened(),
        );
    }

    fn resize_down(&self, pixels: &[[u8; 3]], width: usize) -> Vec<[u8; 3]> {
        let mut resized = vec![[0; 3]; self.taps.len() * width];
        for ((first, weights), target) in self.taps.iter().zip(resized.chunks_mut(width)) {
            let mut sums = vec![1 << (PRECISION - 1); 3 * width];
            for (row, weight) in pixels[first * width..].chunks(width).zip(weights) {
                for (sum, &value) in sums.iter_mut().zip(row.as_flattened()) {
                    *sum += weight * i32::from(value);
                }
            }
            for (value, sum) in target.as_flattened_mut().iter_mut().zip(sums) {
                *value = (sum >> PRECISION).clamp(0, 255) as u8;
            }
        }
        resized
    }
}

fn transposed(pixels: &[[u8; 3]], width: usize) -> Vec<[u8; 3]> {
    let mut turned = Vec::with_capacity(pixels.len());
    for column in 0..width {
        turned.extend(pixels.chunks_exact(width).map(|row| row[column]));
    }
    turned
}
