//! Files on disk, as the engine wants them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use milscope_core::file::{FileRef, Problem};
use milscope_core::model::ModelRef;
use milscope_core::naming::{extension, is_hidden, may_hold_data};
use milscope_core::patches::BUILT_IN;
use milscope_core::settings::Choices;
use milscope_engine::Files;
use milscope_formats::{Bytes, ReadAhead, Source};
use milscope_models::Blueprint;
use walkdir::WalkDir;

/// The files named on the command line. Each is open only while it is being read.
#[derive(Default)]
pub struct Disk {
    paths: Vec<PathBuf>,
    /// The id of the classifier that comes with the program, once it is among them.
    built_in: Option<usize>,
}

impl Disk {
    /// Gives a path a number.
    pub fn add(&mut self, path: &Path) -> FileRef {
        self.paths.push(path.to_owned());
        FileRef::new(self.paths.len() - 1, path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
    }

    /// Likewise, unless it is the name of the classifier that comes with the program, and no file's.
    pub fn add_classifier(&mut self, path: &Path) -> FileRef {
        let file = self.add(path);
        if Self::is_built_in(path) {
            self.built_in = Some(file.id);
        }
        file
    }

    pub fn is_built_in(path: &Path) -> bool {
        path == BUILT_IN && !path.is_file()
    }

    /// A file's size in bytes, or 0 if it has gone.
    pub fn size(&self, file: &FileRef) -> u64 {
        self.paths[file.id].metadata().map_or(0, |metadata| metadata.len())
    }

    /// Adds files, and all the files below folders in the order of their names. Hidden folders
    /// are passed over, and links are followed.
    pub fn add_all(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> (Vec<FileRef>, Vec<Problem>) {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for path in paths {
            let walk = WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| {
                entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
            }) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry) => files.push(FileRef {
                        came_with_folder: entry.depth() > 0,
                        ..self.add(entry.path())
                    }),
                    // What a loop leads to has been listed already.
                    Err(error) if error.loop_ancestor().is_some() => {}
                    Err(error) => {
                        let file = FileRef {
                            came_with_folder: error.depth() > 0,
                            ..self.add(error.path().unwrap_or(path.as_ref()))
                        };
                        let cause = error.into_io_error().map(milscope_formats::Error::Io);
                        problems.extend(
                            cause
                                .filter(|_| !file.came_with_folder || !is_other_kind(&file))
                                .map(|cause| file.problem(cause)),
                        );
                    }
                }
            }
        }
        (files, problems)
    }
}

/// Reads and checks the model at a path.
pub fn load_model(path: &Path, choices: Choices) -> Result<Blueprint, Problem> {
    let mut disk = Disk::default();
    let file = disk.add(path);
    milscope_engine::load_model(&disk, &ModelRef { file, choices })
}

/// Whether a path that cannot be read is, say, a dead link to an image, rather than data or a folder.
fn is_other_kind(file: &FileRef) -> bool {
    !extension(&file.path).is_empty() && !may_hold_data(file)
}

impl Files for Disk {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        if self.built_in == Some(file.id) {
            return Ok(Bytes::new(include_bytes!("../../../www/models/pcam.safetensors").to_vec()));
        }
        Ok(Bytes::new(ReadAhead::new(OpenFile::new(File::open(&self.paths[file.id])?)?)))
    }
}

/// A file that is read at any place.
pub struct OpenFile {
    file: Mutex<File>,
    size: u64,
}

impl OpenFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: Mutex::new(file) })
    }
}

impl Source for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}
