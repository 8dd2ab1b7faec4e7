//! Opens a file of any format, going by its first bytes.

use std::collections::BTreeMap;

use milscope_core::catalog::Facts;
use milscope_core::file::Role;

use crate::pickle::Pickle;
use crate::{Array, Bytes, Error, Result, document, hdf5, npy, safetensors, table, torch, zip};

/// What is in a file. The arrays are not read yet.
#[derive(Clone)]
pub struct Contents {
    /// The name of the file's format.
    pub format: &'static str,
    /// By path. A format that holds a single array gives it the empty one.
    pub arrays: BTreeMap<String, Array>,
    /// By path, which starts with that of the array or module that they belong to.
    pub attributes: BTreeMap<String, Attribute>,
    /// If the file is a table of slides, each one's name and what is said of it.
    pub slides: Option<Vec<(String, Facts)>>,
    /// If the file is a picture or an archive of them, a configuration, annotations or saved work,
    /// which. It then has no arrays.
    pub document: Option<Role>,
}

/// A small fact that a file records beside its arrays.
#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    /// Any text.
    Text(String),
    /// Any number.
    Number(f64),
}

impl Attribute {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Contents {
    /// Reads a file's table of contents.
    pub fn open(bytes: &Bytes) -> Result<Self> {
        let head = bytes.head(64)?;
        if head.starts_with(npy::MAGIC) {
            let arrays = BTreeMap::from([(String::new(), npy::open(bytes)?)]);
            Ok(Self { arrays, ..Self::new("NumPy") })
        } else if head.starts_with(hdf5::MAGIC) {
            hdf5::open(bytes)
        } else if head.starts_with(zip::MAGIC) {
            let members = zip::members(bytes)?;
            match torch::archive_root(&members) {
                Some(root) => torch::open_archive(&members, root),
                None if zip::holds_patches(&members) => {
                    Ok(Self { document: Some(Role::Patches), ..Self::new("zip") })
                }
                None => npy::open_archive(&members),
            }
        } else if let Some(table_size) = safetensors::table_size(&head) {
            safetensors::open(bytes, table_size)
        } else if Pickle::starts(&head) {
            torch::open_pickles(bytes)
        } else if let Some(mishap) = mishap(&head) {
            Err(mishap)
        } else if let Some((format, role)) = document::identify(bytes)? {
            Ok(Self { document: Some(role), ..Self::new(format) })
        } else if table::could_start(&head)? {
            table::open(bytes)
        } else {
            Err(Error::UnknownFormat)
        }
    }

    pub(crate) fn new(format: &'static str) -> Self {
        Self {
            format,
            arrays: BTreeMap::new(),
            attributes: BTreeMap::new(),
            slides: None,
            document: None,
        }
    }

    /// An attribute that is text.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.attributes.get(path)?.text()
    }

    /// An attribute that is a number.
    pub fn number(&self, path: &str) -> Option<f64> {
        if let Attribute::Number(number) = self.attributes.get(path)? {
            Some(*number)
        } else {
            None
        }
    }
}

/// `PNG`, `JPEG` or `TIFF`, if that is what a file is. It reads no arrays, and so needs none of their readers.
pub fn picture_format(bytes: &Bytes) -> Result<Option<&'static str>> {
    mishap(&bytes.head(64)?).map_or(Ok(()), Err)?;
    Ok(document::identify(bytes)?
        .filter(|&(_, role)| role == Role::Picture)
        .map(|(format, _)| format))
}

impl FromIterator<(String, Array)> for Contents {
    fn from_iter<I: IntoIterator<Item = (String, Array)>>(arrays: I) -> Self {
        Self { arrays: arrays.into_iter().collect(), ..Self::new("memory") }
    }
}

/// Names what a failed clone or download leaves in a file's place.
fn mishap(head: &[u8]) -> Option<Error> {
    let text = head.trim_ascii_start().to_ascii_lowercase();
    if head.is_empty() {
        Some(Error::Empty)
    } else if text.starts_with(b"version https://git-lfs") {
        Some(Error::LfsPointer)
    } else if head.starts_with(b"\x1f\x8b\x08") {
        Some(Error::Gzipped)
    } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
        Some(Error::WebPage)
    } else {
        None
    }
}
