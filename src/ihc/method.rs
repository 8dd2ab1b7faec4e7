//! What makes the masks: a model, or else colour deconvolution.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::{Answer, Choice, Model, Output, Purpose, Task, deconvolution};

use super::Workers;
use crate::workspace::crashed;

#[derive(Clone, Copy)]
pub struct Method {
    workers: Workers,
    /// Those of the model. They may come in several drops.
    files: StoredValue<Vec<FileRef>>,
    /// A model that is refused stays here, so that nothing else is run in its place.
    opened: RwSignal<Option<Result<Arc<Model>, Problem>>>,
    pub is_example: RwSignal<bool>,
    pub is_reversed: RwSignal<bool>,
    /// Whether the user would rather have deconvolution than the model.
    pub is_set_aside: RwSignal<bool>,
}

impl Method {
    pub(super) fn new(workers: Workers) -> Self {
        let (files, opened, is_example, is_reversed, is_set_aside) = Default::default();
        Self { workers, files, opened, is_example, is_reversed, is_set_aside }
    }

    /// The model in use, if there is one.
    pub fn model(self) -> Result<Option<Arc<Model>>, Problem> {
        self.opened.get().filter(|_| !self.is_set_aside.get()).transpose()
    }

    /// Whether there is a model, in use or not.
    pub fn has_model(self) -> bool {
        self.opened.read().is_some()
    }

    /// Files complete a model that lacks some. If it has one of their names, they are another model's.
    pub async fn take_in(self, mut files: Vec<FileRef>, is_example: bool) {
        let old = self.files.get_value();
        let is_new =
            |file: &FileRef| old.iter().all(|own| !own.name().eq_ignore_ascii_case(file.name()));
        let lacks_some = self
            .opened
            .read_untracked()
            .as_ref()
            .is_some_and(|own| own.as_ref().map_or(true, |model| model.files.contains(&None)));
        if lacks_some && files.iter().all(is_new) {
            let folder = old[0].path.strip_suffix(old[0].name()).unwrap_or_default();
            let moved = files
                .into_iter()
                .map(|file| FileRef { path: format!("{folder}{}", file.name()), ..file });
            files = old.iter().cloned().chain(moved).collect();
        }
        self.files.set_value(files);
        self.is_example.set(is_example);
        self.open(false).await;
    }

    /// Opens the files anew, in one direction or in the other.
    pub async fn open(self, is_reversed: bool) {
        let files = self.files.get_value();
        let answer = self
            .workers
            .ask(Task::Open(files.clone(), Choice { is_reversed, ..Choice::default() }), &files[0])
            .await;
        if *self.files.read_value() == files {
            self.opened.set(Some(answer.and_then(|answer| match answer {
                Answer::Opened(model) => model.check(&model.essentials()).map(|()| Arc::new(model)),
                _ => Err(crashed(&files[0], "it gave the wrong answer")),
            })));
            self.is_reversed.set(is_reversed);
            self.is_set_aside.set(false);
        }
    }

    /// It has seen only synthetic tissue, and so is never run on the user's.
    pub fn forget_example(self) {
        if self.is_example.get_untracked() {
            self.files.set_value(Vec::new());
            self.opened.set(None);
            self.is_example.set(false);
        }
    }

    /// All the pictures that can be made.
    pub fn outputs(self) -> Vec<Output> {
        let possible = |model: Arc<Model>| {
            model.wiring.outputs.iter().filter(|&own| model.check([own]).is_ok()).cloned().collect()
        };
        self.model().map_or_default(|model| model.map_or_else(deconvolution::outputs, possible))
    }

    /// Those that a count takes, and the stains that are made on the way.
    pub fn first_outputs(self) -> Vec<Output> {
        let mut outputs = self.outputs();
        if let Ok(Some(model)) = self.model() {
            let needed = model.wiring.needed_for(&model.essentials());
            outputs.retain(|own| {
                own.purpose != Purpose::Part && model.wiring.needed_for([own]).is_subset(&needed)
            });
        }
        outputs
    }
}
