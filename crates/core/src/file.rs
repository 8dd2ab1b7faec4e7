//! The user's files, as everything outside the readers sees them.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::settings::Setting;
use crate::words;

/// Names a file that the page or the CLI holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileRef {
    /// The holder's number for it. Later files have higher numbers.
    pub id: usize,
    /// Its name, after whatever folders came with it, separated by `/`.
    pub path: String,
    /// Whether it came with its folder, rather than being chosen for itself.
    pub came_with_folder: bool,
}

impl FileRef {
    /// A file that was chosen for itself.
    pub fn new(id: usize, path: impl Into<String>) -> Self {
        Self { id, path: path.into(), came_with_folder: false }
    }

    /// The folders in its path; empty if none came with it.
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Its name without the folders.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Its name after that of its own folder, if that came with it.
    pub fn short_path(&self) -> &str {
        self.folder().rfind('/').map_or(&self.path, |slash| &self.path[slash + 1..])
    }

    /// Blames this file for `cause`.
    pub fn problem(&self, cause: impl fmt::Display) -> Problem {
        Problem { file: self.path.clone(), message: cause.to_string(), setting: None }
    }
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// A model's weights.
    Model,
    /// One row of features for each patch of a slide.
    Bag,
    /// What another program has made of each patch of a slide.
    Scores,
    /// The position of each patch.
    Coords,
    /// The true label of each patch.
    PatchLabels,
    /// The true label of a slide.
    SlideLabel,
    /// Labels or splits of many slides.
    SlideTable,
    /// A picture of a slide's tissue.
    Picture,
    /// What a pathologist has drawn on a slide.
    Annotations,
    /// Names, regions, notes and settings that the page has saved.
    Work,
    /// The weights of a network that makes features of a patch.
    Encoder,
    /// What was published beside those.
    EncoderConfig,
    /// A network that gives a patch a class.
    Classifier,
    /// Many patches in one file, or their labels.
    Patches,
    /// One of the networks of a DeepLIIF model, or its options.
    IhcModel,
}

impl Role {
    /// Those of which a dataset has a file for every slide. A file that holds several of them is
    /// filed under the first.
    pub const PER_SLIDE: [Self; 5] =
        [Self::Bag, Self::Scores, Self::Coords, Self::PatchLabels, Self::SlideLabel];

    /// Whether it only helps to inspect a result. Such a file never fails its slide, and one that
    /// merely lies in a folder is not missed.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Picture | Self::Annotations)
    }

    /// What to say of a file of this role that has found no slide.
    pub fn why_unpaired(self) -> String {
        match self {
            Self::SlideTable => "This table names none of the slides".to_owned(),
            Self::Classifier | Self::Patches => "This is for classifying patches".to_owned(),
            Self::IhcModel => "This is for scoring IHC".to_owned(),
            Self::Picture => "No bag has the name of this picture".to_owned(),
            role => format!("No bag has the name of this file of {role}"),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Model => "model",
            Self::Bag => "features",
            Self::Scores => "scores",
            Self::Coords => "coordinates",
            Self::PatchLabels => "patch labels",
            Self::SlideLabel => "slide label",
            Self::SlideTable => "table of slides",
            Self::Picture => "tissue picture",
            Self::Annotations => "annotations",
            Self::Work => "saved work",
            Self::Encoder => "patch encoder",
            Self::EncoderConfig => "encoder's configuration",
            Self::Classifier => "patch classifier",
            Self::Patches => "patches",
            Self::IhcModel => "part of a DeepLIIF model",
        })
    }
}

/// A file whose role is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// Which file.
    pub file: FileRef,
    /// What it holds.
    pub role: Role,
}

/// Why a file could not be used, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("{file}: {message}")]
pub struct Problem {
    /// The file's path.
    pub file: String,
    /// One sentence for the user.
    pub message: String,
    /// The setting of the model that would put it right, if there is one.
    pub setting: Option<Box<Setting>>,
}

impl Problem {
    /// Whether it is a setting that has yet to be chosen.
    pub fn is_question(&self) -> bool {
        self.setting.as_ref().is_some_and(|setting| setting.value.is_none())
    }

    /// One problem for each message, in which `file` also counts the other files that have it.
    pub fn condense(problems: &[Self]) -> Vec<Self> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for problem in problems {
            let key = (&problem.message, problem.is_question().then_some(&problem.file));
            let place = *places.entry(key).or_insert(groups.len());
            match groups.get_mut(place) {
                Some((_, others)) => *others += 1,
                None => groups.push((problem, 0)),
            }
        }
        let condensed = |(first, others): (&Self, _)| match others {
            0 => first.clone(),
            _ => Self {
                file: format!(
                    "{} and {}",
                    first.file,
                    words::counted(others, "other file", "other files")
                ),
                ..first.clone()
            },
        };
        groups.into_iter().map(condensed).collect()
    }
}
