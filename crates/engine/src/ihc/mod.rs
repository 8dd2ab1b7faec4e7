//! Running DeepLIIF's models, or colour deconvolution, on the tiles of a picture.

mod folder;
mod stainer;
pub(crate) mod tensors;

#[cfg(feature = "train")]
pub(crate) use self::folder::load_network;
pub use self::folder::{describe_network, open_model, read_options};
pub use self::stainer::{Stainer, read_area, resized};
