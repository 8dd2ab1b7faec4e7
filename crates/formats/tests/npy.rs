//! `.npy` arrays of any size and order read as the same rows.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::io;

use milscope_formats::{Bag, Bytes, Contents, Error, Source};
use proptest::prelude::*;

/// A `.npy` file of any size that takes no memory: element `n` of its data is the float `n`.
struct Counting {
    header: Vec<u8>,
    elements: u64,
}

impl Source for Counting {
    fn size(&self) -> u64 {
        self.header.len() as u64 + 4 * self.elements
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if let Some(first) = offset.checked_sub(self.header.len() as u64) {
            for (n, element) in (first / 4..).zip(buffer.as_chunks_mut().0) {
                *element = (n as f32).to_le_bytes();
            }
        } else {
            buffer
                .iter_mut()
                .zip(&self.header[offset as usize..])
                .for_each(|(to, from)| *to = *from);
        }
        Ok(())
    }
}

fn bag(rows: usize, columns: usize, fortran: bool) -> Result<Bag, Error> {
    let order = if fortran { "True" } else { "False" };
    let literal =
        format!("{{'descr': '<f4', 'fortran_order': {order}, 'shape': ({rows}, {columns})}}");
    let header = [b"\x93NUMPY\x01\x00\x76\x00", format!("{literal:117}\n").as_bytes()].concat();
    let elements = rows as u64 * columns as u64;
    Bag::open(&Contents::open(&Bytes::new(Counting { header, elements }))?)
}

fn reads_in_row_order(rows: usize, columns: usize, fortran: bool, chunk: usize) -> bool {
    let bag = bag(rows, columns, fortran).unwrap();
    let position = |n| if fortran { n % columns * rows + n / columns } else { n };
    let values = bag.chunks(chunk).flat_map(Result::unwrap);
    values.map(|value| value as usize).eq((0..rows * columns).map(position))
}

#[test]
fn a_fortran_array_too_large_to_fetch_at_once_is_read_in_bands() {
    assert!(reads_in_row_order(52_000, 256, true, 1000));
}

#[test]
fn a_bag_past_a_limit_is_refused_from_its_header() {
    for (rows, columns) in [(2_000_001, 1024), (100, 16_385)] {
        assert!(matches!(bag(rows, columns, false), Err(Error::TooLarge { .. })));
    }
}

proptest! {
    #[test]
    fn any_shape_order_and_chunking_gives_the_rows_in_order(
        [rows, columns, chunk] in [1_usize..40, 1_usize..12, 1_usize..50],
        fortran: bool,
    ) {
        prop_assert!(reads_in_row_order(rows, columns, fortran, chunk));
    }
}
