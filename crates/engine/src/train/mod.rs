//! Training, for any loop to drive.
//!
//! A [`Trainer`] fits any burn module to any loss. A [`Course`] is the training of one
//! attention-MIL model from start to end: it says which bag comes next, is handed that bag, and
//! keeps the best epoch. A [`Cohort`] has the bags. [`patches`] does the same for a patch classifier, and
//! [`gan`] for DeepLIIF's models.

mod adam;
mod cohort;
mod course;
mod example;
mod feed;
pub mod gan;
mod ledger;
#[cfg(feature = "live")]
pub mod live;
mod parameters;
pub mod patches;
mod trainer;

pub use self::cohort::{Cohort, CohortError, Labelled};
pub use self::course::{Brief, Course, Draw};
pub use self::example::{Example, Preparer};
pub use self::trainer::{Optimisation, State, Trainer};
