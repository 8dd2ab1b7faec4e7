//! A part of a slide at a lower resolution than any level has.

use image::RgbImage;
use milscope_core::geometry::{Rect, Transform, Vec2};

use crate::Result;
use crate::tiles::{WHITE, Window, paste, point, runs};

/// A part of a slide, reduced.
#[derive(Clone)]
pub struct Glimpse {
    /// Its pixels, of which there may be none.
    pub image: RgbImage,
    /// From those to level 0's.
    pub slide_from_image: Transform,
}

impl Glimpse {
    /// In its own pixels.
    pub fn size(&self) -> Vec2 {
        point(self.image.dimensions().into())
    }

    /// The part of level 0 that it covers.
    pub fn area(&self) -> Rect {
        self.slide_from_image.rect(Rect::of_size(self.size()))
    }
}

/// Averages squares of the pixels of a level of this `size`, whose tiles `feed` gives.
pub(crate) fn reduce(
    area: Rect,
    scale: f64,
    downsample: f64,
    size: [u32; 2],
    feed: impl FnOnce(Window, &mut dyn FnMut([u32; 2], &RgbImage, &Window)) -> Result<()>,
) -> Result<Glimpse> {
    // The sums of a larger square would overflow.
    let step = ((1.01 * scale / downsample) as u32).clamp(1, 4096);
    let scale = downsample * f64::from(step);
    let [min, max] = [area.min, area.max].map(|corner| <[f64; 2]>::from(corner / scale));
    let window = [0, 1].map(|axis| {
        let pixel = |square: f64| (square as u32).saturating_mul(step).min(size[axis]);
        pixel(min[axis].floor())..pixel(max[axis].ceil())
    });
    let [width, height] = window.each_ref().map(|span| (span.len() as u32).div_ceil(step));
    let offset = point(window.each_ref().map(|span| span.start)) * downsample;

    let slide_from_image = Transform { scale, offset };
    if step == 1 {
        let mut image = RgbImage::from_pixel(width, height, WHITE.into());
        feed(window, &mut |corner, tile, window| paste(corner, tile, window, &mut image))?;
        return Ok(Glimpse { image, slide_from_image });
    }

    // How far red, green and blue fall short of white, which is what a missing tile is.
    let mut sums = vec![[0_u32; 3]; width as usize * height as usize];
    feed(window.clone(), &mut |corner, tile, window| {
        for ([x, y], pixels) in runs(corner, tile, window) {
            let (head, rest) = pixels.split_at(pixels.len().min((step - x % step) as usize));
            let row = &mut sums[(y / step * width + x / step) as usize..];
            for (sum, part) in
                row.iter_mut().zip([head].into_iter().chain(rest.chunks(step as usize)))
            {
                *sum = part.iter().fold(*sum, |sum, pixel| {
                    std::array::from_fn(|channel| sum[channel] + u32::from(!pixel[channel]))
                });
            }
        }
    })?;
    let image = RgbImage::from_fn(width, height, |x, y| {
        let side = |axis: usize, index| step.min(window[axis].len() as u32 - index * step);
        let share = 1.0 / (side(0, x) * side(1, y)) as f32;
        sums[(y * width + x) as usize].map(|sum| !((sum as f32 * share + 0.5) as u8)).into()
    });
    Ok(Glimpse { image, slide_from_image })
}
