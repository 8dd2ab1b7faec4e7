//! Arrays that lie in a file as they would in memory: an offset and a stride for each axis.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use milscope_kernels::Element;

use crate::array::{Array, Axis, Runs, Store, Table};
use crate::{Bytes, Error, Result};

/// How much of a column-major array is fetched at a time. Each fetch costs one read for every
/// column, and reads are slow in a browser.
const BAND_BYTES: u64 = 48 << 20;

/// A view can repeat its elements, and so be larger than its file. It may have this many.
const REPEATED_ELEMENTS: u64 = 1 << 16;

/// The order of an array's elements.
pub(crate) enum Order {
    /// The last axis varies fastest, as in C.
    RowMajor,
    /// The first axis varies fastest, as in Fortran.
    ColumnMajor,
    /// For each axis, the elements from one index to the next.
    Strides(Vec<u64>),
}

fn product(lengths: &[u64]) -> u64 {
    lengths.iter().fold(1, |all, &length| all.saturating_mul(length))
}

/// The elements from the first of a view to its last, given each axis's length and stride.
fn span(axes: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    let last = axes.into_iter().try_fold(0_u64, |last, (length, stride)| {
        Some(last.saturating_add(length.checked_sub(1)?.saturating_mul(stride)))
    });
    last.map_or(0, |last| last.saturating_add(1))
}

/// The array that starts at the beginning of `bytes`, which must be long enough to hold it.
pub(crate) fn array(bytes: &Bytes, shape: &[u64], element: Element, order: Order) -> Result<Array> {
    let axes = 0..shape.len();
    let strides = match order {
        Order::RowMajor => axes.map(|axis| product(&shape[axis + 1..])).collect(),
        Order::ColumnMajor => axes.map(|axis| product(&shape[..axis])).collect(),
        Order::Strides(strides) => strides,
    };
    let (size, span) =
        (element.size() as u64, span(shape.iter().copied().zip(strides.iter().copied())));
    let bytes = bytes.slice(0, span.saturating_mul(size))?;
    if product(shape) > span.max(REPEATED_ELEMENTS) {
        return Ok(Array::unreadable("expanded view".to_owned()));
    }
    let lengths: std::result::Result<_, _> =
        shape.iter().map(|&length| length.try_into()).collect();
    let shape = lengths.map_err(|_| Error::damaged("file")("an array has an impossible shape"))?;
    Ok(Array::new(shape, element, Strided { bytes, strides, size, band: Mutex::default() }))
}

struct Strided {
    bytes: Bytes,
    /// In elements.
    strides: Vec<u64>,
    /// Of one element.
    size: u64,
    band: Mutex<Band>,
}

/// Some rows in memory, as a view with strides of its own.
#[derive(Default)]
struct Band {
    rows: Range<usize>,
    bytes: Vec<u8>,
    strides: [usize; 2],
}

impl Strided {
    /// The stride of an axis of length 1 means nothing, and can be anything in a file.
    fn strides(&self, table: Table) -> [u64; 2] {
        let stride =
            |axis: Axis| axis.index.filter(|_| axis.length > 1).map(|index| self.strides[index]);
        [
            stride(table.rows).unwrap_or(table.columns.length as u64),
            stride(table.columns).unwrap_or(1),
        ]
    }

    fn elements(&self, first: u64, count: u64) -> Result<Vec<u8>> {
        self.bytes.read(first * self.size, count * self.size)
    }

    /// Fetches at least the `wanted` rows.
    fn fetch(&self, table: Table, wanted: Range<usize>) -> Result<Band> {
        let ([down, across], width) = (self.strides(table), table.columns.length as u64);
        let in_one_read = |rows: Range<usize>| {
            let count = span([(rows.len() as u64, down), (width, across)]);
            let bytes = self.elements(rows.start as u64 * down, count)?;
            Ok(Band { rows, bytes, strides: [down as usize, across as usize] })
        };
        if down >= across {
            return in_one_read(wanted);
        }
        if self.bytes.size() <= BAND_BYTES {
            return in_one_read(0..table.rows.length);
        }

        let height = ((BAND_BYTES / self.size / width / down.max(1)) as usize).max(wanted.len());
        let rows = wanted.start..table.rows.length.min(wanted.start.saturating_add(height));
        let run = span([(rows.len() as u64, down)]);
        if run > across {
            return in_one_read(wanted);
        }
        let mut bytes = Vec::with_capacity((width * run * self.size) as usize);
        for column in 0..width {
            bytes.extend(self.elements(column * across + rows.start as u64 * down, run)?);
        }
        Ok(Band { rows, bytes, strides: [down as usize, run as usize] })
    }
}

impl Band {
    /// Packs some of the rows, whose elements are `SIZE` bytes long.
    fn gather<const SIZE: usize>(&self, rows: Range<usize>, width: usize) -> Vec<u8> {
        let (elements, [down, across]) = (self.bytes.as_chunks::<SIZE>().0, self.strides);
        let mut packed = Vec::with_capacity(rows.len() * width);
        for row in rows.map(|row| &elements[(row - self.rows.start) * down..]) {
            packed.extend((0..width).map(|column| row[column * across]));
        }
        packed.into_flattened()
    }
}

impl Store for Strided {
    fn whole(&self, shape: &[usize]) -> Result<Option<Vec<u8>>> {
        let (all, size) = (self.bytes.read(0, self.bytes.size())?, self.size as usize);
        let mut axes = shape.iter().zip(&self.strides).rev();
        let next_stride = |next, (&length, &stride)| {
            (length == 1 || stride == next).then_some(next * length as u64)
        };
        if axes.try_fold(1, next_stride).is_some() {
            return Ok(Some(all));
        }
        let mut offsets = vec![0];
        for (&length, &stride) in shape.iter().zip(&self.strides) {
            let along = |start| (0..length).map(move |index| start + index * stride as usize);
            offsets = offsets.into_iter().flat_map(along).collect();
        }
        Ok(Some(offsets.into_iter().flat_map(|at| &all[at * size..][..size]).copied().collect()))
    }

    fn runs(&self, table: Table, rows: Range<usize>) -> Result<Option<Runs<'_>>> {
        let width = table.columns.length as u64;
        let at = |row: usize| row as u64 * width * self.size;
        let run =
            || Runs(&self.bytes, Vec::from_iter(std::iter::once(at(rows.start)..at(rows.end))));
        Ok((self.strides(table) == [width, 1]).then(run))
    }

    fn read(&self, table: Table, rows: Range<usize>) -> Result<Vec<u8>> {
        let width = table.columns.length;
        let mut band = self.band.lock().unwrap_or_else(PoisonError::into_inner);
        if rows.start < band.rows.start || rows.end > band.rows.end {
            *band = Band::default(); // Frees the old band before the next is allocated.
            *band = self.fetch(table, rows.clone())?;
        }
        let is_last = rows.end == table.rows.length;
        let packed = match self.size {
            1 => band.gather::<1>(rows, width),
            2 => band.gather::<2>(rows, width),
            4 => band.gather::<4>(rows, width),
            _ => band.gather::<8>(rows, width),
        };
        if is_last {
            *band = Band::default();
        }
        Ok(packed)
    }
}
