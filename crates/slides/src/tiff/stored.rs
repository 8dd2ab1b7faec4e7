//! The tiles or strips of one page.

use std::io::BufReader;
use std::sync::{Mutex, OnceLock, PoisonError};

use image::RgbImage;
use milscope_formats::{Bytes, limits};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::codec::{self, Samples};
use super::page::Page;
use super::rerouted::Rerouted;
use crate::slide::once;
use crate::tiles::{Tiles, on_white};
use crate::{Error, Result};

const RGB: u32 = 2;
const YCBCR: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    /// One that the `tiff` crate has.
    Lossless,
    Jpeg,
    Jpeg2000 {
        is_ycbcr: bool,
    },
}

pub(super) struct Stored {
    bytes: Bytes,
    page: Page,
    codec: Codec,
    is_all_scanned: bool,
    /// It has an entry for each tile, so it is read only for a level that is used.
    index: OnceLock<Index>,
}

struct Index {
    offsets: Vec<u64>,
    lengths: Vec<u64>,
    decoder: Mutex<Decoder<BufReader<Rerouted>>>,
}

impl Stored {
    pub fn new(bytes: &Bytes, page: Page, is_all_scanned: bool) -> Result<Self> {
        let unsupported = |what| Err(Error::Unsupported(what));
        let codec = match page.compression {
            1 | 5 | 8 | 32_773 | 32_946 => Codec::Lossless,
            7 => Codec::Jpeg,
            33_003 => Codec::Jpeg2000 { is_ycbcr: true },
            33_005 => Codec::Jpeg2000 { is_ycbcr: false },
            33_004 | 34_712 => Codec::Jpeg2000 { is_ycbcr: page.photometric == YCBCR },
            other => return unsupported(format!("compression number {other}")),
        };
        match (page.bits, page.photometric, page.samples) {
            (8, 1, 1) | (8, RGB, 3) if page.is_unsigned => {}
            (8, RGB, 4) if codec == Codec::Lossless && page.is_unsigned => {}
            (8, YCBCR, 3) if codec != Codec::Lossless && !page.is_planar => {}
            (8, 1, samples @ 2..) => return unsupported(format!("{samples} channels")),
            (8, ..) => return unsupported("colours that are neither RGB nor grey".to_owned()),
            (bits, ..) => return unsupported(format!("{bits} bits a sample")),
        }
        let stored =
            Self { bytes: bytes.clone(), page, codec, is_all_scanned, index: OnceLock::new() };
        let (what, remedy) = ("pixels in one tile or strip", "save it as a tiled TIFF");
        Error::unless_within(stored.size(), limits::PICTURE_PIXELS, what, remedy)?;
        Ok(stored)
    }

    fn index(&self) -> Result<&Index> {
        once(&self.index, || {
            let mut decoder =
                Decoder::new(BufReader::new(Rerouted::to(self.page.pointer, &self.bytes)?))?;
            let [offsets, lengths] = match self.page.tile {
                Some(_) => [Tag::TileOffsets, Tag::TileByteCounts],
                None => [Tag::StripOffsets, Tag::StripByteCounts],
            };
            let (offsets, lengths) =
                (decoder.get_tag_u64_vec(offsets)?, decoder.get_tag_u64_vec(lengths)?);
            Ok(Index { offsets, lengths, decoder: Mutex::new(decoder) })
        })
    }

    /// One entry of the index, which has this many `samples` for each pixel of at least this `size`.
    fn chunk(&self, number: u32, samples: u32, size: [u32; 2]) -> Result<Option<Samples>> {
        let Index { offsets, lengths, decoder } = self.index()?;
        let entry = offsets.get(number as usize).zip(lengths.get(number as usize));
        let stream = match entry.ok_or_else(|| damaged("it is not listed"))? {
            (_, 0) => return Ok(None),
            (&offset, &length) if offset.saturating_add(length) > self.bytes.size() => {
                return Err(damaged("the file ends before it"));
            }
            (&offset, &length) => move || self.bytes.read(offset, length),
        };
        let decoded = match self.codec {
            Codec::Jpeg => {
                let is_rgb = self.page.photometric == RGB && samples == 3;
                codec::jpeg(&stream()?, &self.page.jpeg_tables, is_rgb, samples, self.size())
            }
            Codec::Jpeg2000 { is_ycbcr } => {
                codec::jpeg_2000(&stream()?, is_ycbcr, samples, self.size())
            }
            Codec::Lossless => {
                match decoder.lock().unwrap_or_else(PoisonError::into_inner).read_chunk(number) {
                    Ok(DecodingResult::U8(mut values)) => {
                        // It leaves the padding below the last tiles of all planes but the first.
                        values.truncate(size[0] as usize * size[1] as usize * samples as usize);
                        Ok(Samples { values, size })
                    }
                    other => Err(other.err().map_or_default(|cause| cause.to_string())),
                }
            }
        };
        let decoded @ Samples { size: [width, height], .. } = decoded.map_err(damaged)?;
        let count = width as usize * height as usize * samples as usize;
        let fits = width >= size[0] && height >= size[1] && decoded.values.len() == count;
        fits.then_some(Some(decoded)).ok_or_else(|| damaged("it has the wrong size"))
    }
}

impl Tiles for Stored {
    fn size(&self) -> [u32; 2] {
        self.page.tile.unwrap_or([self.page.size[0], self.page.strip_rows])
    }

    fn is_all_scanned(&self) -> bool {
        self.is_all_scanned
    }

    fn decode(&self, place: [u32; 2]) -> Result<Option<RgbImage>> {
        let (Page { size, samples, is_planar, extra_sample, .. }, tile) = (&self.page, self.size());
        let [columns, rows] = [0, 1].map(|axis| size[axis].div_ceil(tile[axis]));
        let within = [0, 1].map(|axis| tile[axis].min(size[axis] - place[axis] * tile[axis]));
        let planes = if *is_planar { *samples } else { 1 };
        let plane = |plane: u32| {
            let number = (plane * rows + place[1]).saturating_mul(columns).saturating_add(place[0]);
            self.chunk(number, samples / planes, within)
        };
        let Some(mut planes) = (0..planes).map(plane).collect::<Result<Option<Vec<_>>>>()? else {
            return Ok(None);
        };
        if let ([Samples { values, size }], 3) = (&mut planes[..], samples) {
            return Ok(RgbImage::from_raw(size[0], size[1], std::mem::take(values)));
        }

        let together = *samples as usize / planes.len();
        Ok(Some(RgbImage::from_fn(within[0], within[1], |x, y| {
            let sample = |index: usize| {
                let Samples { values, size } = &planes[index / together];
                values[(y as usize * size[0] as usize + x as usize) * together + index % together]
            };
            let colour = |channel| match (samples, extra_sample) {
                (1, _) => sample(0),
                (4, 1) => sample(channel).saturating_add(!sample(3)),
                (4, 2) => on_white(sample(channel), sample(3)),
                _ => sample(channel),
            };
            [0, 1, 2].map(colour).into()
        })))
    }
}

fn damaged(detail: impl ToString) -> Error {
    milscope_formats::Error::damaged("tile")(detail).into()
}
