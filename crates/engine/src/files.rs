//! The engine's way to the user's files.

use std::io;

use milscope_core::file::{FileRef, Problem};
use milscope_core::model::ModelRef;
use milscope_core::naming::foreign_format;
use milscope_formats::{Bytes, Contents};
use milscope_models::{Blueprint, ImportError, Notes};
use milscope_slides::Slide;

/// Holds files: paths in the CLI, `File` objects in a worker.
pub trait Files {
    /// Gives access to one file's bytes.
    fn open(&self, file: &FileRef) -> io::Result<Bytes>;

    /// Reads one file's table of contents.
    fn contents(&self, file: &FileRef) -> milscope_formats::Result<Contents> {
        refuse_foreign(file)?;
        Contents::open(&self.open(file)?)
    }

    /// Gives one file's bytes to `reader`, and blames the file for whatever goes wrong.
    fn read<T>(
        &self,
        file: &FileRef,
        reader: impl FnOnce(&Bytes) -> milscope_formats::Result<T>,
    ) -> Result<T, Problem> {
        let bytes = self.open(file).map_err(milscope_formats::Error::from);
        bytes.and_then(|bytes| reader(&bytes)).map_err(|cause| file.problem(cause))
    }
}

/// A file whose table of contents has been read. Whatever goes wrong with it is blamed on it.
#[derive(Clone)]
pub(crate) struct Opened<'a> {
    pub file: &'a FileRef,
    pub contents: Contents,
}

impl<'a> Opened<'a> {
    pub fn new(files: &impl Files, file: &'a FileRef) -> Result<Self, Problem> {
        Ok(Self { file, contents: files.read(file, Contents::open)? })
    }

    pub fn read<T>(
        &self,
        reader: impl FnOnce(&Contents) -> milscope_formats::Result<T>,
    ) -> Result<T, Problem> {
        reader(&self.contents).map_err(|cause| self.file.problem(cause))
    }

    pub fn import<T>(
        &self,
        importer: impl FnOnce(&Contents) -> Result<T, ImportError>,
    ) -> Result<T, Problem> {
        importer(&self.contents).map_err(|cause| Problem {
            setting: cause.setting().cloned().map(Box::new),
            ..self.file.problem(cause)
        })
    }
}

/// Reads the table of contents of a slide or of another picture.
pub fn open_picture(files: &impl Files, file: &FileRef) -> Result<Slide, Problem> {
    let bytes = files.read(file, |bytes| refuse_foreign(file).map(|()| bytes.clone()))?;
    Slide::open(&bytes).map_err(|cause| file.problem(cause))
}

fn refuse_foreign(file: &FileRef) -> milscope_formats::Result<()> {
    foreign_format(&file.path)
        .map_or(Ok(()), |format| Err(milscope_formats::Error::ForeignSlide(format)))
}

/// Reads and checks a model.
pub fn load_model(files: &impl Files, model: &ModelRef) -> Result<Blueprint, Problem> {
    Opened::new(files, &model.file)?
        .import(|checkpoint| milscope_models::import(checkpoint, &model.choices))
}

/// Reads and checks a model, and encodes it as a model file.
pub fn convert_model(
    files: &impl Files,
    model: &ModelRef,
    notes: Notes,
) -> Result<Vec<u8>, Problem> {
    Opened::new(files, &model.file)?
        .import(|checkpoint| milscope_models::convert(checkpoint, &model.choices, notes))
}
