//! Patches that are classified one by one: where they are, what is known of them, and what a
//! classifier makes of them.

mod classifier;
mod labelling;
mod recipe;
mod report;
mod task;

use serde::{Deserialize, Serialize};

pub use self::classifier::{BUILT_IN, ClassifierInfo, Input, Squares, Subject};
pub use self::labelling::{is_about, label, true_classes};
pub use self::recipe::{Optimiser, Provenance, Recipe, Schedule};
pub use self::report::{MapReport, PatchReport, Report, Score};
pub use self::task::{Answer, Task};
use crate::file::FileRef;

/// The sides that a patch can have. A larger picture is a slide.
pub const SIDES: std::ops::RangeInclusive<usize> = 16..=512;

/// One patch, whose pixels are still in its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    /// What it is in.
    pub file: FileRef,
    /// Where in that.
    pub place: Place,
    /// Its true class, as it is spelled.
    pub label: Option<String>,
    /// What the dataset uses it for.
    pub split: Option<crate::cohort::Part>,
    /// Who it is from, if a table says.
    pub patient: Option<String>,
}

/// Where a patch is in its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// The file is its picture.
    Whole,
    /// In an archive, under this path.
    Member(String),
    /// In an array.
    Row(usize),
}

impl Patch {
    /// Whether it is a file or a member of an archive, with a name of its own, and no row of an array.
    pub fn is_picture(&self) -> bool {
        !matches!(self.place, Place::Row(_))
    }

    /// One of which nothing is known yet.
    pub fn new(file: &FileRef, place: Place) -> Self {
        Self { file: file.clone(), place, label: None, split: None, patient: None }
    }

    /// Its path, which goes on within a file that holds many.
    pub fn name(&self) -> String {
        match &self.place {
            Place::Whole => self.file.path.clone(),
            Place::Member(path) => format!("{}/{path}", self.file.path),
            Place::Row(row) => format!("{}[{row}]", self.file.path),
        }
    }

    /// Blames it for `cause`.
    pub fn problem(&self, cause: impl std::fmt::Display) -> crate::file::Problem {
        FileRef::new(0, self.name()).problem(cause)
    }
}

/// A patch's pixels, and where a classifier found its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    /// Red, green and blue, row after row, of a square.
    #[serde(with = "serde_bytes")]
    pub pixels: Vec<u8>,
    /// Grad-CAM, from 0 to 1, for a square of cells over the part that the classifier sees.
    pub heat: Option<Vec<f32>>,
}
