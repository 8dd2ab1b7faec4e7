//! PNG and JPEG. As in the page, a note in the file on how to turn the picture is not followed.

use std::io::BufReader;

use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage};
use milscope_formats::{Bytes, limits};

use crate::tiles::{Tiles, on_white};
use crate::{Error, Result};

/// A picture that is its own only tile.
pub(crate) struct Plain {
    bytes: Bytes,
    size: [u32; 2],
}

impl Plain {
    pub fn open(bytes: &Bytes) -> Result<Self> {
        let size = decoder(bytes)?.dimensions().into();
        let remedy = "save the slide as a tiled TIFF, or at a lower magnification";
        Error::unless_within(size, limits::PICTURE_PIXELS, "pixels", remedy)?;
        Ok(Self { bytes: bytes.clone(), size })
    }
}

impl Tiles for Plain {
    fn size(&self) -> [u32; 2] {
        self.size
    }

    fn decode(&self, _: [u32; 2]) -> Result<Option<RgbImage>> {
        let image = DynamicImage::from_decoder(decoder(&self.bytes)?).map_err(damaged)?;
        if image.color().has_alpha() {
            let image = image.into_rgba8();
            return Ok(Some(RgbImage::from_fn(image.width(), image.height(), |x, y| {
                let [colour @ .., alpha] = image[(x, y)].0;
                colour.map(|colour| on_white(colour, alpha)).into()
            })));
        }
        Ok(Some(image.into_rgb8()))
    }
}

fn decoder(bytes: &Bytes) -> Result<impl ImageDecoder + use<>> {
    let reader = ImageReader::new(BufReader::new(bytes.reader())).with_guessed_format();
    reader.map_err(milscope_formats::Error::from)?.into_decoder().map_err(damaged)
}

fn damaged(cause: image::ImageError) -> Error {
    milscope_formats::Error::damaged("picture")(cause).into()
}
