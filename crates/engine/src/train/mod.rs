//! Training, free of I/O, for any loop to drive.
//!
//! A [`Trainer`] fits any burn module to any loss. A [`Course`] is the training of one
//! attention-MIL model from start to end: it says which bag comes next, is handed that bag, and
//! keeps the best epoch.

mod adam;
mod course;
mod example;
mod history;
mod parameters;
mod trainer;

pub use self::course::{Brief, Course, Draw};
pub use self::example::{Example, Preparer};
pub use self::history::{Epoch, History, Validation};
pub use self::trainer::{Optimisation, State, Trainer};
