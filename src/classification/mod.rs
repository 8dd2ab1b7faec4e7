//! Patch classifiers in the page: a gallery of dropped patches, and a map of a slide.

mod collection;
mod gallery;
mod job;
mod map;
mod map_views;
mod panel;
mod sights;

use std::rc::Rc;
use std::sync::Arc;

use futures::lock::Mutex;
use leptos::prelude::*;
use milscope_core::catalog::Recognised;
use milscope_core::extraction;
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::patches::{Answer, BUILT_IN, ClassifierInfo, Report, Task};
use serde::Serialize;
use wasm_bindgen::JsValue;

use self::collection::Collection;
use self::map::Mapper;
pub use self::map_views::MapSection;
use crate::download::download;
use crate::intake::{NamedFile, fetch};
use crate::workers::Encoders;
use crate::workspace::{Screen, Taken, Workspace, crashed};

/// A classifier's file that has been checked.
#[derive(Clone, PartialEq)]
pub struct Classifier {
    pub file: FileRef,
    pub info: Arc<ClassifierInfo>,
}

/// The classifier in use, and the workers that run it.
#[derive(Clone, Copy)]
struct Bench {
    workspace: Workspace,
    workers: StoredValue<Rc<Encoders>, LocalStorage>,
    /// The user's, which takes the place of the built-in one.
    own: RwSignal<Option<Classifier>>,
    /// Once it has been fetched.
    built_in: RwSignal<Option<Classifier>>,
    fetching: StoredValue<Arc<Mutex<()>>>,
}

#[derive(Clone, Copy)]
pub struct Classification {
    bench: Bench,
    collection: Collection,
    mapper: Mapper,
}

impl Classification {
    pub fn new(workspace: Workspace, workers: StoredValue<Rc<Encoders>, LocalStorage>) -> Self {
        let (own, built_in, fetching) = Default::default();
        let bench = Bench { workspace, workers, own, built_in, fetching };
        Self { bench, collection: Collection::new(bench), mapper: Mapper::new(bench) }
    }

    /// The classifier that comes with the site.
    pub async fn built_in(self) -> Result<Classifier, Problem> {
        self.bench.built_in().await
    }

    /// What that was trained on, if it is the one in a `file`.
    pub fn caveat_of_built_in(self, file: &FileRef) -> Option<String> {
        Some(self.bench.built_in.get().filter(|own| own.file == *file)?.info.caveat())
    }

    /// Takes any classifier and any patches out of a drop. Their faults are added to its problems.
    pub async fn take_in(self, recognised: &mut Recognised) -> Taken {
        let is_in_gallery = self.bench.workspace.place.read_untracked().view == Screen::Patches;
        let mut classifiers =
            Vec::from_iter(recognised.entries.extract_if(.., |own| own.role == Role::Classifier))
                .into_iter();
        let mut has_classifier = false;
        if let Some(first) = classifiers.next() {
            let others = classifiers.map(|other| {
                other.file.problem(format_args!(
                    "One classifier is used at a time, and that is {}; drop this one alone.",
                    first.file.path
                ))
            });
            recognised.problems.extend(others);
            match self.bench.describe(first.file).await {
                Ok(classifier) => self.bench.own.set(Some(classifier)),
                // What came with it was not meant for the classifier already in use.
                Err(problem) => {
                    recognised
                        .entries
                        .retain(|own| !matches!(own.role, Role::Picture | Role::Patches));
                    recognised.problems.push(problem);
                    return Taken::Nothing;
                }
            }
            has_classifier = true;
        }
        let has_picture = recognised.entries.iter().any(|own| own.role == Role::Picture);
        if self.collection.take_in(recognised, has_classifier || is_in_gallery).await {
            Taken::Patches
        } else if has_picture && (has_classifier || is_in_gallery) {
            self.bench.workspace.is_map_wanted.set(true);
            Taken::Slide
        } else if has_classifier {
            Taken::Classifier
        } else {
            Taken::Nothing
        }
    }

