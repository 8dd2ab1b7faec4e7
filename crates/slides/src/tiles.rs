//! What a level of any format comes down to.

use std::ops::Range;

use image::RgbImage;
use milscope_core::geometry::Vec2;

use crate::Result;

pub(crate) const WHITE: [u8; 3] = [u8::MAX; 3];

/// Columns and rows of a level's pixels.
pub(crate) type Window = [Range<u32>; 2];

/// One level, as a grid of tiles from its top-left corner. A strip is a wide tile.
pub(crate) trait Tiles: Send + Sync {
    /// The width and the height of a tile.
    fn size(&self) -> [u32; 2];

    /// Whether a tile that the file lacks is lost, rather than glass that was not scanned.
    fn is_all_scanned(&self) -> bool {
        true
    }

    /// The tile in a column and a row, unless the file lacks it. It covers its share of the
    /// level, and may reach beyond it.
    fn decode(&self, place: [u32; 2]) -> Result<Option<RgbImage>>;
}

/// A colour as it looks on white, given its alpha. OpenSlide leaves what was not scanned transparent,
/// and black underneath.
pub(crate) fn on_white(colour: u8, alpha: u8) -> u8 {
    let (colour, alpha) = (u32::from(colour), u32::from(alpha));
    ((colour * alpha + 255 * (255 - alpha) + 127) / 255) as u8
}

/// The rows that a tile has within a window, each with its place in the window.
pub(crate) fn runs<'a>(
    corner: [u32; 2],
    tile: &'a RgbImage,
    window: &Window,
) -> impl Iterator<Item = ([u32; 2], &'a [[u8; 3]])> + use<'a> {
    let [columns, rows] = [(0, tile.width()), (1, tile.height())].map(|(axis, length)| {
        window[axis].start.max(corner[axis])..window[axis].end.min(corner[axis] + length)
    });
    let [left, top] = window.each_ref().map(|span| span.start);
    rows.take(if columns.is_empty() { 0 } else { usize::MAX }).map(move |y| {
        let start =
            (y - corner[1]) as usize * tile.width() as usize + (columns.start - corner[0]) as usize;
        ([columns.start - left, y - top], &tile.as_chunks().0[start..][..columns.len()])
    })
}

/// Copies them into a picture that starts where the window does.
pub(crate) fn paste(corner: [u32; 2], tile: &RgbImage, window: &Window, image: &mut RgbImage) {
    let width = image.width() as usize;
    for ([x, y], pixels) in runs(corner, tile, window) {
        image.as_chunks_mut().0[y as usize * width + x as usize..][..pixels.len()]
            .copy_from_slice(pixels);
    }
}

pub(crate) fn point(pixels: [u32; 2]) -> Vec2 {
    pixels.map(f64::from).into()
}
