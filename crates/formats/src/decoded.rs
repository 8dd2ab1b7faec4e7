//! Encoded data as a [`Source`], decoded as it is read so that it is never in memory whole.

use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use crate::{Bytes, Source};

/// The `size` bytes that the decoders made by `start` yield. Reading on from the last position is
/// cheap; going back starts a new decoder.
pub(crate) fn decoded<R>(size: u64, start: impl Fn() -> R + Send + Sync + 'static) -> Bytes
where
    R: Read + Send + 'static,
{
    Bytes::new(Decoded { size, start, running: Mutex::new(None) })
}

struct Decoded<F, R> {
    size: u64,
    start: F,
    /// A decoder and its position.
    running: Mutex<Option<(R, u64)>>,
}

impl<F: Fn() -> R + Send + Sync, R: Read + Send> Source for Decoded<F, R> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let resumed = running.take().filter(|&(_, position)| position <= offset);
        let (mut decoder, position) = resumed.unwrap_or_else(|| ((self.start)(), 0));
        io::copy(&mut decoder.by_ref().take(offset - position), &mut io::sink())?;
        decoder.read_exact(buffer)?;

        let end = offset + buffer.len() as u64;
        if end < self.size {
            *running = Some((decoder, end));
        } else if decoder.read(&mut [0])? > 0 {
            // Asking for more is also what makes a decoder verify its checksum.
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "it holds more than it declares",
            ));
        }
        Ok(())
    }
}
