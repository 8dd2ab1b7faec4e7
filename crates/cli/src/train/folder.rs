//! The folder of any kind of run: starting, resuming and saving.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use milscope_core::training::History;
use milscope_core::words;
use milscope_engine::Files;
use milscope_formats::Contents;
use serde::Serialize;

use super::record::{MODEL, PROGRESS, RECORD};
use crate::disk::Disk;
use crate::{atomic, terminal};

/// Where a run that is under way keeps its files.
pub struct Folder {
    path: PathBuf,
    /// Whether a model there is to be replaced.
    replace: bool,
    started: Instant,
}

impl Folder {
    /// Whether a run there has finished.
    pub fn is_done(path: &Path) -> bool {
        path.join(MODEL).exists() && !path.join(PROGRESS).exists()
    }

    /// What to say if it has, and was asked for again.
    pub fn taken(path: &Path) -> anyhow::Error {
        anyhow::anyhow!(
            "{} exists already; choose another --weights-dir, or replace it with --force.",
            path.join(MODEL).display()
        )
    }

    /// Makes it if need be. To start `afresh` is to forget any unfinished run.
    pub fn open(path: &Path, afresh: bool) -> anyhow::Result<Self> {
        let progress = path.join(PROGRESS);
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        // Progress beside a model is that of a run that was told to replace it.
        let replace = afresh || (progress.exists() && path.join(MODEL).exists());
        if afresh && progress.exists() {
            fs::remove_file(&progress)?;
        }
        Ok(Self { path: path.to_owned(), replace, started: Instant::now() })
    }

    /// A fresh `course` as it was after its last finished epoch, if it has begun before.
    pub fn resume<C>(
        &self,
        course: C,
        resume: impl FnOnce(C, &Contents) -> Option<C>,
        history: impl FnOnce(&C) -> &History,
    ) -> anyhow::Result<C> {
        let (mut disk, path) = (Disk::default(), self.path.join(PROGRESS));
        if !path.exists() {
            return Ok(course);
        }
        let saved = disk.add(&path);
        let course = disk.contents(&saved).ok().and_then(|saved| resume(course, &saved)).with_context(|| {
            format!(
                "{} holds an unfinished run with other data or options; repeat its command to finish it, or start afresh with --force.",
                self.path.display()
            )
        })?;
        terminal::note(format_args!("Resuming after epoch {}.", history(&course).0.len()));
        Ok(course)
    }

    /// Keeps the state after an epoch.
    pub fn save(&self, state: &[u8]) -> anyhow::Result<()> {
        atomic::write(&self.path.join(PROGRESS), state, true)
    }

    /// Writes the result, and gives a line that says so.
    pub fn finish(
        &self,
        model: &[u8],
        record: &impl Serialize,
        history: &History,
    ) -> anyhow::Result<String> {
        let path = self.path.join(MODEL);
        atomic::write(&path, model, self.replace)?;
        atomic::write(&self.path.join(RECORD), &serde_json::to_vec_pretty(record)?, true)?;
        fs::remove_file(self.path.join(PROGRESS))?;
        let took = words::duration(self.started.elapsed());
        Ok(format!("Kept epoch {} after {took}, in {}", history.best(), path.display()))
    }
}
