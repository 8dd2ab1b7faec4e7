//! Classifying patches, whether they lie in files of their own, in one file together, or on a slide.

#[cfg(feature = "train")]
mod grad_cam;
mod listing;
mod predictor;
mod reader;

pub use self::listing::{Listing, list};
pub use self::predictor::{PatchPredictor, describe_classifier};
#[cfg(feature = "train")]
pub(crate) use self::predictor::{batch_of, prepare};
pub use self::reader::{PatchReader, are_patches};
