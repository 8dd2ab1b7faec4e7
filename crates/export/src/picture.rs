//! A picture of the tissue.

use std::io::BufReader;

use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage, imageops};
use milscope_core::geometry::{Transform, Vec2};
use milscope_core::layout::Layout;
use milscope_core::picture::{Alignment, TissueMask};
use milscope_formats::{Bytes, Error, Result, limits};
use milscope_render::Pixmap;

/// The longer side of the copy in which tissue is looked for.
const MASK_SIZE: u32 = 600;

/// A decoded PNG or JPEG. As in the page, a note in it on how to turn it is not followed.
pub struct Picture(RgbImage);

impl Picture {
    /// Decodes a file, unless it has too many pixels.
    pub fn decode(bytes: &Bytes) -> Result<Self> {
        let damaged = |cause: image::ImageError| Error::Damaged {
            format: "picture",
            detail: cause.to_string(),
        };
        let reader = ImageReader::new(BufReader::new(bytes.reader())).with_guessed_format()?;
        let decoder = reader.into_decoder().map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        match (width as usize).saturating_mul(height as usize) {
            count if count > limits::PICTURE_PIXELS => Err(Error::TooLarge {
                what: "pixels",
                count,
                limit: limits::PICTURE_PIXELS,
                remedy: "save the slide at a lower magnification",
            }),
            _ => Ok(Self(on_white(DynamicImage::from_decoder(decoder).map_err(damaged)?))),
        }
    }

    /// Works out where it belongs under some patches.
    pub fn align(&self, layout: &Layout) -> Alignment {
        let (width, height) = self.0.dimensions();
        let step = width.max(height).div_ceil(MASK_SIZE);
        let small = imageops::thumbnail(&self.0, width.div_ceil(step), height.div_ceil(step));
        let mask = TissueMask::new(small.as_chunks().0, small.width() as usize);
        Alignment::find(Vec2::new(width.into(), height.into()), &mask, layout)
    }

    /// Paints it, giving each pixel of `image` the mean of a few points within it.
    pub(crate) fn paint(&self, image: &mut Pixmap, image_from_picture: Transform) {
        let Transform { scale, offset } = image_from_picture.inverse();
        let across = (scale.ceil() as u32).clamp(2, 6);
        let sources = |pixel: usize, offset: f64, limit: u32| {
            let places =
                (0..across).map(|step| pixel as f64 + (f64::from(step) + 0.5) / f64::from(across));
            let places = places.map(|place| place * scale + offset);
            Vec::from_iter(
                places.filter(|at| (0.0..limit.into()).contains(at)).map(|at| at as usize),
            )
        };
        let (width, pixels) = (self.0.width(), self.0.as_chunks::<3>().0);
        let columns = Vec::from_iter((0..image.width()).map(|x| sources(x, offset.x, width)));
        for y in 0..image.height() {
            let rows = sources(y, offset.y, self.0.height());
            for (pixel, columns) in image.row_mut(y).iter_mut().zip(&columns) {
                let mut sums = [0; 3];
                for (row, column) in
                    rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
                {
                    let source = pixels[row * width as usize + column];
                    sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(source[channel]));
                }
                if let count @ 1.. = rows.len() * columns.len() {
                    pixel[..3].copy_from_slice(&sums.map(|sum| (sum / count) as u8));
                }
            }
        }
    }
}

/// OpenSlide leaves what was not scanned transparent, and black underneath.
fn on_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let (own, mut seen) = (image[(x, y)].0, [u8::MAX; 4]);
        Pixmap::tint(&mut seen, own, f32::from(own[3]) / 255.0);
        [seen[0], seen[1], seen[2]].into()
    })
}
