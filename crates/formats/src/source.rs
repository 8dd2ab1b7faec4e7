//! Random access to a file's bytes, wherever the file is.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;

use crate::{Error, Result};

/// A file on disk, in a browser or in memory.
pub trait Source: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` with the bytes from `offset` on. The range is within the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Gets ready for reads within `next`, which later ones will follow up to `end`. This is only a
    /// hint, for sources that are faster when they need not answer at once.
    fn prefetch(&self, next: Range<u64>, end: u64) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        _ = (next, end);
        Box::pin(async {})
    }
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
        let start = self.locate(offset, size)?;
        Ok(Self { source: Arc::clone(&self.source), start, size })
    }

    /// Everything from `offset` on.
    pub(crate) fn skip(&self, offset: u64) -> Result<Self> {
        self.slice(offset, self.size.saturating_sub(offset))
    }

    /// Reads `size` bytes from `offset` on.
    pub fn read(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        self.locate(offset, size)?;
        let mut buffer = zeroed(size)?;
        self.fill(offset, &mut buffer)?;
        Ok(buffer)
    }

    /// Fills `buffer` with the bytes from `offset` on.
    pub(crate) fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        Ok(self.source.read_at(self.locate(offset, buffer.len() as u64)?, buffer)?)
    }

    /// See [`Source::prefetch`].
    pub(crate) async fn prefetch(&self, next: Range<u64>, end: u64) {
        let at = |offset: u64| self.start + offset.min(self.size);
        self.source.prefetch(at(next.start)..at(next.end), at(end)).await;
    }

    /// Reads the first `size` bytes, or all there are if fewer.
    pub fn head(&self, size: u64) -> Result<Vec<u8>> {
        self.read(0, size.min(self.size))
    }

    /// Reads a file that is of no use in part, unless it has more than `limit` bytes.
    pub fn whole(&self, limit: usize, remedy: &'static str) -> Result<Vec<u8>> {
        match self.size.try_into().unwrap_or(usize::MAX) {
            count if count > limit => Err(Error::TooLarge { what: "bytes", count, limit, remedy }),
            _ => self.read(0, self.size),
        }
    }

    /// These bytes as a stream.
    pub fn reader(&self) -> Reader {
        Reader { bytes: self.clone(), position: 0 }
    }

    /// Where a range starts in the source, if it lies within these bytes.
    fn locate(&self, offset: u64, size: u64) -> Result<u64> {
        match self.size.checked_sub(offset) {
            Some(held) if size <= held => Ok(self.start + offset),
            held => Err(Error::CutShort { declared: size, held: held.unwrap_or(0) }),
        }
    }
}

/// Room for `size` bytes, unless that is more than can be addressed.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(size: u64) -> Result<Vec<T>> {
    let size = isize::try_from(size).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
    Ok(bytemuck::zeroed_vec(size.cast_unsigned() / size_of::<T>()))
}

/// [`Bytes`] for libraries that want a stream.
pub struct Reader {
    bytes: Bytes,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.size.saturating_sub(self.position).min(buffer.len() as u64);
        if count > 0 {
            let offset = self.bytes.start + self.position;
            self.bytes.source.read_at(offset, &mut buffer[..count as usize])?;
            self.position += count;
        }
        Ok(count as usize)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.bytes.size.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
