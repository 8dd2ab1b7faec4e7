//! A picture at any zoom.

use milscope_core::geometry::Transform;
use milscope_core::ihc::Raster;
use milscope_core::layout::Layout;

use crate::{Paint, Pixmap};

impl Paint for Raster {
    fn paint(&self, image: &mut Pixmap, _: &Layout, image_from_slide: Transform, _: f64) {
        paint_picture(
            self.pixels(),
            self.area.size[0] as usize,
            image,
            image_from_slide * Transform::shift(self.area.rect().min),
        );
    }
}

/// Paints a picture whose rows are `width` long, giving each pixel of `image` the mean of a few points within it.
pub fn paint_picture(
    pixels: &[[u8; 3]],
    width: usize,
    image: &mut Pixmap,
    image_from_picture: Transform,
) {
    let Transform { scale, offset } = image_from_picture.inverse();
    let across = (scale.ceil() as u32).clamp(2, 6);
    let sources = |pixel: usize, offset: f64, limit: usize| {
        let places =
            (0..across).map(|step| pixel as f64 + (f64::from(step) + 0.5) / f64::from(across));
        let places = places.map(|place| place * scale + offset);
        Vec::from_iter(places.filter(|at| (0.0..limit as f64).contains(at)).map(|at| at as usize))
    };
    let columns = Vec::from_iter((0..image.width()).map(|x| sources(x, offset.x, width)));
    for y in 0..image.height() {
        let rows = sources(y, offset.y, pixels.len() / width);
        for (pixel, columns) in image.row_mut(y).iter_mut().zip(&columns) {
            let mut sums = [0; 3];
            for (row, column) in
                rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
            {
                let source = pixels[row * width + column];
                sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(source[channel]));
            }
            if let count @ 1.. = rows.len() * columns.len() {
                let [red, green, blue] = sums.map(|sum| (sum / count) as u8);
                *pixel = [red, green, blue, u8::MAX];
            }
        }
    }
}
