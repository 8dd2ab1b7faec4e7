//! A bag and the file that it is in.

use std::ops::Range;

use milscope_core::encoder;
use milscope_core::file::{FileRef, Problem};
use milscope_formats::Bag;

use crate::files::{Files, Opened};
use crate::stream::CPU_ROWS;

/// A bag whose features are still in its file, which is blamed for whatever is wrong with them.
pub struct OpenBag {
    pub(crate) file: FileRef,
    pub(crate) bag: Bag,
}

impl OpenBag {
    /// Opens one.
    pub fn new(files: &impl Files, file: &FileRef) -> Result<Self, Problem> {
        Self::of(&Opened::new(files, file)?)
    }

    pub(crate) fn of(opened: &Opened) -> Result<Self, Problem> {
        Ok(Self { file: opened.file.clone(), bag: opened.read(Bag::open)? })
    }

    /// All of its file's rows, some of which may not be patches.
    pub fn rows(&self) -> Range<usize> {
        0..self.bag.patches().rows()
    }

    /// See [`Bag::is_plain`].
    pub fn is_plain(&self) -> bool {
        self.bag.is_plain()
    }

    pub(crate) fn patches(&self) -> usize {
        self.bag.patches().count()
    }

    pub(crate) fn width(&self) -> usize {
        self.bag.width()
    }

    /// The encoder that it names, or else its folder does.
    pub(crate) fn encoder(&self) -> Option<&str> {
        self.bag.encoder().or_else(|| encoder::of_folder(&self.file))
    }

    /// The features of all its patches.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = Result<Vec<f32>, Problem>> {
        self.bag.chunks(CPU_ROWS).map(|chunk| chunk.map_err(|cause| self.file.problem(cause)))
    }

    /// Some rows, cut into chunks of at most `size` that each have a patch.
    pub(crate) fn pieces(&self, rows: Range<usize>, size: usize) -> Vec<Range<usize>> {
        self.bag.patches().pieces(rows, size).collect()
    }

    /// [Reads](Self::read) some rows on the way to the last.
    pub(crate) async fn read_on(&self, rows: Range<usize>) -> Result<Vec<f32>, Problem> {
        self.bag.prefetch(rows.clone(), self.rows().end).await;
        self.read(rows)
    }

    /// The features of the patches among some rows.
    pub(crate) fn read(&self, rows: Range<usize>) -> Result<Vec<f32>, Problem> {
        self.bag.read(rows).map_err(|cause| self.file.problem(cause))
    }
}
