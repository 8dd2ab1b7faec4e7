//! Files on disk, as the engine wants them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use milscope_core::file::FileRef;
use milscope_engine::Files;
use milscope_formats::{Bytes, Source};

/// The files named on the command line. Each is open only while it is being read.
#[derive(Default)]
pub struct Disk {
    paths: Vec<PathBuf>,
}

impl Disk {
    /// Gives a path a number.
    pub fn add(&mut self, path: &Path) -> FileRef {
        self.paths.push(path.to_owned());
        FileRef {
            id: self.paths.len() - 1,
            path: path.to_string_lossy().replace(MAIN_SEPARATOR, "/"),
        }
    }
}

impl Files for Disk {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        let file = File::open(&self.paths[file.id])?;
        let size = file.metadata()?.len();
        Ok(Bytes::new(OpenFile { file: Mutex::new(file), size }))
    }
}

struct OpenFile {
    file: Mutex<File>,
    size: u64,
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
