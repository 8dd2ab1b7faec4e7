//! PatchCamelyon's HDF5 files: patches in a dataset `x`, and their labels in a dataset `y`.

use std::ops::Range;

use milscope_core::patches::SIDES;

use crate::{Array, Contents, Error, Result, limits};

/// Patches that stay in their file until some are asked for.
#[derive(Clone)]
pub struct Stack(Array);

impl Stack {
    /// Those of a file, if it has any.
    pub fn open(contents: &Contents) -> Result<Option<Self>> {
        let Some(array) = Self::pixels(contents) else { return Ok(None) };
        match *array.shape() {
            [count, ..] if count > limits::PATCHES => {
                let remedy = "divide them among several files";
                Err(Error::TooLarge { what: "patches", count, limit: limits::PATCHES, remedy })
            }
            [(1..), rows, columns, 3]
                if rows == columns && SIDES.contains(&rows) && array.type_name() == "u8" =>
            {
                Ok(Some(Self(array.clone())))
            }
            _ => Err(Error::NotPatches(array.type_name(), array.shape().to_vec())),
        }
    }

    /// The labels in a file, if it has any.
    pub fn read_labels(contents: &Contents) -> Result<Option<Vec<String>>> {
        let labels = Self::labels(contents).filter(|labels| labels.count() <= limits::PATCHES);
        let labels = labels.map(Array::to_f64).transpose()?;
        Ok(labels.map(|labels| labels.iter().map(ToString::to_string).collect()))
    }

    /// The number of patches.
    pub fn count(&self) -> usize {
        self.0.shape()[0]
    }

    /// The side of each.
    pub fn side(&self) -> usize {
        self.0.shape()[1]
    }

    /// Red, green and blue of some of them, row after row.
    pub fn read(&self, patches: Range<usize>) -> Result<Vec<u8>> {
        self.0.slabs(patches)
    }

    pub(crate) fn pixels(contents: &Contents) -> Option<&Array> {
        contents
            .arrays
            .get("x")
            .filter(|array| contents.format == "HDF5" && array.shape().len() == 4)
    }

    /// Beside the patches they may have any shape of one column.
    pub(crate) fn labels(contents: &Contents) -> Option<&Array> {
        let is_theirs = |array: &&Array| {
            matches!(array.shape(), [_, 1, 1, 1]) || Self::pixels(contents).is_some()
        };
        contents.arrays.get("y").filter(is_theirs)
    }
}
