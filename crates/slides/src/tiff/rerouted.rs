//! A way to the pixels of any page. The `tiff` crate has none to those of a SubIFD.

use std::io::{self, Read, Seek, SeekFrom};

use milscope_formats::{Bytes, Reader};
use tiff::tags::IfdPointer;

use crate::Result;

/// A file whose header names another page as the first.
pub(super) struct Rerouted {
    header: Vec<u8>,
    file: Reader,
}

impl Rerouted {
    pub fn to(IfdPointer(page): IfdPointer, bytes: &Bytes) -> Result<Self> {
        let mut header = bytes.head(8)?;
        let size = if header[..4].contains(&b'+') { 8 } else { 4 };
        let mut pointer = page.to_le_bytes()[..size].to_vec();
        if header.starts_with(b"MM") {
            pointer.reverse();
        }
        header.splice(size.., pointer);
        Ok(Self { header, file: bytes.reader() })
    }
}

impl Read for Rerouted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.stream_position()?.try_into().unwrap_or(usize::MAX);
        let count = self.file.read(buffer)?;
        let header = self.header.get(start..).unwrap_or_default();
        buffer.iter_mut().zip(header).for_each(|(byte, own)| *byte = *own);
        Ok(count)
    }
}

impl Seek for Rerouted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
