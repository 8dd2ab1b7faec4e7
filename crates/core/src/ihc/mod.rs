//! Immunohistochemistry as DeepLIIF (Ghahremani et al., 2022) scores it, apart from its networks.
//!
//! ```text
//! picture → tiles → a model, or colour deconvolution → stains and a mask → cells → a census
//! ```

mod cells;
mod census;
pub mod deconvolution;
pub mod design;
mod gates;
mod hot_spot;
mod job;
mod model;
mod options;
mod raster;
mod task;
mod tiles;
mod wiring;

pub use self::cells::{Cell, Cells, Search, Span};
pub use self::census::{Call, Census, Correction, Count, Scoring};
pub use self::gates::{Gates, MarkerGate, Resolution};
pub use self::hot_spot::HotSpot;
pub use self::job::{Job, Run};
pub use self::model::{Choice, Model};
pub use self::options::{Kind, Options};
pub use self::raster::{Area, Raster};
pub use self::task::{Answer, Export, Task};
pub use self::tiles::Tile;
pub use self::wiring::{Feed, Generator, Output, Purpose, Wiring};
