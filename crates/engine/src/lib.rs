//! Device choice and streaming inference: all that the page's workers and the CLI have in common.

mod check;
mod engine;
mod failure;
mod files;
#[cfg(feature = "gpu")]
pub mod gpu;
mod predictor;
mod stream;

pub use self::engine::Engine;
pub use self::failure::Failure;
pub use self::files::{Files, load_model, recognise};
pub use self::predictor::Predictor;