    /// Classifies what a drop calls for, given any `slide` without a bag and its given resolution.
    pub async fn answer_drop(
        self,
        taken: Taken,
        slide: Option<(Option<f64>, FileRef)>,
    ) -> Result<Option<JsValue>, Problem> {
        let workspace = self.bench.workspace;
        let has_slide = || {
            let shown = workspace
                .shown
                .read_untracked()
                .as_ref()
                .is_some_and(|shown| shown.prediction.picture.is_some());
            workspace.place.read_untracked().view == Screen::Slide
                && (shown || workspace.image.read_untracked().is_some())
        };
        let report = match (taken, slide) {
            (Taken::Slide, Some((microns, slide))) => self.mapper.make(slide, microns).await?,
            (Taken::Slide, None) => None,
            (Taken::Classifier, _) if has_slide() => {
                workspace.is_map_wanted.set(true);
                None
            }
            _ => {
                workspace.go_to(Screen::Patches);
                self.collection.classify().await?
            }
        };
        Ok(report.and_then(|report| {
            report.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).ok()
        }))
    }
}

impl Bench {
    /// The classifier in use, unless that is the built-in one and has yet to be fetched.
    fn current(self) -> Option<Classifier> {
        self.own.get().or_else(|| self.built_in.get())
    }

    /// Likewise, fetching it if need be.
    async fn classifier(self) -> Result<Classifier, Problem> {
        match self.own.get_untracked() {
            Some(own) => Ok(own),
            // The user may drop their own meanwhile.
            None => {
                self.built_in().await.map(|built_in| self.own.get_untracked().unwrap_or(built_in))
            }
        }
    }

    async fn built_in(self) -> Result<Classifier, Problem> {
        let fetching = self.fetching.get_value();
        let _turn = fetching.lock().await;
        if let Some(classifier) = self.built_in.get_untracked() {
            return Ok(classifier);
        }
        let fetched = fetch([format!("models/{BUILT_IN}.safetensors")]).await.files.into_iter();
        let named = fetched.map(|own| NamedFile { path: BUILT_IN.to_owned(), ..own });
        let entry =
            self.workspace.recognise(named.collect()).await.entries.pop().ok_or_else(|| {
                FileRef::new(0, BUILT_IN).problem(
                    "The built-in model could not be fetched; check the connection, and try again.",
                )
            })?;
        let classifier = self.describe(entry.file).await?;
        self.built_in.set(Some(classifier.clone()));
        Ok(classifier)
    }

    async fn describe(self, file: FileRef) -> Result<Classifier, Problem> {
        match self.ask(Task::Describe(file.clone()), &file).await? {
            Answer::Described(info) => Ok(Classifier { file, info: info.into() }),
            _ => Err(crashed(&file, "it gave the wrong answer")),
        }
    }

    /// Has a short task done. Whatever goes wrong with that is blamed on `file`.
    async fn ask(self, task: Task, file: &FileRef) -> Result<Answer, Problem> {
        let response = self.workers.get_value().ask(&extraction::Task::Patches(task), file).await?;
        response.answer().ok_or_else(|| crashed(file, "it gave the wrong answer"))
    }

    /// Hands the user a report as CSV.
    fn save(self, name: String, report: Report) {
        self.in_background(async move {
            let file = FileRef::new(0, name);
            let Answer::Written(bytes) = self.ask(Task::Tabulate(report), &file).await? else {
                return Ok(());
            };
            download(&file.path, &bytes)
                .map_err(|_| file.problem("The browser would not save this."))
        });
    }

    /// Does some work, whose failure is a notice.
    fn in_background<T>(self, work: impl Future<Output = Result<T, Problem>> + 'static) {
        leptos::task::spawn_local(async move {
            drop(work.await.map_err(|problem| self.workspace.note(problem)));
        });
    }
}
