//! What one directory of a TIFF file says.

use std::io::{Read, Seek};

use milscope_core::geometry::Vec2;
use tiff::decoder::Decoder;
use tiff::decoder::ifd::Value;
use tiff::tags::{IfdPointer, Tag};

use crate::{Error, Result};

const HAMAMATSU: Tag = Tag::Unknown(65_420);
const XMP: Tag = Tag::Unknown(700);

/// Pixels that are said to be larger than this many micrometres are a printer's, as at 300 dots an inch.
const LARGEST_PIXEL: f64 = 10.0;

/// One picture in a file.
pub(super) struct Page {
    pub pointer: IfdPointer,
    pub next: Option<IfdPointer>,
    /// Its SubIFDs.
    pub children: Vec<IfdPointer>,
    pub size: [u32; 2],
    /// The size of its tiles, unless it is in strips.
    pub tile: Option<[u32; 2]>,
    pub strip_rows: u32,
    /// Whether it is marked as a smaller copy of another.
    pub is_reduced: bool,
    pub compression: u32,
    pub photometric: u32,
    pub samples: u32,
    pub bits: u32,
    pub is_unsigned: bool,
    pub is_planar: bool,
    /// What a sample after the colours means: 1 for premultiplied alpha, 2 for plain alpha.
    pub extra_sample: u32,
    pub jpeg_tables: Vec<u8>,
    pub description: String,
    pub software: String,
    /// The format that it is a sign of, if that only looks like a pyramid.
    pub foreign_format: Option<&'static str>,
    /// In micrometres, by the standard tags.
    pub pixel_size: Option<Vec2>,
}

impl Page {
    pub fn read(file: &mut Decoder<impl Read + Seek>, pointer: IfdPointer) -> Result<Self> {
        let directory = file.read_directory(pointer)?;
        let mut tags = file.read_directory_tags(&directory);
        let mut bytes = |tag| -> Result<Vec<u8>> {
            let mut buffer = tiff::tags::ValueBuffer::empty(tiff::tags::Type::BYTE);
            tags.find_tag_buf(tag, &mut buffer)?;
            Ok(buffer.as_bytes().to_vec())
        };
        let jpeg_tables = bytes(Tag::JPEGTables)?;
        let mut text = |tag| -> Result<String> {
            Ok(String::from_utf8_lossy(&bytes(tag)?).trim_end_matches('\0').to_owned())
        };
        let (description, software) = (text(Tag::ImageDescription)?, text(Tag::Software)?);
        let signs = [
            (directory.contains(HAMAMATSU), "Hamamatsu NDPI"),
            (description.contains("leica-microsystems.com/scn"), "Leica SCN"),
            (text(XMP)?.contains("<iScan"), "Ventana BIF"),
        ];

        let children = tags.find_tag(Tag::SubIfd)?.map(Value::into_u64_vec).transpose()?;
        let [across, down] =
            [Tag::XResolution, Tag::YResolution].map(|tag| match tags.find_tag(tag) {
                Ok(Some(Value::Rational(pixels, units))) => f64::from(units) / f64::from(pixels),
                _ => f64::NAN,
            });
        let mut number = |tag, default: u32| -> Result<u32> {
            let all = tags.find_tag_unsigned_vec(tag)?;
            Ok(all.and_then(|all| all.into_iter().max()).unwrap_or(default))
        };
        let microns = match number(Tag::ResolutionUnit, 2)? {
            2 => 25_400.0,
            3 => 10_000.0,
            _ => f64::NAN,
        };
        let size = [number(Tag::ImageWidth, 0)?, number(Tag::ImageLength, 0)?];
        let tile = [number(Tag::TileWidth, 0)?, number(Tag::TileLength, 0)?];
        if size.iter().any(|side| !(1..1 << 30).contains(side)) {
            return Err(Error::tiff("a page has an impossible size"));
        }
        Ok(Self {
            pointer,
            next: directory.next(),
            children: children.into_iter().flatten().map(IfdPointer).collect(),
            size,
            tile: Some(tile).filter(|tile| !tile.contains(&0)),
            strip_rows: number(Tag::RowsPerStrip, u32::MAX)?.clamp(1, size[1]),
            is_reduced: number(Tag::NewSubfileType, 0)? & 1 == 1,
            compression: number(Tag::Compression, 1)?,
            photometric: number(Tag::PhotometricInterpretation, 1)?,
            samples: number(Tag::SamplesPerPixel, 1)?,
            bits: number(Tag::BitsPerSample, 1)?,
            is_unsigned: number(Tag::SampleFormat, 1)? == 1,
            is_planar: number(Tag::PlanarConfiguration, 1)? == 2,
            extra_sample: number(Tag::ExtraSamples, 0)?,
            pixel_size: Some(Vec2::new(across, down) * microns)
                .filter(|size| size.x.min(size.y) > 0.0 && size.x + size.y <= 2.0 * LARGEST_PIXEL),
            foreign_format: signs
                .into_iter()
                .find_map(|(is_there, format)| is_there.then_some(format)),
            jpeg_tables,
            description,
            software,
        })
    }

    pub fn pixels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }
}
