//! The models that are open, and their settings.

use leptos::prelude::*;
use milscope_core::file::Problem;
use milscope_core::messages::{Request, Response};
use milscope_core::model::{ModelInfo, ModelRef};
use milscope_core::settings::{Key, Setting};

use super::{Workspace, crashed};

/// A model that has been read and found sound.
#[derive(Clone, PartialEq)]
pub struct Model {
    pub source: ModelRef,
    pub info: ModelInfo,
}

/// A model that cannot be used until one of its settings is chosen.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub source: ModelRef,
    pub setting: Setting,
}

impl Workspace {
    /// Switches to another model and runs it on every slide.
    pub fn select_model(self, model: Model) {
        self.notices.set(Vec::new());
        if !self.is_example_model(&model) {
            self.leave_example();
        }
        self.switch_to(model);
    }

    /// Gives one of a model's settings a value, and switches to the model that results.
    pub fn choose(self, mut source: ModelRef, key: Key, value: String) {
        if key == Key::Weights {
            // The others were those of another model.
            source.choices.clear();
        }
        source.choices.insert(key, value);
        leptos::task::spawn_local(async move {
            let backstage = self.backstage();
            let _turn = backstage.opening.take().await;
            match self.open_model(source).await {
                Ok(model) => self.select_model(model),
                Err(problem) => {
                    self.notices.set(vec![problem]);
                    // So that the field goes back to the value in use.
                    self.model.notify();
                }
            }
        });
    }

    /// The model whose setting would put a problem right.
    pub fn model_behind(self, problem: &Problem) -> Option<ModelRef> {
        let questions = self.questions.read();
        let asked = questions.iter().find(|question| question.source.file.path == problem.file);
        asked.map(|question| question.source.clone()).or_else(|| Some(self.model.get()?.source))
    }

    /// Reads a model and lists it, in the place of the same file opened earlier.
    pub(super) async fn open_model(self, source: ModelRef) -> Result<Model, Problem> {
        let is_same = |other: &ModelRef| self.is_same_file(&other.file, &source.file);
        let outcome = self.describe(source.clone()).await;
        match &outcome {
            Ok(model) => {
                self.questions.write().retain(|question| !is_same(&question.source));
                self.list_model(model);
            }
            Err(Problem { setting: Some(setting), .. }) => self.questions.update(|questions| {
                questions.retain(|question| !is_same(&question.source));
                questions.push(Question { source: source.clone(), setting: (**setting).clone() });
            }),
            Err(_) => {}
        }
        outcome
    }

    pub(super) async fn describe(self, source: ModelRef) -> Result<Model, Problem> {
        match self.backstage().workers.read(&Request::Describe(source.clone())).await {
            Ok(Response::Described(info)) => Ok(Model { source, info }),
            Ok(Response::Refused(problem)) => Err(problem),
            other => Err(crashed(&source.file, &other.err().unwrap_or_default())),
        }
    }

    pub(super) fn list_model(self, model: &Model) {
        let mut models = self.models.write();
        match models.iter_mut().find(|old| self.is_same_file(&old.source.file, &model.source.file))
        {
            Some(old) => *old = model.clone(),
            None => models.push(model.clone()),
        }
    }

    pub(super) fn switch_to(self, model: Model) {
        self.cancel();
        self.use_model(model);
        self.run_in_background(self.all_slides());
    }

    pub(super) fn use_model(self, model: Model) {
        self.statuses.write().clear();
        self.model.set(Some(model));
    }

    pub(super) fn model_in_use(self) -> Option<ModelRef> {
        self.model.read_untracked().as_ref().map(|model| model.source.clone())
    }
}
