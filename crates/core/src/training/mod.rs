//! Training, as far as it can be spoken of without a model at hand.

mod history;
pub mod live;
mod pooling;
pub mod synthetic;

pub use self::history::{Epoch, History, Validation};
pub use self::pooling::Pooling;

/// The usual sizes of a patch's embedding and of the attention's hidden layer.
pub const SIZES: [usize; 2] = [500, 128];
