//! What the page and a worker say to each other about immunohistochemistry.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Census, Choice, Job, Model, Raster};
use crate::file::FileRef;
use crate::prediction::EngineKind;

/// Work for a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Check a model's files. Answered by [`Answer::Opened`].
    Open(Vec<FileRef>, Choice),
    /// Do the tile with this number. Answered by [`Answer::Stained`].
    Stain(Arc<Job>, usize),
    /// Answered by [`Answer::Written`].
    Export(Arc<Job>, Export),
}

/// A file about a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Export {
    /// GeoJSON for QuPath.
    Cells(Arc<Census>),
    /// A PNG of one of its pictures or else of the slide, with any cells outlined.
    Picture(Option<Arc<Raster>>, Option<Arc<Census>>),
    /// What each generator makes of the tile with this number, as safetensors.
    Raw(usize),
}

/// What a [`Task`] has given.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The model seems sound.
    Opened(Model),
    /// The tile's part of each picture, and where they were computed.
    Stained(Vec<Raster>, EngineKind),
    /// The file.
    Written(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Task {
    /// The most weights that a worker keeps. The published model's three for a count have 145 million.
    pub const WEIGHTS_HELD: usize = 200_000_000;

    /// The files that must be sent along.
    pub fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Open(files, _) => files.iter().collect(),
            Self::Stain(job, _) | Self::Export(job, _) => {
                job.generators().map(|(file, _)| file).chain([&job.slide]).collect()
            }
        }
    }
}
