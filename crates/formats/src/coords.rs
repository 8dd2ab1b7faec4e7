//! The positions of a bag's patches.

use milscope_core::file::Role;
use milscope_core::geometry::Vec2;
use milscope_core::layout::{Layout, Unit};

use crate::{Bag, Contents, Error, Result};

/// Reads the coordinates of `bag`'s patches: `(x, y)` of each top-left corner.
pub fn read_layout(contents: &Contents, bag: &Bag) -> Result<Layout> {
    let role = Role::Coords;
    let array = contents.array(role)?;
    let [rows, 2] = array.dimensions()? else {
        return Err(Error::NotRows(array.shape().to_vec()));
    };
    bag.check_rows(role, rows)?;

    let values = array.to_f64()?;
    // Beyond f32's range, a sum of two coordinates could overflow.
    if let Some(index) = values.iter().position(|&value| !(value as f32).is_finite()) {
        let (row, value) = (index / 2, values[index]);
        return Err(Error::NotFinite { role, row, value });
    }
    let corners = values.as_chunks().0.iter().copied().map(Vec2::from);
    Ok(Layout::new(corners.collect(), Unit::Pixel, None))
}
