//! The operands of a pickle's opcodes.

use std::io::{BufRead, BufReader, Read};

use crate::source::Reader;
use crate::{Bytes, Error, Result};

/// The longest text that is read into memory. Anything longer is data, not a name.
pub(super) const LONGEST_TEXT: u64 = 4096;

pub(super) fn damaged(detail: &str) -> Error {
    Error::damaged("checkpoint or pickle")(detail)
}

/// A position in a pickle. Every length is checked against what is left.
pub(super) struct Input<'a> {
    bytes: &'a Bytes,
    reader: BufReader<Reader>,
    pub position: u64,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a Bytes) -> Self {
        Self { bytes, reader: BufReader::new(bytes.reader()), position: 0 }
    }

    pub fn array<const SIZE: usize>(&mut self) -> Result<[u8; SIZE]> {
        let mut array = [0; SIZE];
        self.advance(SIZE as u64)?;
        self.reader.read_exact(&mut array)?;
        Ok(array)
    }

    /// An unsigned little-endian integer of `SIZE` bytes.
    pub fn unsigned<const SIZE: usize>(&mut self) -> Result<u64> {
        let bytes = self.array::<SIZE>()?.into_iter().rev();
        Ok(bytes.fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    pub fn take(&mut self, size: u64) -> Result<Vec<u8>> {
        self.advance(size)?;
        let mut taken = vec![0; size as usize];
        self.reader.read_exact(&mut taken)?;
        Ok(taken)
    }

    /// Passes over `size` bytes without reading them.
    pub fn leave(&mut self, size: u64) -> Result<Bytes> {
        let start = self.advance(size)?;
        self.reader.seek_relative(size.cast_signed())?;
        self.bytes.slice(start, size)
    }

    pub fn line(&mut self) -> Result<String> {
        let mut line = Vec::new();
        self.position +=
            self.reader.by_ref().take(LONGEST_TEXT).read_until(b'\n', &mut line)? as u64;
        let line = line.strip_suffix(b"\n").ok_or_else(|| damaged("a name does not end"))?;
        Ok(String::from_utf8_lossy(line).into_owned())
    }

    /// Gives the position before the move.
    fn advance(&mut self, size: u64) -> Result<u64> {
        if size > self.bytes.size() - self.position {
            return Err(damaged("it ends too early"));
        }
        self.position += size;
        Ok(self.position - size)
    }
}
