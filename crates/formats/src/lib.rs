//! Readers for the files that hold bags, weights and labels.
//!
//! Every container is opened as [`Contents`]: named [`Array`]s whose numbers stay in the file
//! until they are asked for. Bags, coordinates, labels and checkpoints are views of those, so
//! each works in every container. Files are untrusted: sizes are checked against the file's
//! length before anything is allocated, and nothing in a file is ever executed.

mod annotations;
mod array;
mod bag;
mod contents;
mod coords;
mod decoded;
mod document;
mod error;

mod hdf5;
mod labels;
pub mod limits;
mod npy;
mod parts;
mod patches;
mod pickle;
mod read_ahead;
mod recognise;
pub mod safetensors;
mod scores;
mod source;
mod stack;
mod strided;
mod table;
mod text;
mod torch;
pub mod train_opt;
pub mod write;
mod zip;

pub use self::annotations::read_annotations;
pub use self::array::Array;
pub use self::bag::Bag;
pub use self::contents::{Attribute, Contents, picture_format};
pub use self::coords::read_layout;
pub use self::document::{read_config, read_work};
pub use self::error::{Error, Result};
pub use self::labels::{read_patch_labels, read_slide_label};
pub use self::patches::Patches;
pub use self::read_ahead::ReadAhead;
pub use self::recognise::recognise;
pub use self::scores::read_scores;
pub use self::source::{Bytes, Reader, Source};
pub use self::stack::Stack;
pub use self::zip::members as unzip;
