//! Opens a file of any format, going by its first bytes.

use std::collections::BTreeMap;

use milscope_core::file::Role;

use crate::{Array, Bytes, Error, Result, npy, safetensors};

/// The arrays in a file, none of them read yet.
#[derive(Clone, Default)]
pub struct Contents {
    /// By name. A format that holds a single array gives it the empty name.
    pub arrays: BTreeMap<String, Array>,
}

impl Contents {
    /// Reads a file's table of contents.
    pub fn open(bytes: &Bytes) -> Result<Self> {
        let head = bytes.head(64)?;
        if head.starts_with(npy::MAGIC) {
            npy::open(bytes).map(Self::single)
        } else if let Some(table_size) = safetensors::table_size(&head) {
            safetensors::open(bytes, table_size)
        } else {
            Err(explain(&head))
        }
    }

    pub(crate) fn single(array: Array) -> Self {
        let arrays = BTreeMap::from([(String::new(), array)]);
        Self { arrays }
    }

    /// The only array, if there is just one.
    pub(crate) fn sole(&self) -> Option<&Array> {
        self.arrays.values().next().filter(|_| self.arrays.len() == 1)
    }

    /// The array that holds `role`.
    pub(crate) fn array(&self, role: Role) -> Result<&Array> {
        self.sole().ok_or(Error::Missing(role))
    }
}

/// Names what a failed clone or download leaves in a file's place.
fn explain(head: &[u8]) -> Error {
    let text = head.trim_ascii_start().to_ascii_lowercase();
    if head.is_empty() {
        Error::Empty
    } else if text.starts_with(b"version https://git-lfs") {
        Error::LfsPointer
    } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
        Error::WebPage
    } else {
        Error::UnknownFormat
    }
}
