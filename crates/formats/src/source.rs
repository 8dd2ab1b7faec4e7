//! Random access to a file's bytes, wherever the file is.

use std::io;
use std::sync::Arc;

use crate::{Error, Result};

/// A file on disk, in a browser or in memory.
pub trait Source: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` with the bytes from `offset` on. The range is within the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A range of a [`Source`]: cheap to clone, and checked on every access.
#[derive(Clone)]
pub struct Bytes {
    source: Arc<dyn Source>,
    start: u64,
    size: u64,
}

impl Bytes {
    /// All of `source`.
    pub fn new(source: impl Source + 'static) -> Self {
        Self { start: 0, size: source.size(), source: Arc::new(source) }
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The `size` bytes from `offset` on, which are not read yet.
    pub(crate) fn slice(&self, offset: u64, size: u64) -> Result<Self> {
        match self.size.checked_sub(offset) {
            Some(held) if size <= held => {
                Ok(Self { source: Arc::clone(&self.source), start: self.start + offset, size })
            }
            held => Err(Error::CutShort { declared: size, held: held.unwrap_or(0) }),
        }
    }

    /// Everything from `offset` on.
    pub(crate) fn skip(&self, offset: u64) -> Result<Self> {
        self.slice(offset, self.size.saturating_sub(offset))
    }

    /// Reads `size` bytes from `offset` on.
    pub(crate) fn read(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        let range = self.slice(offset, size)?;
        let size =
            isize::try_from(size).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
        let mut buffer = vec![0; size.cast_unsigned()];
        range.source.read_at(range.start, &mut buffer)?;
        Ok(buffer)
    }

    /// Reads the first `size` bytes, or all there are if fewer.
    pub(crate) fn head(&self, size: u64) -> Result<Vec<u8>> {
        self.read(0, size.min(self.size))
    }
}
