//! Attention MIL in burn, and the import of checkpoints.
//!
//! [`import`] turns a checkpoint of any known family into a [`Blueprint`], plain data whose sizes
//! all fit together. [`AttentionMil::new`] puts that on a device. [`convert`] writes the same
//! checkpoint as a Milscope model file.

mod attention_mil;
mod blueprint;
mod import;

pub use self::attention_mil::AttentionMil;
pub use self::blueprint::{Activation, Blueprint};
pub use self::import::{ImportError, Names, convert, import};
