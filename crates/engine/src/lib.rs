//! Device choice, extraction, streaming inference and training: all that the page's workers and the CLI have in common.

mod bag;
mod batches;
mod check;
mod embeddings;
mod engine;
pub mod extract;
mod failure;
mod files;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod ihc;
pub mod patches;
mod predictor;
mod recognise;
mod slide;
mod stream;
mod survey;
mod threads;
#[cfg(feature = "train")]
pub mod train;

pub use self::bag::OpenBag;
pub use self::embeddings::Embeddings;
pub use self::engine::Engine;
pub use self::failure::Failure;
pub use self::files::{Files, convert_model, load_model, open_picture};
pub use self::predictor::Predictor;
pub use self::recognise::recognise;
pub use self::slide::{OpenSlide, read_label, read_scores};
pub use self::survey::{Survey, common_ground, magnitudes, read_features, survey};
