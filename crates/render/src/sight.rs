//! A patch, and over it where a classifier found its class.

use milscope_core::colour::{ColourMap, Rgb};
use milscope_core::patches::Sight;
use milscope_core::resample::Filter;

use crate::Pixmap;

/// The colours of Grad-CAM.
pub const HEAT: ColourMap = ColourMap::Viridis;

/// Paints a patch. Any heat lies over the middle `crop` pixels, which are all that the classifier saw.
pub fn paint_sight(Sight { pixels, heat }: &Sight, crop: usize) -> Pixmap {
    let side = (pixels.len() / 3).isqrt();
    let mut image = Pixmap::filled(side, side, [u8::MAX; 4]);
    for (y, row) in pixels.as_chunks::<3>().0.chunks(side).enumerate() {
        image
            .row_mut(y)
            .iter_mut()
            .zip(row)
            .for_each(|(pixel, own)| pixel[..3].copy_from_slice(own));
    }
    if let Some(heat) = heat {
        let (smooth, margin) =
            (Filter::Bilinear.resize_square(heat, [heat.len().isqrt(), crop]), (side - crop) / 2);
        for (y, row) in (margin..).zip(smooth.chunks(crop)) {
            for (pixel, &level) in image.row_mut(y)[margin..].iter_mut().zip(row) {
                let Rgb(r, g, b) = HEAT.at(level.into());
                Pixmap::tint(pixel, [r, g, b, u8::MAX], 0.55);
            }
        }
    }
    image
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heat_lies_over_the_crop_alone_and_in_its_own_corner() {
        let sight = Sight { pixels: vec![0; 3 * 64], heat: Some(vec![0.0, 1.0, 0.0, 0.0]) };
        let mut image = paint_sight(&sight, 4);
        let mut green = |x, y| image.pixel_mut(x, y).unwrap()[1];
        assert_eq!([green(1, 2), green(6, 2), green(2, 6)], [0; 3]);
        assert!(green(5, 2) > 100 && green(2, 5) < 10);
    }
}
