//! From a slide to a bag.

mod extractor;
mod record;

use milscope_core::extraction::{Grid, Tiling};
use milscope_core::file::{FileRef, Problem};
use milscope_slides::{RgbImage, Slide};

pub use self::extractor::{Extractor, describe};
pub use self::record::RECORD;
use crate::{Files, open_picture};

/// A slide whose patches have been chosen.
pub struct CutSlide {
    file: FileRef,
    slide: Slide,
    tiling: Tiling,
    grid: Grid,
}

impl CutSlide {
    /// Finds a slide's tissue, and cuts it.
    pub fn new(files: &impl Files, file: &FileRef, tiling: Tiling) -> Result<Self, Problem> {
        let slide = open_picture(files, file)?;
        let grid = slide.cut(tiling).map_err(|cause| file.problem(cause))?;
        Ok(Self { file: file.clone(), slide, tiling, grid })
    }

    /// Where its patches are.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// See [`Slide::patch`].
    pub(crate) fn patch(&self, patch: usize, widened: f64) -> Result<RgbImage, Problem> {
        self.slide.patch(&self.grid, patch, widened).map_err(|cause| self.file.problem(cause))
    }

    /// Its side in pixels.
    pub(crate) fn patch_size(&self) -> usize {
        self.tiling.patch_size
    }

    /// The number of its patches.
    pub fn patches(&self) -> usize {
        self.grid.corners.len()
    }
}
