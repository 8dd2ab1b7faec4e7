//! An array of numbers that stays in its file until rows are asked for.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use milscope_kernels::{Element, Number};

use crate::source::zeroed;
use crate::{Bytes, Error, Result};

/// Where an array's elements are kept.
pub(crate) trait Store: Send + Sync {
    /// The packed elements of some rows of `table`, row after row.
    fn read(&self, table: Table, rows: Range<usize>) -> Result<Vec<u8>>;

    /// Where those same bytes lie, if a file has them as they are. They are then read from there.
    fn runs(&self, _table: Table, _rows: Range<usize>) -> Result<Option<Runs<'_>>> {
        Ok(None)
    }

    /// All the elements of an array of this `shape`, the last axis varying fastest, if arrays of more
    /// than two axes can be read from here.
    fn whole(&self, _shape: &[usize]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Whether there are such runs. Unlike finding them, this never reads an index.
    fn is_plain(&self, table: Table) -> bool {
        matches!(self.runs(table, 0..1), Ok(Some(_)))
    }
}

/// A file, and some ranges of it.
pub(crate) struct Runs<'a>(pub &'a Bytes, pub Vec<Range<u64>>);

impl Runs<'_> {
    fn size(&self) -> u64 {
        self.1.iter().map(|run| run.end - run.start).sum()
    }

    /// From the earliest byte to the latest.
    fn extent(&self) -> Option<Range<u64>> {
        self.1.iter().cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// Reads them one after the other, into the memory of some values.
    fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let mut values = zeroed(self.size())?;
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        for run in &self.1 {
            let part;
            (part, rest) = rest.split_at_mut((run.end - run.start) as usize);
            self.0.fill(run.start, part)?;
        }
        Ok(values)
    }
}

/// A table in memory.
impl Store for Vec<u8> {
    fn read(&self, table: Table, rows: Range<usize>) -> Result<Vec<u8>> {
        let row_size = self.len() / table.rows.length;
        Ok(self[rows.start * row_size..rows.end * row_size].to_vec())
    }

    fn whole(&self, _: &[usize]) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.clone()))
    }
}

/// One axis of an array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// Which axis it is; `None` if the array has too few, and this one of length 1 stands in.
    pub index: Option<usize>,
    pub length: usize,
}

/// An array seen as rows and columns. Its other axes all have length 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub rows: Axis,
    pub columns: Axis,
}

/// An array of numbers, of any shape. Those that are tables can be read.
#[derive(Clone)]
pub struct Array {
    shape: Vec<usize>,
    element: Element,
    /// Or else the kind of array that this stands in for.
    store: std::result::Result<Arc<dyn Store>, String>,
}

impl Array {
    pub(crate) fn new(shape: Vec<usize>, element: Element, store: impl Store + 'static) -> Self {
        Self { shape, element, store: Ok(Arc::new(store)) }
    }

    /// Stands in for an array of some other `kind` than plain numbers.
    pub(crate) fn unreadable(kind: String) -> Self {
        Self { shape: Vec::new(), element: Number::U8.little_endian(), store: Err(kind) }
    }

    /// An array in memory, given row after row.
    pub(crate) fn from_rows(values: &[f64], width: usize) -> Self {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self::new(vec![values.len() / width, width], Number::F64.little_endian(), bytes)
    }

    /// An array in memory, whose last axis varies fastest.
    pub fn from_f32(values: &[f32], shape: Vec<usize>) -> Self {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self::new(shape, Number::F32.little_endian(), bytes)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        let lengths = self.shape.iter();
        lengths.fold(1, |count, &length| count.saturating_mul(length))
    }

    /// The type of the elements, such as `f32`.
    pub fn type_name(&self) -> String {
        self.store
            .as_ref()
            .err()
            .cloned()
            .unwrap_or_else(|| format!("{:?}", self.element.number).to_lowercase())
    }

    /// Whether the elements are floating-point numbers.
    pub fn is_float(&self) -> bool {
        self.element.is_float()
    }

