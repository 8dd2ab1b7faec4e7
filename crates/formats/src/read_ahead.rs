//! Turns many small reads into few large ones.
//!
//! A read costs a browser about as much as copying half a megabyte, and HDF5 files with a chunk
//! for each row ask for hundreds of thousands. So small reads are served from a window, which
//! grows for as long as reading moves steadily forwards.

use std::io;
use std::sync::{Mutex, PoisonError};

use crate::Source;

const SMALLEST_WINDOW: usize = 16 << 10;
const LARGEST_WINDOW: usize = 4 << 20;
/// Reads of this size gain nothing from a window.
const DIRECT: usize = 1 << 20;
/// A read that skips no more than this still counts as moving forwards.
const LARGEST_SKIP: u64 = 512 << 10;

/// A source with a window of it in memory.
pub(crate) struct ReadAhead<S> {
    source: S,
    window: Mutex<Window>,
}

#[derive(Default)]
struct Window {
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    fn get(&self, offset: u64, size: usize) -> Option<&[u8]> {
        let skipped = usize::try_from(offset.checked_sub(self.start)?).ok()?;
        self.bytes.get(skipped..)?.get(..size)
    }
}

impl<S> ReadAhead<S> {
    pub fn new(source: S) -> Self {
        Self { source, window: Mutex::default() }
    }
}

impl<S: Source> Source for ReadAhead<S> {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(held) = window.get(offset, buffer.len()) {
            buffer.copy_from_slice(held);
            return Ok(());
        }
        if buffer.len() >= DIRECT {
            return self.source.read_at(offset, buffer);
        }

        // Taken out, so that a failed read leaves no stale window behind.
        let Window { start, mut bytes } = std::mem::take(&mut *window);
        let is_onward = (start..=start + bytes.len() as u64 + LARGEST_SKIP).contains(&offset);
        let wanted = if is_onward { 2 * bytes.len() } else { 0 };
        let wanted = wanted.clamp(SMALLEST_WINDOW, LARGEST_WINDOW).max(buffer.len());
        bytes.resize((self.size() - offset).min(wanted as u64) as usize, 0);
        self.source.read_at(offset, &mut bytes)?;
        buffer.copy_from_slice(&bytes[..buffer.len()]);
        *window = Window { start: offset, bytes };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_reads_give_the_files_bytes(
            reads in prop::collection::vec((0_usize..60_000, 0_usize..20_000), 1..20),
        ) {
            let file: Vec<_> = (0..80_000_u32).map(|n| (n % 251) as u8).collect();
            let source = ReadAhead::new(file.clone());
            for (offset, size) in reads {
                let mut buffer = vec![0; size];
                source.read_at(offset as u64, &mut buffer)?;
                prop_assert!(buffer == file[offset..][..size]);
            }
        }
    }
}
