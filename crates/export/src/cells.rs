//! Cells as GeoJSON for QuPath, and as DeepLIIF's two pictures of them.

use milscope_core::geometry::Transform;
use milscope_core::ihc::{Call, Census, Raster};
use milscope_render::{CellStyle, Pixmap, call_colour, paint_cells};
use milscope_slides::RgbImage;

use crate::qupath::{Classification, Feature, Properties, corners, union, write_collection};
use crate::{Error, picture};

/// The rows that are painted at a time.
const BAND: usize = 256;
/// The width of an outline.
const OUTLINE: f64 = 2.0;

/// A detection for each cell that is counted, along the edges of its pixels.
pub fn geojson(census: &Census) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let counted = census.each().filter(|&(_, call, _)| call != Call::Ignored);
    write_collection(
        &mut bytes,
        counted.map(|(cell, call, is_corrected)| {
            let marker =
                census.cells.automatic_marker.map(|_| ("Marker max", f32::from(cell.marker)));
            let measurements =
                [("Area px^2", cell.size as f32), ("Corrected", f32::from(is_corrected))];
            let name = if call == Call::Positive { "Positive" } else { "Negative" };
            Feature {
                geometry: union(&Vec::from_iter(
                    cell.spans.iter().map(|span| corners(span.rect())),
                )),
                properties: Properties {
                    object_type: "detection",
                    name: None,
                    classification: Some(Classification { name, color: call_colour(call) }),
                    measurements: measurements.into_iter().chain(marker).collect(),
                },
            }
        }),
    )?;
    Ok(bytes)
}

/// A PNG of a picture, with any cells painted over it.
///
/// # Panics
///
/// Unless the picture fills its area.
pub fn png(mut under: Raster, cells: Option<(&Census, CellStyle)>) -> Result<Vec<u8>, Error> {
    let ([width, height], corner) = (under.area.size, under.area.rect().min);
    if let Some((census, style)) = cells {
        let bands = under.bytes.as_chunks_mut::<3>().0.chunks_mut(BAND * width as usize);
        for (top, pixels) in (0..).step_by(BAND).zip(bands) {
            let mut over = Pixmap::filled(width as usize, BAND, [0; 4]);
            paint_cells(
                census,
                style,
                &mut over,
                Transform::shift(corner + [0.0, f64::from(top)].into()).inverse(),
                OUTLINE,
            );
            for (pixel, &colour) in pixels
                .iter_mut()
                .zip(over.as_bytes().as_chunks::<4>().0)
                .filter(|(_, colour)| colour[3] > 0)
            {
                let mut tinted = [pixel[0], pixel[1], pixel[2], 0];
                Pixmap::tint(&mut tinted, colour, f32::from(colour[3]) / 255.0);
                pixel.copy_from_slice(&tinted[..3]);
            }
        }
    }
    picture::png(&RgbImage::from_raw(width, height, under.bytes).expect("it fills its area"))
}
