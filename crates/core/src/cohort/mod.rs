//! Labelled slides: their classes, their patients, and what each is used for.

mod classes;
mod roster;
mod split;

pub use self::classes::{class_of, classes_among};
pub use self::roster::{Roster, RosterError};
pub use self::split::{
    Fold, Member, Part, Scheme, SplitError, check_patients, partition, patient_of,
};
