//! A picture as a file.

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
