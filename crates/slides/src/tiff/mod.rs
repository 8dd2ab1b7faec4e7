//! TIFF and BigTIFF: which of a file's pages are the levels of its slide.

mod codec;
mod dialect;
mod page;
mod rerouted;
mod stored;

use std::io::BufReader;

use milscope_core::pyramid::{Level, Pyramid};
use milscope_formats::Bytes;
use tiff::decoder::Decoder;

use self::dialect::Dialect;
use self::page::Page;
use self::stored::Stored;
use crate::tiles::Tiles;
use crate::{Error, Result};

/// Slides have a dozen. More are a stack of planes, or a loop.
const MOST_PAGES: usize = 256;

pub(crate) fn open(bytes: &Bytes) -> Result<(Pyramid, Vec<Box<dyn Tiles>>)> {
    let mut file = Decoder::new(BufReader::new(bytes.reader()))?;
    let (mut next, mut pages) = (file.ifd_pointer(), Vec::new());
    while let Some(pointer) = next.filter(|_| pages.len() < MOST_PAGES) {
        next = pages.push_mut(Page::read(&mut file, pointer)?).next;
    }
    let dialect = Dialect::of(&pages)?;

    // The first page need not be the slide: converters may put the label before it.
    pages.retain(|page| !dialect.is_label(page));
    pages.sort_by_key(|page| std::cmp::Reverse(page.pixels()));
    let mut pages = pages.into_iter();
    let full = pages.next().ok_or_else(|| Error::Unsupported("only a label".to_owned()))?;
    let mut others = Vec::from_iter(pages);
    if others.iter().any(|page| page.size == full.size && !page.is_reduced) {
        return Err(Error::Unsupported("several channels or planes".to_owned()));
    }
    if full.children.is_empty() {
        others.retain(|page| page.tile.is_some() && dialect.is_level(page));
    } else {
        let children = full.children.iter().take(MOST_PAGES);
        others = children.map(|&child| Page::read(&mut file, child)).collect::<Result<_>>()?;
    }

    let pixel_size = dialect.pixel_size(&full)?;
    let (full_size, mut levels, mut tiles) = (full.size, Vec::<Level>::new(), Vec::new());
    for (index, page) in [full].into_iter().chain(others).enumerate() {
        let level = dialect.level(index, full_size, &page);
        let is_next =
            |level: &Level| levels.last().is_none_or(|last| last.downsample < level.downsample);
        if let Some(level) = level.filter(is_next) {
            levels.push(level);
            tiles.push(Box::new(Stored::new(bytes, page, dialect.scans_all())?) as _);
        }
    }
    if levels.first().is_none_or(|first| [first.width, first.height] != full_size) {
        return Err(Error::tiff("its description does not fit its pages"));
    }
    Ok((Pyramid { format: dialect.name().to_owned(), levels, pixel_size }, tiles))
}
