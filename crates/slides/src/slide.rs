//! Any part of a slide at any size, in bounded memory.

use std::sync::OnceLock;

use image::RgbImage;
use milscope_core::extraction::{Grid, Tiling};
use milscope_core::geometry::{Rect, Transform};
use milscope_core::layout::Layout;
use milscope_core::picture::{Alignment, TissueMask};
use milscope_core::pyramid::{Level, Pyramid};
use milscope_formats::{Bytes, limits, picture_format};

use crate::cache::Cache;
use crate::glimpse::{Glimpse, reduce};
use crate::plain::Plain;
use crate::tiles::{Tiles, WHITE, Window, paste, point};
use crate::{Error, Result, tiff};

/// The least that the longer side of the overview has, if the slide has as many pixels.
const OVERVIEW_SIZE: f64 = 1024.0;

/// Is given each tile with its top-left corner.
type Visitor<'a> = dyn FnMut([u32; 2], Option<&RgbImage>) -> Result<()> + 'a;

/// A slide whose pixels are still in its file.
pub struct Slide {
    pyramid: Pyramid,
    file_size: u64,
    levels: Vec<Box<dyn Tiles>>,
    cache: Cache,
    overview: OnceLock<Glimpse>,
    tissue: OnceLock<TissueMask>,
}

impl Slide {
    /// Reads a file's table of contents.
    pub fn open(bytes: &Bytes) -> Result<Self> {
        let (pyramid, levels) = match picture_format(bytes)?.ok_or(Error::NotAPicture)? {
            "TIFF" => tiff::open(bytes)?,
            format => {
                let picture = Plain::open(bytes)?;
                let levels = vec![Level::of(picture.size(), picture.size())];
                let pyramid = Pyramid { format: format.to_owned(), levels, pixel_size: None };
                (pyramid, vec![Box::new(picture) as _])
            }
        };
        let (overview, tissue) = Default::default();
        Ok(Self { pyramid, file_size: bytes.size(), levels, cache: Cache::new(), overview, tissue })
    }

    /// In bytes.
    pub fn file_size(&self) -> u64 {
        self.file_size
    }

    /// Its levels and its resolution.
    pub fn pyramid(&self) -> &Pyramid {
        &self.pyramid
    }

    /// Some pixels of a level, as they are. Any beyond its edges, or not scanned, are white.
    pub fn region(&self, level: usize, corner: [u32; 2], size: [u32; 2]) -> Result<RgbImage> {
        self.read(level, corner, size, |_| true)
    }

    /// One of a grid's patches, `widened` so many times about its middle, in the pixels of its level.
    /// A tile that the file lacks, though the overview shows tissue there, is an error.
    pub fn patch(&self, grid: &Grid, patch: usize, widened: f64) -> Result<RgbImage> {
        let (downsample, tissue) = (self.pyramid.levels[grid.level].downsample, self.tissue()?);
        let (side, reduced) = (f64::from(grid.side), |length: f64| (length / downsample).round());
        let corner =
            grid.corners[patch].map(|at| reduced(f64::from(at) - side * (widened - 1.0) / 2.0));
        let may_lack =
            |tile: Rect| tissue.share_of(Transform::scaling(downsample).rect(tile)) < 0.1;
        let (side, outside) = (reduced(side * widened) as u32, corner.map(|at| -at as u32));
        let inside = self.read(
            grid.level,
            corner.map(|at| at as u32),
            outside.map(|cut| side - cut),
            may_lack,
        )?;
        if outside == [0; 2] {
            return Ok(inside);
        }
        let mut whole = RgbImage::from_pixel(side, side, WHITE.into());
        paste(outside, &inside, &[0..side, 0..side], &mut whole);
        Ok(whole)
    }

    /// As much of an `area` of level 0 as the slide has, with pixels from half of `scale` to `scale`
    /// of level 0's wide, or else with those.
    pub fn glimpse(&self, area: Rect, scale: f64) -> Result<Glimpse> {
        let level = self.pyramid.level_for(scale);
        let downsample = self.pyramid.levels[level].downsample;
        match self.overview.get() {
            Some(Glimpse { image, slide_from_image: own })
                if downsample < own.scale && own.scale <= scale =>
            {
                reduce(area, scale, own.scale, image.dimensions().into(), |window, add| {
                    add([0, 0], image, &window);
                    Ok(())
                })
            }
            _ => self.reduce(level, area, scale),
        }
    }

