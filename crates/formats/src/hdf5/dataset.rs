//! Reads the rows of one dataset.

use std::ops::Range;
use std::sync::OnceLock;

use hdf5_pure::{Dataset, Layout};

use super::damaged;
use crate::array::{Runs, Store, Table};
use crate::zip::DEFLATE_RATIO;
use crate::{Bytes, Error, Result};

pub(super) struct Stored {
    dataset: Dataset,
    file: Bytes,
    shape: Vec<u64>,
    /// Of one element.
    size: u64,
    /// Found out at the first read, since a listing does not need it.
    access: OnceLock<Access>,
}

enum Access {
    Library,
    /// Uncompressed chunks of whole rows, as CLAM and TRIDENT write. There can be one for every
    /// patch, and the library would look at them all for each read. A dataset without chunks is one.
    Direct {
        rows_per_chunk: usize,
        addresses: Vec<u64>,
    },
}

impl Stored {
    pub fn new(dataset: Dataset, file: &Bytes, shape: Vec<u64>, size: usize) -> Self {
        Self { dataset, file: file.clone(), shape, size: size as u64, access: OnceLock::new() }
    }

    /// Checks that all of the dataset is in the file. The library allocates what the index says
    /// before it reads, and gives zeros for whatever was never written.
    fn survey(&self, table: Table) -> Result<Access> {
        let bytes_of =
            |shape: &[u64]| shape.iter().fold(self.size, |all, &length| all.saturating_mul(length));
        let ensure = |holds: bool| {
            holds
                .then_some(())
                .ok_or_else(|| Error::damaged("HDF5 file")("part of a dataset is missing"))
        };
        let Some(chunk_shape) = self.dataset.chunk_shape().map_err(damaged)? else {
            ensure(bytes_of(&self.shape) <= self.file.size())?;
            return Ok(match self.dataset.layout().map_err(damaged)? {
                Layout::Contiguous { address: Some(address), size }
                    if size == bytes_of(&self.shape) && address < self.file.size() =>
                {
                    Access::Direct { rows_per_chunk: usize::MAX, addresses: vec![address] }
                }
                _ => Access::Library,
            });
        };
        ensure(chunk_shape.len() == self.shape.len() && !chunk_shape.contains(&0))?;

        let is_filtered = !self.dataset.filters().map_err(damaged)?.is_empty();
        let ratio = if is_filtered { DEFLATE_RATIO } else { 1 };
        let axes = || self.shape.iter().zip(&chunk_shape);
        let count =
            axes().fold(1, |all: u64, (length, &step)| all.saturating_mul(length.div_ceil(step)));
        ensure(count.saturating_mul(bytes_of(&chunk_shape)) / ratio <= self.file.size())?;

        let mut chunks = self.dataset.chunks().map_err(damaged)?;
        chunks.sort_unstable_by(|a, b| a.offset.cmp(&b.offset));
        ensure(chunks.len() as u64 == count && chunks.is_sorted_by(|a, b| a.offset < b.offset))?;
        for chunk in &chunks {
            let is_on_grid = chunk
                .offset
                .iter()
                .zip(axes())
                .all(|(start, (length, step))| start < length && start % step == 0);
            ensure(
                is_on_grid && chunk.storage_size.saturating_mul(ratio) >= bytes_of(&chunk_shape),
            )?;
            ensure(chunk.address.saturating_add(chunk.storage_size) <= self.file.size())?;
        }

        Ok(if self.is_plain(table) {
            let addresses = chunks.iter().map(|chunk| chunk.address).collect();
            Access::Direct {
                rows_per_chunk: chunk_shape[0].try_into().unwrap_or(usize::MAX),
                addresses,
            }
        } else {
            Access::Library
        })
    }
}

impl Store for Stored {
    fn runs(&self, table: Table, rows: Range<usize>) -> Result<Option<Runs<'_>>> {
        let access = match self.access.get() {
            Some(access) => access,
            None => self.survey(table).map(|access| self.access.get_or_init(|| access))?,
        };
        let &Access::Direct { rows_per_chunk, ref addresses } = access else { return Ok(None) };
        let row_size = table.columns.length as u64 * self.size;
        let run = |chunk: usize| {
            let at = |row: usize| {
                let within = row.saturating_sub(chunk * rows_per_chunk).min(rows_per_chunk);
                addresses[chunk] + within as u64 * row_size
            };
            at(rows.start)..at(rows.end)
        };
        let chunks = rows.start / rows_per_chunk..rows.end.div_ceil(rows_per_chunk);
        Ok(Some(Runs(&self.file, chunks.map(run).collect())))
    }

    fn is_plain(&self, table: Table) -> bool {
        let has_whole_rows =
            |chunk: Vec<u64>| table.rows.index == Some(0) && chunk.get(1..) == self.shape.get(1..);
        self.dataset.filters().is_ok_and(|filters| filters.is_empty())
            && self.dataset.chunk_shape().is_ok_and(|chunk| chunk.is_none_or(has_whole_rows))
    }

    fn read(&self, table: Table, rows: Range<usize>) -> Result<Vec<u8>> {
        let (mut start, mut count) = (vec![0; self.shape.len()], self.shape.clone());
        if let Some(axis) = table.rows.index {
            (start[axis], count[axis]) = (rows.start as u64, rows.len() as u64);
        }
        self.dataset.read_raw_region(&start, &count).map_err(damaged)
    }
}
