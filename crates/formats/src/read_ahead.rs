//! Turns many small reads into few large ones.
//!
//! A read costs a browser about as much as copying half a megabyte, and HDF5 files with a chunk
//! for each row ask for hundreds of thousands. So small reads are served from a window, which
//! grows for as long as reading moves steadily forwards. Small windows are kept, since a
//! dataset's index and its data lie in the same scattered places and are read one after the other.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError};

use crate::Source;

const SMALLEST_WINDOW: usize = 32 << 10;
/// Windows up to this size are kept, and this many of them.
const KEPT_SIZE: usize = 64 << 10;
const KEPT_COUNT: usize = 768;
const LARGEST_WINDOW: usize = 4 << 20;
/// Reads of this size gain nothing from a window.
const DIRECT: usize = 1 << 20;
/// A read that skips no more than this still counts as moving forwards.
const LARGEST_SKIP: u64 = 512 << 10;

/// A source with some windows of it in memory.
pub struct ReadAhead<S> {
    source: S,
    windows: Mutex<Windows>,
}

#[derive(Default)]
struct Windows {
    /// The start and the bytes of the one that was read last.
    latest: (u64, Vec<u8>),
    /// By their start.
    kept: BTreeMap<u64, Vec<u8>>,
}

impl Windows {
    fn get(&self, offset: u64, size: usize) -> Option<&[u8]> {
        let nearest = std::iter::once_with(|| self.kept.range(..=offset).next_back()).flatten();
        [(&self.latest.0, &self.latest.1)].into_iter().chain(nearest).find_map(|(&start, bytes)| {
            bytes.get(usize::try_from(offset.checked_sub(start)?).ok()?..)?.get(..size)
        })
    }
}

impl<S> ReadAhead<S> {
    /// Wraps a source that is slow to ask for few bytes, as real files are.
    pub fn new(source: S) -> Self {
        Self { source, windows: Mutex::default() }
    }
}

impl<S: Source> Source for ReadAhead<S> {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(held) = windows.get(offset, buffer.len()) {
            buffer.copy_from_slice(held);
            return Ok(());
        }
        if buffer.len() >= DIRECT {
            return self.source.read_at(offset, buffer);
        }

        // Taken out, so that a failed read leaves no stale window behind.
        let (start, mut bytes) = std::mem::take(&mut windows.latest);
        let is_onward = (start..=start + bytes.len() as u64 + LARGEST_SKIP).contains(&offset);
        // After a jump, what lies just before is as likely to be wanted as what follows.
        let (before, wanted) = if is_onward {
            (0, 2 * bytes.len())
        } else {
            (offset.min(SMALLEST_WINDOW as u64 / 4) as usize, 0)
        };
        let (start, wanted) = (
            offset - before as u64,
            wanted.clamp(SMALLEST_WINDOW, LARGEST_WINDOW).max(before + buffer.len()),
        );
        bytes.resize((self.size() - start).min(wanted as u64) as usize, 0);
        self.source.read_at(start, &mut bytes)?;
        buffer.copy_from_slice(&bytes[before..][..buffer.len()]);
        if bytes.len() <= KEPT_SIZE && windows.kept.len() < KEPT_COUNT {
            windows.kept.insert(start, bytes.clone());
        }
        windows.latest = (start, bytes);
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
