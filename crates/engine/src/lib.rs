//! Device choice, streaming inference and training: all that the page's workers and the CLI have in common.

mod check;
mod embeddings;
mod engine;
mod failure;
mod files;
#[cfg(feature = "gpu")]
pub mod gpu;
mod predictor;
mod recognise;
mod slide;
mod stream;
mod survey;
#[cfg(feature = "train")]
pub mod train;

pub use self::embeddings::Embeddings;
pub use self::engine::Engine;
pub use self::failure::Failure;
pub use self::files::{Files, convert_model, load_model};
pub use self::predictor::Predictor;
pub use self::recognise::recognise;
pub use self::slide::{read_label, read_scores};
pub use self::survey::{Survey, common_ground, magnitudes, read_features, survey};
