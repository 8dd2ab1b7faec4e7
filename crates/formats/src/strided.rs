//! Arrays that lie in a file as they would in memory: an offset and a stride for each axis.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::array::{Array, Axis, Store, Table};
use crate::element::Element;
use crate::{Bytes, Error, Result};

/// How much of a column-major array is fetched at a time. Each fetch costs one read for every
/// column, and reads are slow in a browser.
const BAND_BYTES: usize = 48 << 20;

/// The order of an array's elements.
pub(crate) enum Order {
    /// The last axis varies fastest, as in C.
    RowMajor,
    /// The first axis varies fastest, as in Fortran.
    ColumnMajor,
}

impl Order {
    fn strides(self, shape: &[usize]) -> Vec<u64> {
        let product = |axes: &[usize]| {
            let lengths = axes.iter();
            lengths.fold(1_u64, |all, &length| all.saturating_mul(length as u64))
        };
        let axes = 0..shape.len();
        match self {
            Self::RowMajor => axes.map(|axis| product(&shape[axis + 1..])).collect(),
            Self::ColumnMajor => axes.map(|axis| product(&shape[..axis])).collect(),
        }
    }
}

/// The array that starts at the beginning of `bytes`, which must be long enough to hold it.
pub(crate) fn array(bytes: &Bytes, shape: &[u64], element: Element, order: Order) -> Result<Array> {
    let size = element.size();
    let dense = (shape.iter()).fold(size as u64, |all, &length| all.saturating_mul(length));
    let shape: Vec<usize> = (shape.iter().map(|&length| length.try_into()))
        .collect::<std::result::Result<_, _>>()
        .map_err(|_| Error::CutShort { declared: dense, held: bytes.size() })?;
    let store = Strided {
        bytes: bytes.slice(0, dense)?,
        strides: order.strides(&shape),
        size,
        band: Mutex::default(),
    };
    Ok(Array::new(shape, element, store))
}

struct Strided {
    bytes: Bytes,
    /// In elements.
    strides: Vec<u64>,
    /// Of one element.
    size: usize,
    band: Mutex<Band>,
}

/// Some rows of a column-major array, held column after column.
#[derive(Default)]
struct Band {
    rows: Range<usize>,
    bytes: Vec<u8>,
}

impl Strided {
    fn stride(&self, axis: Axis) -> u64 {
        axis.index.map_or(1, |index| self.strides[index])
    }

    fn elements(&self, first: u64, count: u64) -> Result<Vec<u8>> {
        let size = self.size as u64;
        self.bytes.read(first * size, count * size)
    }

    fn fetch_band(&self, table: Table, wanted: &Range<usize>) -> Result<Band> {
        let (height, width) = (table.rows.length, table.columns.length);
        let band_height = (BAND_BYTES / self.size / width).max(wanted.len());
        let rows = wanted.start..height.min(wanted.start.saturating_add(band_height));
        if rows.len() == height {
            let bytes = self.elements(0, height as u64 * width as u64)?;
            return Ok(Band { rows, bytes });
        }
        let mut bytes = Vec::with_capacity(rows.len() * width * self.size);
        for column in 0..width as u64 {
            let first = column * height as u64 + rows.start as u64;
            bytes.extend(self.elements(first, rows.len() as u64)?);
        }
        Ok(Band { rows, bytes })
    }

    /// Packs a `[height, width]` view of `bytes` row after row.
    fn gather(&self, bytes: &[u8], shape: [usize; 2], strides: [usize; 2]) -> Vec<u8> {
        fn sized<const SIZE: usize>(bytes: &[u8], shape: [usize; 2], by: [usize; 2]) -> Vec<u8> {
            let elements = bytes.as_chunks::<SIZE>().0;
            let mut packed = Vec::with_capacity(shape[0] * shape[1]);
            for row in 0..shape[0] {
                packed.extend((0..shape[1]).map(|column| elements[row * by[0] + column * by[1]]));
            }
            packed.into_flattened()
        }
        match self.size {
            1 => sized::<1>(bytes, shape, strides),
            2 => sized::<2>(bytes, shape, strides),
            4 => sized::<4>(bytes, shape, strides),
            _ => sized::<8>(bytes, shape, strides),
        }
    }
}

impl Store for Strided {
    fn read(&self, table: Table, rows: Range<usize>) -> Result<Vec<u8>> {
        let shape = [rows.len(), table.columns.length];
        let [height, width] = shape.map(|length| length as u64);
        if self.stride(table.rows) == width {
            return self.elements(rows.start as u64 * width, height * width);
        }

        let mut band = self.band.lock().unwrap_or_else(PoisonError::into_inner);
        if rows.start < band.rows.start || rows.end > band.rows.end {
            *band = Band::default(); // Frees the old band before the next is allocated.
            *band = self.fetch_band(table, &rows)?;
        }
        let skipped = (rows.start - band.rows.start) * self.size;
        Ok(self.gather(&band.bytes[skipped..], shape, [1, band.rows.len()]))
    }
}
