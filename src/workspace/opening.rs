//! From dropped files to slides and a model that are ready to run.

use leptos::prelude::*;
use milscope_core::catalog::{Added, Catalog, SlideFiles};
use milscope_core::file::{Entry, FileRef, Problem};
use milscope_core::messages::{Request, Response};
use milscope_core::naming;
use milscope_core::prediction::Prediction;

use super::running::Batch;
use super::{Model, Workspace, crashed};
use crate::intake::NamedFile;

/// What became of the files of one drop, apart from their results.
#[derive(Default)]
pub struct Outcome {
    /// Faults in files. The page shows these as notices.
    pub problems: Vec<Problem>,
    /// Slides that were cancelled or have no model yet. The page shows those in its list.
    pub postponed: Vec<Problem>,
    /// The paths of all files that wait for their bag.
    pub unpaired: Vec<String>,
}

impl Workspace {
    /// Opens files with nobody waiting for the outcome.
    pub fn open_in_background(self, files: Vec<NamedFile>) {
        if !files.is_empty() {
            leptos::task::spawn_local(async move { drop(self.open(files, |_| ()).await) });
        }
    }

    /// Opens files and runs the slides among them, or all slides if they bring only a model.
    /// `each` is given every result.
    pub async fn open(self, files: Vec<NamedFile>, each: impl FnMut(&Prediction)) -> Outcome {
        let backstage = self.backstage();
        let turn = backstage.opening.take().await;
        let mut outcome = Outcome::default();
        let batch = self.take_in(files, &mut outcome.problems).await;
        self.notices.set(outcome.problems.clone());
        let catalog = self.catalog.read_untracked();
        outcome.unpaired = catalog.unpaired().iter().map(|entry| entry.file.path.clone()).collect();
        drop((catalog, turn));

        self.run(batch, &mut outcome, each).await;
        outcome
    }

    /// Runs the example without listing its files, unless the user has opened something first.
    pub async fn open_example(self, files: Vec<NamedFile>) {
        let backstage = self.backstage();
        let turn = backstage.opening.take().await;
        let entries = self.recognise(files, &mut Vec::new()).await;
        let Added { slides, models, .. } = Catalog::default().add(entries);
        drop(turn);

        if self.in_example.get_untracked() {
            let batch = Batch { is_example: true, ..Batch::new(slides, models.into_iter().next()) };
            self.run(batch, &mut Outcome::default(), |_| ()).await;
            if self.shown.read_untracked().is_none() {
                self.in_example.set(false);
            }
        }
        backstage.workers.warm_up_gpu().await;
    }

    /// Lists the files, and decides what to run.
    async fn take_in(self, files: Vec<NamedFile>, problems: &mut Vec<Problem>) -> Batch {
        let entries = self.recognise(files, problems).await;
        let all_readable = problems.is_empty();
        let before = self.catalog.get_untracked();
        let accepted = entries.len();
        let added = self.catalog.write().add(entries);
        problems.extend(added.problems);

        let mut models = Vec::new();
        for file in &added.models {
            match self.describe(file).await {
                Ok(model) => models.push(model),
                Err(problem) => problems.push(problem),
            }
        }
        let refused = added.models.len() - models.len();
        if accepted > refused && self.in_example.get_untracked() {
            self.cancel();
            self.in_example.set(false);
            self.shown.set(None);
        }

        let mut slides = added.slides;
        if let Some(first) = models.first() {
            self.use_model(first.clone());
            if slides.is_empty() && all_readable {
                self.cancel();
                slides = self.all_slides();
            }
        }
        // Slides that came with a broken model were not meant for the one already in use.
        let in_doubt = models.is_empty()
            && (refused > 0 || problems.iter().any(|problem| may_be_a_model(problem, &slides)));
        self.models.update(|open| {
            open.retain(|old| models.iter().all(|new| !self.is_same_file(&old.file, &new.file)));
            open.extend(models);
        });
        let model = self.model.get_untracked().filter(|_| !in_doubt);
        Batch { before, ..Batch::new(slides, model.map(|model| model.file)) }
    }

    async fn recognise(self, files: Vec<NamedFile>, problems: &mut Vec<Problem>) -> Vec<Entry> {
        let backstage = self.backstage();
        let hold = |NamedFile { path, file }| FileRef { id: backstage.workers.hold(file), path };
        let files: Vec<_> = files.into_iter().map(hold).collect();
        match backstage.workers.read(&Request::Recognise(files.clone())).await {
            Ok(Response::Recognised(entries, refused)) => {
                problems.extend(refused);
                entries
            }
            other => {
                let cause = other.err().unwrap_or_default();
                problems.extend(files.iter().map(|file| crashed(file, &cause)));
                Vec::new()
            }
        }
    }

    async fn describe(self, file: &FileRef) -> Result<Model, Problem> {
        match self.backstage().workers.read(&Request::Describe(file.clone())).await {
            Ok(Response::Described(info)) => Ok(Model { file: file.clone(), info }),
            Ok(Response::Refused(problem)) => Err(problem),
            other => Err(crashed(file, &other.err().unwrap_or_default())),
        }
    }

    /// Every slide, the one on screen first.
    pub(super) fn all_slides(self) -> Vec<SlideFiles> {
        let mut slides: Vec<_> = self.catalog.read_untracked().slides().cloned().collect();
        let shown = self.shown_slide();
        slides.sort_by_key(|slide| Some(slide.id()) != shown);
        slides
    }

    /// Whether one file is the other opened again, so that the list need not show both.
    pub(super) fn is_same_file(self, a: &FileRef, b: &FileRef) -> bool {
        let workers = &self.backstage().workers;
        a.path == b.path && workers.file_size(a.id) == workers.file_size(b.id)
    }
}

/// Whether a file that could not be read is named like a model, and not like the bags beside it.
fn may_be_a_model(problem: &Problem, slides: &[SlideFiles]) -> bool {
    let extension = naming::extension(&problem.file);
    naming::MODEL_EXTENSIONS.contains(&&*extension)
        && slides.iter().all(|slide| naming::extension(&slide.bag.path) != extension)
}