    /// All of it, 1,024 to 2,048 pixels along its longer side.
    pub fn overview(&self) -> Result<&Glimpse> {
        once(&self.overview, || {
            let size = self.pyramid.size();
            let scale = size.x.max(size.y) / OVERVIEW_SIZE;
            let Level { width, height, .. } = self.pyramid.levels[self.pyramid.level_for(scale)];
            let (what, remedy) = ("pixels in its coarsest level", "save it as a pyramid");
            Error::unless_within([width, height], limits::COARSEST_PIXELS, what, remedy)?;
            self.glimpse(Rect::of_size(size), scale)
        })
    }

    /// Works out where it belongs under some patches.
    pub fn align(&self, layout: &Layout) -> Result<Alignment> {
        Ok(Alignment::find(&self.pyramid, self.tissue()?, layout))
    }

    /// Cuts its tissue into patches.
    pub fn cut(&self, tiling: Tiling) -> Result<Grid> {
        let grid = tiling.cut(&self.pyramid, self.tissue()?)?;
        let count = [grid.corners.len() as u32, 1];
        Error::unless_within(count, limits::PATCHES, "patches", "choose larger ones")?;
        Ok(grid)
    }

    fn tissue(&self) -> Result<&TissueMask> {
        once(&self.tissue, || {
            let Glimpse { image, slide_from_image } = self.overview()?;
            Ok(TissueMask::new(image.as_chunks().0, image.width() as usize, slide_from_image.scale))
        })
    }

    fn reduce(&self, level: usize, area: Rect, scale: f64) -> Result<Glimpse> {
        let Level { width, height, downsample } = self.pyramid.levels[level];
        reduce(area, scale, downsample, [width, height], |window, add| {
            self.each_tile(level, &window, &mut |corner, tile| {
                tile.inspect(|tile| add(corner, tile, &window));
                Ok(())
            })
        })
    }

    fn read(
        &self,
        level: usize,
        corner: [u32; 2],
        size: [u32; 2],
        may_lack: impl Fn(Rect) -> bool,
    ) -> Result<RgbImage> {
        let Level { width, height, .. } = self.pyramid.levels[level];
        let window = [(0, width), (1, height)]
            .map(|(axis, end)| corner[axis]..corner[axis].saturating_add(size[axis]).min(end));
        let mut image = RgbImage::from_pixel(size[0], size[1], WHITE.into());
        self.each_tile(level, &window, &mut |place, tile| {
            let Some(tile) = tile else {
                let [min, size] = [place, self.levels[level].size()].map(point);
                let is_glass = may_lack(Rect { min, max: min + size });
                return is_glass
                    .then_some(())
                    .ok_or_else(|| damaged(level, place, "it is missing"));
            };
            paste(place, tile, &window, &mut image);
            Ok(())
        })?;
        Ok(image)
    }

    /// Visits the tiles that a window touches.
    fn each_tile(&self, level: usize, window: &Window, visit: &mut Visitor) -> Result<()> {
        let size = self.levels[level].size();
        let [columns, rows] = [0, 1].map(|axis| match &window[axis] {
            none if none.is_empty() => 0..0,
            some => some.start / size[axis]..some.end.div_ceil(size[axis]),
        });
        for place in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let corner = [place[0] * size[0], place[1] * size[1]];
            let tile = self.cache.get((level, place), || self.decode(level, place, corner))?;
            visit(corner, tile.as_deref())?;
        }
        Ok(())
    }

    /// A tile that was scanned but is missing is made of the finer level, if there is one.
    fn decode(&self, level: usize, place: [u32; 2], corner: [u32; 2]) -> Result<Option<RgbImage>> {
        let tiles = &self.levels[level];
        match tiles.decode(place) {
            Err(Error::File(milscope_formats::Error::Damaged { format: "tile", detail })) => {
                Err(damaged(level, corner, &detail))
            }
            Ok(None) if tiles.is_all_scanned() => {
                let (scale, [min, size]) =
                    (self.pyramid.levels[level].downsample, [corner, tiles.size()].map(point));
                let area = Transform::scaling(scale).rect(Rect { min, max: min + size });
                let made = level
                    .checked_sub(1)
                    .map(|finer| self.reduce(finer, area, scale))
                    .transpose()?;
                let made =
                    made.filter(|made| (made.slide_from_image.scale / scale - 1.0).abs() < 1e-3);
                made.map(|made| Some(made.image))
                    .ok_or_else(|| damaged(level, corner, "it is missing"))
            }
            other => other,
        }
    }
}

fn damaged(level: usize, [x, y]: [u32; 2], detail: &str) -> Error {
    Error::Tile { level, x, y, detail: detail.to_owned() }
}

/// A cell's value, which is made if there is none yet.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
