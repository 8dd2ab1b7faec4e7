//! Where a run's files are.

use std::io;

use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::file::{FileRef, Problem};
use milscope_formats::Bytes;

use crate::{Files, recognise};

pub(super) enum Store<F> {
    /// With the user.
    Given(F),
    /// In memory, by id.
    Made(Vec<Bytes>),
}

impl<F: Files> Store<F> {
    /// Keeps files under their paths, and finds the slides among them as in any folder.
    pub fn of(
        files: impl IntoIterator<Item = (String, Bytes)>,
    ) -> Result<(Self, Vec<SlideFiles>), Problem> {
        let (paths, contents): (Vec<_>, _) = files.into_iter().unzip();
        let listed = paths.into_iter().enumerate();
        let listed = listed.map(|(id, path)| FileRef { id, path, came_with_folder: true });
        let store = Self::Made(contents);
        let added = Catalog::default().add(recognise(&store, listed.collect()));
        added.problems.into_iter().next().map_or(Ok((store, added.slides)), Err)
    }
}

impl<F: Files> Files for Store<F> {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        match self {
            Self::Given(files) => files.open(file),
            Self::Made(files) => Ok(files[file.id].clone()),
        }
    }
}
