//! What the page and a worker say to each other about classifying.

use serde::{Deserialize, Serialize};
use std::ops::Range;

use super::{ClassifierInfo, Patch, Report, Sight};
use crate::extraction::Tiling;
use crate::file::{FileRef, Problem};
use crate::prediction::EngineKind;

/// Work for a worker. Where a file comes first, it is the classifier.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Check a classifier. Answered by [`Answer::Described`].
    Describe(FileRef),
    /// Find the patches among some files. Answered by [`Answer::Listed`].
    List {
        /// All that may hold them or their labels.
        files: Vec<FileRef>,
        /// Whether the user has shown that they mean patches.
        are_expected: bool,
    },
    /// Answered by [`Answer::Classified`].
    Classify(FileRef, Vec<Patch>),
    /// Classify some of the squares that a slide is cut into. Answered likewise.
    Map(FileRef, (FileRef, Tiling), Range<usize>),
    /// Read patches, and explain the class that is given with any. Answered by [`Answer::Shown`].
    Show(FileRef, Vec<(Patch, Option<usize>)>),
    /// Write the CSV of a report's first slide, or else of its patches. Answered by [`Answer::Written`].
    Tabulate(Report),
}

/// What a [`Task`] has given.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The classifier is sound.
    Described(Box<ClassifierInfo>),
    /// The patches and whatever is to be said of the files, unless the pictures are no patches.
    Listed(Option<(Vec<Patch>, Vec<Problem>)>),
    /// Each patch's probabilities or what is wrong with it, and where they were computed.
    Classified(Vec<Result<Vec<f32>, Problem>>, EngineKind),
    /// Those that could be read.
    Shown(Vec<Option<Sight>>),
    /// The file.
    Written(Vec<u8>),
}

impl Task {
    /// The files that must be sent along.
    pub fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Describe(classifier) => vec![classifier],
            Self::List { files, .. } => files.iter().collect(),
            Self::Classify(classifier, patches) => {
                patches.iter().map(|own| &own.file).chain([classifier]).collect()
            }
            Self::Map(classifier, (slide, _), _) => vec![classifier, slide],
            Self::Show(classifier, patches) => {
                patches.iter().map(|own| &own.0.file).chain([classifier]).collect()
            }
            Self::Tabulate(_) => Vec::new(),
        }
    }
}
