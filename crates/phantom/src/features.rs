//! A patch's features, measured from its pixels and from nothing else.

use std::sync::LazyLock;

use image::RgbImage;
use milscope_core::training::synthetic::FEATURES;

/// The side of a patch as it is measured, in pixels.
pub(crate) const SIDE: usize = 24;
const PIXELS: usize = SIDE * SIDE;

/// The haematoxylin from which a pixel is taken for nucleus.
const NUCLEAR: f32 = 0.75;

/// The optical density of each level of light.
static DENSITY: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|light| -libm::logf((light as f32).max(1.0) / 246.0)));

/// The [features](FEATURES) of the patch whose top left pixel is at `[left, top]`.
pub(crate) fn measure(image: &RgbImage, [left, top]: [usize; 2]) -> [f32; FEATURES.len()] {
    let (all, width, density) = (image.as_chunks::<3>().0, image.width() as usize, &*DENSITY);
    let (mut light, mut haematoxylin, mut eosin) = ([0; 3], [0.0; PIXELS], [0.0; PIXELS]);
    for index in 0..PIXELS {
        let pixel = all[(top + index / SIDE) * width + left + index % SIDE];
        light = [0, 1, 2].map(|band| light[band] + u32::from(pixel[band]));
        // The usual stain's two dyes, unmixed. This slide's own stain is not known.
        let [red, green, _] = pixel.map(|light| density[usize::from(light)]);
        haematoxylin[index] = 1.85 * red - 0.194 * green;
        eosin[index] = 1.334 * green - 1.635 * red;
    }

    let [red, green, blue] = light.map(|sum| sum as f32 / (255 * PIXELS) as f32);
    let share = |is_so: fn(f32, f32) -> bool| {
        haematoxylin.iter().zip(eosin).filter(|&(&h, e)| is_so(h, e)).count() as f32 / PIXELS as f32
    };
    let nuclear = rows(&haematoxylin, |amount| amount > NUCLEAR);
    let bodies = shrunk(&nuclear);
    let steps = haematoxylin.iter().zip(&haematoxylin[SIDE..]).map(|(a, b)| (a - b).abs());
    [
        red,
        green,
        blue,
        mean(&haematoxylin),
        mean(&eosin),
        deviation(&haematoxylin),
        deviation(&eosin),
        haematoxylin.iter().copied().fold(0.0, f32::max) / 2.0,
        share(|h, e| h + e < 0.1),
        share(|h, _| (0.2..NUCLEAR).contains(&h)),
        area(&nuclear),
        share(|h, _| h > 2.0 * NUCLEAR),
        area(&bodies),
        area(&bodies) / (area(&nuclear) + 0.05),
        steps.sum::<f32>() / (PIXELS - SIDE) as f32,
        share(|_, e| e < -0.2),
    ]
}

/// A mask, with a bit for each pixel of a row.
fn rows(values: &[f32; PIXELS], is_set: impl Fn(f32) -> bool) -> Vec<u32> {
    let bits =
        |row: &[f32]| row.iter().fold(0, |bits, &value| bits << 1 | u32::from(is_set(value)));
    values.chunks(SIDE).map(bits).collect()
}

/// The pixels whose four neighbours are all set too. Little is left of a small nucleus.
fn shrunk(mask: &[u32]) -> Vec<u32> {
    mask.array_windows().map(|[up, row, down]| up & down & row & row << 1 & row >> 1).collect()
}

fn area(mask: &[u32]) -> f32 {
    mask.iter().map(|row| row.count_ones()).sum::<u32>() as f32 / PIXELS as f32
}

fn mean(values: &[f32; PIXELS]) -> f32 {
    // By columns, which the processor adds several at a time.
    let add = |sums: [f32; SIDE], row: &[f32; SIDE]| {
        std::array::from_fn(|column| sums[column] + row[column])
    };
    values.as_chunks().0.iter().fold([0.0; SIDE], add).iter().sum::<f32>() / PIXELS as f32
}

fn deviation(values: &[f32; PIXELS]) -> f32 {
    let middle = mean(values);
    mean(&values.map(|value| (value - middle) * (value - middle))).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stain;

    #[test]
    fn a_square_of_known_dye_measures_as_worked_out_by_hand() {
        let colour = Stain::USUAL.colourer();
        let dyes = |x, y| if (4..10).contains(&x) && (4..10).contains(&y) { 1.0 } else { 0.0 };
        let image = RgbImage::from_fn(30, 24, |x, y| colour([dyes(x, y), 0.4, 0.0]).into());
        let features = measure(&image, [2, 0]);

        let dyed: f32 = 36.0 / 576.0;
        for (name, expected) in [
            ("Haematoxylin", dyed),
            ("Eosin", 0.4),
            ("Spread of haematoxylin", (dyed * (1.0 - dyed)).sqrt()),
            ("Darkest point", 0.5),
            ("Empty area", 0.0),
            ("Nuclear area", dyed),
            ("Area deep in nuclei", 16.0 / 576.0),
            ("Edges", 12.0 / 552.0),
        ] {
            let actual = features[FEATURES.iter().position(|&own| own == name).unwrap()];
            assert!((actual - expected).abs() < 0.01, "{name}: {actual}, not {expected}");
        }
    }
}
