//! The files of a training run's folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use milscope_core::cohort::Part;
use milscope_core::training::History;
use serde::{Deserialize, Serialize};

/// The result.
pub const MODEL: &str = "model.safetensors";
/// The state after the last finished epoch. It is there only until the run has finished.
pub const PROGRESS: &str = ".progress";
/// See [`Record`].
pub const RECORD: &str = "run.json";

/// The folder of one fold, within that of its cross-validation.
pub fn fold_folder(folder: &Path, fold: usize) -> PathBuf {
    folder.join(format!("fold-{fold}"))
}

/// Which slides a run used for what, and how it went. It names slides and patients, which is why
/// it is not in the model file.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The number of folds, if it is one of them.
    pub folds: Option<usize>,
    pub seed: u64,
    pub slides: Vec<Assignment>,
    pub best_epoch: usize,
    pub epochs: History,
}

/// What one slide was used for.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub name: String,
    pub patient: String,
    pub label: String,
    pub part: Part,
}

impl Record {
    /// The record beside a model file, if Milscope trained it there.
    pub fn beside(model: &Path) -> anyhow::Result<Option<Self>> {
        let path = model.with_file_name(RECORD);
        if !(model.ends_with(MODEL) && path.exists()) {
            return Ok(None);
        }
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
