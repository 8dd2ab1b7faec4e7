//! The tissue, as it goes under a figure and into the page.

use milscope_core::geometry::Transform;
use milscope_render::Pixmap;
use milscope_slides::RgbImage;

use crate::Error;

/// A PNG that is quick to write. One of no pixels is no bytes.
pub fn png(picture: &RgbImage) -> Result<Vec<u8>, Error> {
    if picture.is_empty() {
        return Ok(Vec::new());
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fastest);
    let mut file = encoder.write_header()?;
    file.write_image_data(picture)?;
    file.finish()?;
    Ok(bytes)
}

/// Paints a picture, giving each pixel of `image` the mean of a few points within it.
pub(crate) fn paint(picture: &RgbImage, image: &mut Pixmap, image_from_picture: Transform) {
    let Transform { scale, offset } = image_from_picture.inverse();
    let across = (scale.ceil() as u32).clamp(2, 6);
    let sources = |pixel: usize, offset: f64, limit: u32| {
        let places =
            (0..across).map(|step| pixel as f64 + (f64::from(step) + 0.5) / f64::from(across));
        let places = places.map(|place| place * scale + offset);
        Vec::from_iter(places.filter(|at| (0.0..limit.into()).contains(at)).map(|at| at as usize))
    };
    let (width, pixels) = (picture.width(), picture.as_chunks::<3>().0);
    let columns = Vec::from_iter((0..image.width()).map(|x| sources(x, offset.x, width)));
    for y in 0..image.height() {
        let rows = sources(y, offset.y, picture.height());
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
