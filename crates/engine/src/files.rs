//! The engine's way to the user's files.

use std::io;

use milscope_core::file::{Entry, FileRef, Problem};
use milscope_formats::{Bytes, Contents};
use milscope_models::Blueprint;

/// Holds files: paths in the CLI, `File` objects in a worker.
pub trait Files {
    /// Gives access to one file's bytes.
    fn open(&self, file: &FileRef) -> io::Result<Bytes>;
}

/// Opens `file` and reads something from it. Whatever goes wrong is blamed on that file.
pub(crate) fn read<T, E>(
    files: &impl Files,
    file: &FileRef,
    reader: impl FnOnce(&Contents) -> Result<T, E>,
) -> Result<T, Problem>
where
    E: From<milscope_formats::Error> + std::fmt::Display,
{
    let contents = || Contents::open(&files.open(file)?);
    let outcome = contents().map_err(E::from).and_then(|contents| reader(&contents));
    outcome.map_err(|cause| file.problem(cause))
}

/// Finds out what each file of a batch holds.
pub fn recognise(files: &impl Files, batch: Vec<FileRef>) -> (Vec<Entry>, Vec<Problem>) {
    let (mut entries, mut problems) = (Vec::new(), Vec::new());
    for file in batch {
        match read(files, &file, |contents| milscope_formats::recognise(&file, contents)) {
            Ok(role) => entries.push(Entry { file, role }),
            Err(problem) => problems.push(problem),
        }
    }
    (entries, problems)
}

/// Reads and checks the model in a file.
pub fn load_model(files: &impl Files, file: &FileRef) -> Result<Blueprint, Problem> {
    read(files, file, milscope_models::import)
}
