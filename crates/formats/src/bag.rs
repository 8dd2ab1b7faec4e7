//! A slide's features: one row for each patch, read a chunk at a time.

use milscope_core::file::Role;

use crate::{Array, Contents, Error, Result, limits};

/// A bag whose shape has been checked and whose features are still in the file.
pub struct Bag {
    features: Array,
    patches: usize,
    width: usize,
}

impl Bag {
    /// The bag in a file.
    pub fn open(contents: &Contents) -> Result<Self> {
        let features = contents.array(Role::Bag)?.clone();
        let [patches, width] = features.dimensions()?;
        if features.count() == 0 {
            Err(Error::NoPatches)
        } else if features.shape().len() < 2 {
            Err(Error::OneVector)
        } else if !features.is_float() {
            Err(Error::Integers(features.shape().to_vec()))
        } else if patches > limits::PATCHES {
            Err(Error::TooLarge {
                what: "patches",
                count: patches,
                limit: limits::PATCHES,
                remedy: "tile the slide with less overlap or at a lower magnification",
            })
        } else if width > limits::FEATURES {
            Err(Error::TooLarge {
                what: "features per patch",
                count: width,
                limit: limits::FEATURES,
                remedy: "save the array with one row for each patch",
            })
        } else {
            Ok(Self { features, patches, width })
        }
    }

    /// The number of patches.
    pub fn patches(&self) -> usize {
        self.patches
    }

    /// The number of features of each patch.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The features, `rows` patches at a time and row after row. Every value is finite.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Result<Vec<f32>>> {
        (0..self.patches).step_by(rows).map(move |start| {
            let chunk = self.features.rows_f32(start..self.patches.min(start + rows))?;
            match first_not_finite(&chunk) {
                None => Ok(chunk),
                Some(index) => Err(Error::NotFinite {
                    role: Role::Bag,
                    row: start + index / self.width,
                    value: chunk[index].into(),
                }),
            }
        })
    }

    /// Checks that a companion holding `role` has one row for each patch.
    pub(crate) fn check_rows(&self, role: Role, rows: usize) -> Result<()> {
        let patches = self.patches;
        if rows == patches { Ok(()) } else { Err(Error::RowsDiffer { role, patches, rows }) }
    }
}

fn first_not_finite(values: &[f32]) -> Option<usize> {
    // A pass without an early exit is vectorised, and almost always the only one.
    if values.iter().fold(true, |all, value| all & value.is_finite()) {
        return None;
    }
    values.iter().position(|value| !value.is_finite())
}
