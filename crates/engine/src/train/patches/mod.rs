//! The training of a patch classifier.
//!
//! A [`Mill`] first turns every patch into a record: its pixels or, under a frozen base, that base's
//! map of it. The caller keeps the records in a file, which a [`Course`] then reads in any order.

mod augment;
mod course;
mod records;

pub use self::course::{Brief, Course};
pub use self::records::{Mill, Records};
