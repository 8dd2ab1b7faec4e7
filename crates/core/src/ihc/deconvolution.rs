//! A mask without a model, by colour deconvolution (Ruifrok and Johnston, 2001).
//!
//! Each pixel's optical density is parted into haematoxylin and DAB. A nucleus is where the two together
//! are darker than around it, and is positive where it has much DAB. Lengths are in pixels at 40x.

use super::{Output, Purpose};
use crate::colour::Rgb;

/// What results call this method.
pub const NAME: &str = "colour deconvolution";

/// The optical densities of haematoxylin and of DAB in red, green and blue.
const STAINS: [[f32; 3]; 2] = [[0.651, 0.701, 0.290], [0.269, 0.568, 0.778]];
/// The deviations of the blurs that take out chromatin, that round a nucleus, and that give its surroundings.
const BLURS: [f32; 3] = [2.5, 6.0, 16.0];
/// The density by which a nucleus exceeds its surroundings at the usual threshold.
const CONTRAST: f32 = 0.015;
/// And by which it exceeds the palest fiftieth of its tile, which a membrane on bare glass does not.
const DEPTH: f32 = 0.06;
/// The density by which DAB exceeds half the haematoxylin in a positive one. Grey counts as some of each.
const POSITIVE: f32 = 0.1;
/// Two nuclei are parted where their rounded shapes sink below this share of the lesser peak.
const NECK: f32 = 0.95;

/// What [`pictures`] gives.
pub fn outputs() -> Vec<Output> {
    let all =
        [("Hema", Purpose::Stain, 255), ("DAB", Purpose::Marker, 0), ("Seg", Purpose::Mask, 0)];
    all.map(|(name, purpose, grey)| Output {
        name: name.to_owned(),
        purpose,
        terms: Vec::new(),
        blank: Rgb(grey, grey, grey),
    })
    .to_vec()
}

/// A square's haematoxylin as it would look alone, its DAB as brightness, and a mask.
pub fn pictures(pixels: &[[u8; 3]]) -> [Vec<[u8; 3]>; 3] {
    let (side, [fine, round, wide]) = (pixels.len().isqrt(), BLURS);
    let (haematoxylin, dab) = densities(pixels);
    let mixed = |a: f32, b: f32| {
        Vec::from_iter(haematoxylin.iter().zip(&dab).map(|(first, second)| a * first + b * second))
    };
    // DAB is far darker, and would hide the pale nuclei around it.
    let sum = Vec::from_iter(mixed(1.0, 0.6).into_iter().map(|own| own.min(1.0)));
    let lead = blurred(&mixed(-0.5, 1.0), side, fine);
    let mut contrast = blurred(&sum, side, fine);
    let palest = *contrast.clone().select_nth_unstable_by(pixels.len() / 50, f32::total_cmp).1;
    for (own, around) in contrast.iter_mut().zip(blurred(&sum, side, wide)) {
        *own = ((*own - around) / CONTRAST).min((*own - palest) / DEPTH);
    }
    let shapes =
        blurred(&Vec::from_iter(contrast.iter().map(|&own| f32::from(own > 1.0))), side, round);

    let mask = necks(&shapes, side).zip(contrast).zip(lead).map(|((is_neck, contrast), lead)| {
        // So that a contrast of 1 is the usual threshold, and none is too much to tell apart.
        let strength = (255.0 * contrast.max(0.0) / (contrast.max(0.0) + 1.125)).ceil() as u8;
        match (is_neck, lead > POSITIVE) {
            (true, _) => [0, strength.saturating_mul(2), 0],
            (false, true) => [strength, 0, 0],
            (false, false) => [0, 0, strength],
        }
    });
    let level = |density: f32| (160.0 * density) as u8;
    let looks: [_; 256] = std::array::from_fn(|level| {
        STAINS[0].map(|own| (255.0 * 10_f32.powf(-own * level as f32 / 160.0)) as u8)
    });
    [
        haematoxylin.iter().map(|&own| looks[usize::from(level(own))]).collect(),
        dab.iter().map(|&own| [level(own); 3]).collect(),
        mask.collect(),
    ]
}

/// The amounts of the two stains that best explain each pixel. Lamps and cameras have a tint, so the palest
/// fiftieth of each channel stands for white.
fn densities(pixels: &[[u8; 3]]) -> (Vec<f32>, Vec<f32>) {
    let density = [0, 1, 2].map(|channel| {
        let mut levels = Vec::from_iter(pixels.iter().map(|pixel| pixel[channel].max(1)));
        let white = f32::from(*levels.select_nth_unstable(pixels.len() * 49 / 50).1);
        std::array::from_fn::<_, 256, _>(|light| (white / light.max(1) as f32).log10())
    });
    let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let overlap = dot(STAINS[0], STAINS[1]);
    let each = pixels.iter().map(|pixel| {
        let [first, second] = STAINS.map(|stain| {
            dot(stain, [0, 1, 2].map(|channel| density[channel][usize::from(pixel[channel])]))
                / (1.0 - overlap * overlap)
        });
        (first - overlap * second, second - overlap * first)
    });
    each.unzip()
}

/// A Gaussian blur of a square, whose edges are repeated beyond it.
fn blurred(values: &[f32], side: usize, deviation: f32) -> Vec<f32> {
    let reach = (3.0 * deviation) as usize;
    let taps = Vec::from_iter(
        (0..=2 * reach).map(|tap| (-0.5 * (tap.abs_diff(reach) as f32 / deviation).powi(2)).exp()),
    );
    let total: f32 = taps.iter().sum();
    let down_and_turned = |values: &[f32]| {
        let (mut turned, mut sums) = (vec![0.0; values.len()], vec![0.0; side]);
        for row in 0..side {
            sums.fill(0.0);
            for (other, tap) in (row..).zip(&taps) {
                let other = &values[other.saturating_sub(reach).min(side - 1) * side..][..side];
                sums.iter_mut().zip(other).for_each(|(sum, value)| *sum += tap * value);
            }
            turned[row..]
                .iter_mut()
                .step_by(side)
                .zip(&sums)
                .for_each(|(own, sum)| *own = sum / total);
        }
        turned
    };
    down_and_turned(&down_and_turned(values))
}

/// Whether each pixel is on a low watershed between two peaks.
fn necks(heights: &[f32], side: usize) -> impl Iterator<Item = bool> {
    let around = move |pixel: usize| {
        let [rows, columns] =
            [pixel / side, pixel % side].map(|at| at.saturating_sub(1)..side.min(at + 2));
        rows.flat_map(move |row| columns.clone().map(move |column| row * side + column))
    };
    let uphill = |pixel| {
        around(pixel)
            .fold(pixel, |best, other| if heights[other] > heights[best] { other } else { best })
    };
    let mut peaks = Vec::from_iter((0..heights.len()).map(uphill));
    for pixel in 0..peaks.len() {
        while peaks[peaks[pixel]] != peaks[pixel] {
            peaks[pixel] = peaks[peaks[pixel]];
        }
    }
    (0..heights.len()).map(move |pixel| {
        let is_parted = |other: usize| {
            peaks[other] > peaks[pixel]
                && heights[pixel] < NECK * heights[peaks[pixel]].min(heights[peaks[other]])
        };
        around(pixel).any(is_parted)
    })
}