    /// `[rows, columns]`. A vector is one column, and batch axes of length 1 are passed over.
    pub fn dimensions(&self) -> Result<[usize; 2]> {
        let Table { rows, columns } = self.table()?;
        Ok([rows.length, columns.length])
    }

    /// Reads some rows, one after the other.
    pub fn rows_f32(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        if self.is_native_f32()
            && let Some(runs) = self.runs(rows.clone())?
        {
            return runs.read();
        }
        Ok(self.element.to_f32(self.bytes(rows)?))
    }

    /// Gets ready to read the `next` rows, which others will follow up to the row `end`.
    pub(crate) async fn prefetch(&self, next: Range<usize>, end: usize) -> Option<()> {
        let runs = |rows| self.runs(rows).ok().flatten();
        let (next, last) = (runs(next)?, runs(end - 1..end)?);
        // Rows that are far apart are better read one by one.
        let extent = next.extent().filter(|extent| extent.end - extent.start <= 2 * next.size())?;
        next.0.prefetch(extent, last.extent()?.end).await;
        Some(())
    }

    /// Reads everything, the last axis varying fastest.
    pub fn to_f32(&self) -> Result<Vec<f32>> {
        match self.dimensions() {
            Ok([rows, _]) => self.rows_f32(0..rows),
            Err(cause) => Ok(self.element.to_f32(self.store()?.whole(&self.shape)?.ok_or(cause)?)),
        }
    }

    /// Reads everything, row after row, keeping whole numbers exact.
    pub fn to_f64(&self) -> Result<Vec<f64>> {
        let bytes = self.bytes(0..self.dimensions()?[0])?;
        Ok(self.element.to_f64(bytes))
    }

    fn bytes(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        match self.runs(rows.clone())? {
            Some(runs) => runs.read(),
            None if rows.is_empty() || self.count() == 0 => Ok(Vec::new()),
            None => self.store()?.read(self.table()?, rows),
        }
    }

    /// The packed elements of some places along the first axis of an HDF5 dataset.
    pub(crate) fn slabs(&self, places: Range<usize>) -> Result<Vec<u8>> {
        let [rows, columns] = [(0, self.shape[0]), (1, self.count() / self.shape[0])]
            .map(|(axis, length)| Axis { index: Some(axis), length });
        let (store, table) = (self.store()?, Table { rows, columns });
        store
            .runs(table, places.clone())?
            .map_or_else(|| store.read(table, places), |runs| runs.read())
    }

    pub(crate) fn is_native_f32(&self) -> bool {
        self.element == Element { number: Number::F32, big_endian: cfg!(target_endian = "big") }
    }

    pub(crate) fn is_plain(&self) -> bool {
        matches!((self.store(), self.table()), (Ok(store), Ok(table)) if store.is_plain(table))
    }

    fn runs(&self, rows: Range<usize>) -> Result<Option<Runs<'_>>> {
        let table = self.table()?;
        assert!(rows.end <= table.rows.length, "rows {rows:?} of {table:?}");
        if rows.is_empty() || self.count() == 0 {
            Ok(None)
        } else {
            self.store()?.runs(table, rows)
        }
    }

    fn store(&self) -> Result<&dyn Store> {
        self.store.as_deref().map_err(|kind| Error::NotNumbers(kind.clone()))
    }

    fn table(&self) -> Result<Table> {
        self.store()?;
        let mut spare = self.shape.len().saturating_sub(2);
        let mut axes = self.shape.iter().enumerate().filter(|&(_, &length)| {
            let is_batch = spare > 0 && length == 1;
            spare -= usize::from(is_batch);
            !is_batch
        });
        let [rows, columns, third] = [(); 3].map(|()| {
            let (index, length) = axes.next().unzip();
            let length = length.copied().unwrap_or(1);
            Axis { index, length }
        });
        match third.index {
            None => Ok(Table { rows, columns }),
            Some(_) => Err(Error::NotRows(self.shape.clone())),
        }
    }
}
