//! Which of a file's rows are a slide's patches.

use std::ops::Range;

use milscope_core::file::Role;

use crate::{Contents, Error, Result, limits};

/// The rows of a bag that count: all but those that marugoto and STAMP mark as augmented copies.
pub struct Patches {
    rows: usize,
    /// For each row whether it counts, unless all do.
    kept: Option<Vec<bool>>,
    count: usize,
}

impl Patches {
    /// The patches of a file whose main array has `rows` rows.
    pub(crate) fn of(contents: &Contents, rows: usize) -> Result<Self> {
        if rows > limits::PATCHES {
            return Err(Error::TooLarge {
                what: "patches",
                count: rows,
                limit: limits::PATCHES,
                remedy: "tile the slide with less overlap or at a lower magnification",
            });
        }
        let kept = match contents.arrays.get("augmented") {
            Some(marks) if marks.count() != rows => {
                return Err(Error::damaged("bag")("it marks more or fewer rows than it has"));
            }
            Some(marks) => Some(Vec::from_iter(marks.to_f32()?.iter().map(|&mark| mark == 0.0))),
            None => None,
        };
        match kept.as_ref().map_or(rows, |kept| kept.iter().filter(|&&keep| keep).count()) {
            0 => Err(Error::NoPatches),
            count => Ok(Self { rows, kept, count }),
        }
    }

    /// The patches of a file that holds `role` for each, seen apart from its bag.
    pub fn described_by(contents: &Contents, role: Role) -> Result<Self> {
        Self::of(contents, contents.main_part(role)?.1.dimensions()?[0])
    }

    /// The number of patches.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of the file's rows, whether they count or not.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Some rows, cut into pieces of at most `size`, of which those are left out where none counts.
    pub fn pieces(&self, rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
        let end = rows.end.min(self.rows);
        let pieces = (rows.start..end).step_by(size).map(move |start| start..end.min(start + size));
        pieces.filter(|rows| rows.clone().any(|row| self.keeps(row)))
    }

    /// How many of some rows count.
    pub fn among(&self, rows: Range<usize>) -> usize {
        rows.filter(|&row| self.keeps(row)).count()
    }

    pub(crate) fn keeps(&self, row: usize) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept[row])
    }

    /// Drops the rows that do not count from `values`, whose rows start at row `first`.
    pub(crate) fn select<T>(&self, values: &mut Vec<T>, first: usize, width: usize) {
        if self.count < self.rows {
            let mut rows = (0..).map(|index| first + index / width);
            values.retain(|_| rows.next().is_some_and(|row| self.keeps(row)));
        }
    }

    /// Reads an array that holds `role` and has one row for each patch, or for each row.
    pub(crate) fn read(&self, array: &crate::Array, role: Role, width: usize) -> Result<Vec<f64>> {
        let rows = array.count() / width;
        if rows != self.rows && rows != self.count {
            return Err(Error::RowsDiffer { role, patches: self.count, rows });
        }
        let mut values = array.to_f64()?;
        if rows == self.rows {
            self.select(&mut values, 0, width);
        }
        Ok(values)
    }
}
