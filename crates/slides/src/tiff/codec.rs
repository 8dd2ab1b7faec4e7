//! The two kinds of compression that are left to decoders of their own.

use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

const START: &[u8] = b"\xff\xd8";
const END: &[u8] = b"\xff\xd9";
/// Adobe's marker for samples that are red, green and blue. A stream's own markers overrule it,
/// which is right for Bio-Formats' files, whose tags say RGB of streams that are not.
const AS_RGB: &[u8] = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0";

/// Decoded pixels, row after row, each with all its samples.
pub(super) struct Samples {
    pub values: Vec<u8>,
    pub size: [u32; 2],
}

/// Decodes a JPEG stream of at most this `size`. Its tables may be apart, and may be all it says of
/// its colours.
pub(super) fn jpeg(
    stream: &[u8],
    tables: &[u8],
    is_rgb: bool,
    samples: u32,
    [width, height]: [u32; 2],
) -> Result<Samples, String> {
    let body = stream.strip_prefix(START).ok_or("it is not JPEG")?;
    let padding = body.iter().rev().take_while(|&&byte| byte == 0).count();
    if !body[..body.len() - padding].ends_with(END) {
        return Err("it is cut short".to_owned());
    }
    let tables = tables.strip_prefix(START).and_then(|rest| rest.strip_suffix(END));
    let marker = if is_rgb { AS_RGB } else { &[] };
    let whole = [START, marker, tables.unwrap_or_default(), body].concat();

    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(if samples == 1 { ColorSpace::Luma } else { ColorSpace::RGB });
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&whole), options);
    let values = decoder.decode().map_err(|cause| cause.to_string().trim().replace('"', ""))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Ok(Samples { values, size: [width as u32, height as u32] })
}

/// Decodes a JPEG 2000 stream of at most this size.
pub(super) fn jpeg_2000(
    stream: &[u8],
    is_ycbcr: bool,
    samples: u32,
    most: [u32; 2],
) -> Result<Samples, String> {
    let settings = DecodeSettings { strict: true, ..DecodeSettings::default() };
    // A bare codestream does not say what its colours are, and the decoder must not guess.
    let is_bare = stream.starts_with(b"\xff\x4f");
    let image = if is_bare {
        Image::from_codestream(stream, samples as u8, &settings)
    } else {
        Image::new(stream, &settings)
    };
    let image = image.map_err(|cause| cause.to_string())?;
    let size = [image.width(), image.height()];
    if size[0] > most[0] || size[1] > most[1] {
        return Err("it is too large".to_owned());
    }
    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(|cause| cause.to_string())?;
    let mut values = decoded.data_u8().map_err(|cause| cause.to_string())?;
    if is_ycbcr && is_bare && samples == 3 {
        values.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = rgb(*pixel));
    }
    Ok(Samples { values, size })
}

/// As JFIF defines it.
fn rgb([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let [blue, red] = [blue, red].map(|chroma| f32::from(chroma) - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|offset| (f32::from(luma) + offset + 0.5) as u8)
}
