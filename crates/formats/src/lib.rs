//! Readers for the files that hold bags and weights.
//!
//! Every container is opened as [`Contents`]: named [`Array`]s whose numbers stay in the file
//! until they are asked for. Bags, coordinates, labels and checkpoints are views of those, so
//! each works in every container. Files are untrusted: sizes are checked against the file's
//! length before anything is allocated, and nothing in a file is ever executed.

mod array;
mod bag;
mod contents;
mod coords;
mod element;
mod error;
pub mod export;
mod labels;
pub mod limits;
mod npy;
mod recognise;
mod safetensors;
mod source;
mod strided;

pub use self::array::Array;
pub use self::bag::Bag;
pub use self::contents::Contents;
pub use self::coords::read_layout;
pub use self::error::{Error, Result};
pub use self::labels::{read_patch_labels, read_slide_label};
pub use self::recognise::recognise;
pub use self::source::{Bytes, Source};
