//! Everything that can be wrong with a file, each as one sentence with the cause and the remedy.

use std::io;

use milscope_core::file::Role;
use milscope_core::words::grouped;

use crate::limits;

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("This file could not be read ({0}); check that it is still there and open it again.")]
    Io(#[from] io::Error),

    #[error("This file is empty; copy or download it again.")]
    Empty,

    #[error("This is a Git LFS pointer, not the file itself; run `git lfs pull` to fetch it.")]
    LfsPointer,

    #[error(
        "This is an HTML web page, not an array or a model; download the file again, signing in \
         first if the site asks for it."
    )]
    WebPage,

    #[error(
        "This file is not an array or a model in a format that Milscope reads; use .npy for \
         features and .safetensors for a model."
    )]
    UnknownFormat,

    #[error(
        "This file is cut short: its header declares {} bytes of data but it holds only {}; copy \
         or download it again.",
        grouped(*declared), grouped(*held)
    )]
    CutShort { declared: u64, held: u64 },

    #[error("This {format} file is cut short or damaged ({detail}); copy or download it again.")]
    Damaged { format: &'static str, detail: String },

    #[error(
        "This array holds pickled Python objects, not numbers; stack the rows into one float \
         array and save that."
    )]
    Objects,

    #[error("This array holds values of type {0}, not plain numbers; save it as float32.")]
    NotNumbers(String),

    #[error(
        "This array of shape {0:?} is not a table with one row for each patch; save features as \
         [patches, features] and coordinates as [patches, 2]."
    )]
    NotRows(Vec<usize>),

    #[error(
        "This array of whole numbers has shape {0:?}, which fits neither features nor \
         coordinates; save features as floats and coordinates as [patches, 2]."
    )]
    Integers(Vec<usize>),

    #[error(
        "These features are one-dimensional, a single vector for the whole slide; use patch \
         features, with one row for each patch."
    )]
    OneVector,

    #[error("This bag has no patches; check that tissue was found when the slide was tiled.")]
    NoPatches,

    #[error(
        "This file has {} {what}, above the limit of {}; {remedy}.",
        grouped(*count as u64), grouped(*limit as u64)
    )]
    TooLarge { what: &'static str, count: usize, limit: usize, remedy: &'static str },

    #[error(
        "The {role} contain {} in row {row} (counting from 0); remove that patch or extract the \
         slide again.",
        if value.is_nan() { "NaN" } else { "an infinite value" }
    )]
    NotFinite { role: Role, row: usize, value: f64 },

    #[error(
        "There are {} feature rows but {} {role}; use the {role} from the same patching run as \
         the features.",
        grouped(*patches as u64), grouped(*rows as u64)
    )]
    RowsDiffer { role: Role, patches: usize, rows: usize },

    #[error(
        "Row {row} (counting from 0) has the patch label {value}; use whole numbers from 0 to {}, \
         and -1 for unknown.",
        limits::PATCH_LABEL
    )]
    PatchLabel { row: usize, value: f64 },

    #[error("This file holds no {0}; check that it is the right file.")]
    Missing(Role),
}

impl Error {
    /// A function for `map_err` that reports a library's complaint about a `format` file.
    pub(crate) fn damaged<E: ToString>(format: &'static str) -> impl Fn(E) -> Self {
        move |detail| Self::Damaged { format, detail: detail.to_string() }
    }
}
