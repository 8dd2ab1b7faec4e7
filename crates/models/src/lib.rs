//! Attention MIL, patch encoders, patch classifiers and DeepLIIF's networks in burn, and the import of checkpoints.
//!
//! [`import`] turns a checkpoint of any known family into a [`Blueprint`], plain data whose sizes
//! all fit together. [`AttentionMil::new`] puts that on a device. [`convert`] writes the same
//! checkpoint as a Milscope model file.

mod attention_mil;
mod blocks;
mod blueprint;
pub mod classifier;
mod dropout;
mod encoder;
mod fingerprint;
mod fresh;
pub mod generative;
mod import;
mod layer;
mod ops;

pub use self::attention_mil::AttentionMil;
pub use self::blueprint::Blueprint;
pub use self::dropout::dropout_mask;
pub use self::encoder::{Design, Encoder};
pub use self::fresh::Architecture;
pub use self::import::{ImportError, Notes, convert, import};
pub use self::ops::product;
