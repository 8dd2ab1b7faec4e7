//! Everything that can be wrong with a file, each as one sentence with the cause and the remedy.

use std::io;

use milscope_core::file::Role;
use milscope_core::words::grouped;
use milscope_core::work::WorkError;

use crate::limits;

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("This file could not be read ({0}); check that it is still there and open it again.")]
    Io(io::Error),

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
        "This file is not an array or a model in a format that Milscope reads; use .h5, .npy, \
         .npz or .pt for features, and a PyTorch checkpoint or .safetensors for a model."
    )]
    UnknownFormat,

    #[error(
        "This file is cut short: its header declares {} bytes of data but it holds only {}; copy \
         or download it again.",
        grouped(*declared), grouped(*held)
    )]
    CutShort { declared: u64, held: u64 },

    #[error("This {format} is cut short or damaged ({detail}); copy or download it again.")]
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

    #[error("This file holds a model's weights, not a slide's features; open it on its own.")]
    ModelAsBag,

    #[error("This file holds {0}, but no features or weights; name the features `features`.")]
    NoKnownParts(String),

    #[error(
        "Both {} and {} in this file could be the {role}; save a file with only the right one.",
        names[0], names[1]
    )]
    SeveralParts { role: Role, names: [String; 2] },

    #[error("These coordinates are in the unknown unit {0:?}; save them in `px` or `um`.")]
    Unit(String),

    #[error("This file is compressed with gzip; unpack it first, as with `gunzip`.")]
    Gzipped,

    #[error(
        "These patches are {0} of shape {1:?}; save them as uint8 of shape [patches, side, side, 3]."
    )]
    NotPatches(String, Vec<usize>),

    #[error("This is a zip archive of other files, not an array or a model; unpack it first.")]
    Archive,

    #[error(
        "This file is encrypted, or compressed in a way that Milscope does not read; save it \
         uncompressed, or with gzip or LZF."
    )]
    Packing,

    #[error(
        "This pickle holds no tensors that can be read without running it; load it in Python and \
         export them with `torch.save(model.state_dict(), \"weights.pt\")`."
    )]
    Pickled,

    #[error(
        "This pickle holds far more objects than a model or a bag does; load it in Python and \
         export the tensors with `torch.save(model.state_dict(), \"weights.pt\")`."
    )]
    Intricate,

    #[error(
        "This text is not an array or a model, nor a table with known columns; head the columns \
         `x,y` for coordinates, `x,y,score` for scores or `slide_id,label` for labels."
    )]
    UnknownTable,

    #[error("This table is not in UTF-8, so its names cannot be matched; save it as CSV UTF-8.")]
    Encoding,

    #[error("This table has more than one column called {0}; remove or rename all but one.")]
    RepeatedColumn(String),

    #[error(
        "Line {line} has more cells than the header; put quotes around any cell that contains \
         the separator."
    )]
    ExtraCells { line: u64 },

    #[error("Line {line} has {cell:?} where a number is needed; correct or remove that line.")]
    NotANumber { line: u64, cell: String },

    #[error(
        "The mark in {cell:?} on line {line} could be a decimal one or part thousands; save the \
         table with commas between cells and without thousands separators."
    )]
    AmbiguousNumber { line: u64, cell: String },

    #[error(
        "This file is not annotations in a format that Milscope reads; export them from QuPath as \
         GeoJSON, or from ASAP as XML."
    )]
    UnknownDocument,

    #[error(
        "This is a slide in the {0} format, which Milscope does not read; convert it to OME-TIFF, \
         with QuPath (File, Export images) or with `bioformats2raw` and `raw2ometiff --rgb`."
    )]
    ForeignSlide(&'static str),

    #[error(
        "This file has more than the 4 GB that fit in a page's memory; for an encoder, run \
         `milscope extract SLIDE --encoder ENCODER --out bags`."
    )]
    BeyondBrowser,

    #[error("These options cannot be used, as {0}; use the file that training wrote.")]
    Options(String),

    #[error(transparent)]
    Work(#[from] WorkError),
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match cause.kind() {
            InvalidData | InvalidInput | UnexpectedEof => Self::damaged("file")(cause),
            _ => Self::Io(cause),
        }
    }
}

impl Error {
    /// Fails on the first value that is not finite even as an f32, so that sums of them are.
    pub(crate) fn unless_finite(values: &[f64], role: Role, width: usize) -> Result<()> {
        match values.iter().position(|&value| !(value as f32).is_finite()) {
            Some(index) => Err(Self::NotFinite { role, row: index / width, value: values[index] }),
            None => Ok(()),
        }
    }

    /// A function for `map_err` that reports a library's complaint about a `format`, such as
    /// "HDF5 file".
    pub fn damaged<E: ToString>(format: &'static str) -> impl Fn(E) -> Self {
        move |detail| Self::Damaged { format, detail: detail.to_string() }
    }
}
