//! Device choice and streaming inference: all that the page's workers and the CLI have in common.

mod check;
mod engine;
mod failure;
mod files;
#[cfg(feature = "gpu")]
pub mod gpu;
mod predictor;
mod recognise;
mod slide;
mod stream;

pub use self::engine::Engine;
pub use self::failure::Failure;
pub use self::files::{Files, convert_model, load_model};
pub use self::predictor::Predictor;
pub use self::recognise::recognise;
pub use self::slide::read_scores;
