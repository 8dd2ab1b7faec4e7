//! Labelled slides: their classes, their patients, and what each is used for.

mod classes;
mod digest;
mod paths;
mod roster;
mod split;

pub use self::classes::{are_class_names, class_of, classes_among, distinct_names, is_negative};
pub use self::digest::Digest;
pub use self::paths::{split_by_folders, split_named_in, twin_among};
pub use self::roster::{Roster, RosterError};
pub use self::split::{
    Fold, Member, Part, Scheme, SplitError, check_patients, partition, patient_of,
};
