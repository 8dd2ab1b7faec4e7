//! Everything that is open, as signals, and the actions that change it.

mod example;
mod ihc;
mod images;
mod jobs;
mod models;
mod notebook;
mod opening;
mod place;
mod recent;
mod running;
mod setup;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::AbortHandle;
use futures::lock::Mutex;
use leptos::prelude::*;
use milscope_core::catalog::{Catalog, SlideFiles, SlideId};
use milscope_core::cohort::Digest;
use milscope_core::file::{FileRef, Problem};
use milscope_core::look::Look;
use milscope_core::messages::{Progress, Response};
use milscope_core::model::ModelRef;
use milscope_core::prediction::Prediction;
use milscope_core::work::Work;
use milscope_render::Thumbnail;
use web_sys::File;

pub use self::ihc::Scores;
pub use self::images::{Extracts, MadeBag, Taken};
pub use self::models::{Model, Question};
pub use self::place::{Place, Screen, Tab};
use self::recent::Recent;
pub use self::setup::{Data, Setup};
use crate::workers::{Turns, Workers};

/// A result, and how it came about.
#[derive(Clone)]
pub struct Shown {
    pub files: SlideFiles,
    /// `None` for what was only read from the slide's files, and for a model that is in training.
    pub model: Option<ModelRef>,
    pub prediction: Arc<Prediction>,
    pub took: Duration,
    /// Why the CPU did the work, if it did.
    pub why_cpu: Option<String>,
}

/// How a slide has fared with the model in use. One that has not been run has no status.
#[derive(Clone, PartialEq)]
pub enum Status {
    Done(Arc<Summary>),
    /// With the reason.
    Failed(String),
}

impl Status {
    /// Something cheap that differs when the status does.
    pub fn identity(&self) -> Result<usize, String> {
        match self {
            Self::Done(summary) => Ok(Arc::as_ptr(summary).addr()),
            Self::Failed(reason) => Err(reason.clone()),
        }
    }
}

/// All that is kept of a result that is not on screen.
#[derive(PartialEq)]
pub struct Summary {
    pub digest: Digest,
    pub thumbnail: Option<Thumbnail>,
}

/// The slide that is being computed.
#[derive(Clone, PartialEq)]
pub struct Job {
    pub slide: SlideId,
    pub name: String,
    /// Its number in its batch, from 1, and the size of the batch.
    pub place: (usize, usize),
    /// `None` until the engine has started on it.
    pub progress: Option<Progress>,
}

/// The state of the page.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub catalog: RwSignal<Catalog>,
    pub statuses: RwSignal<HashMap<SlideId, Status>>,
    pub models: RwSignal<Vec<Model>>,
    pub questions: RwSignal<Vec<Question>>,
    /// The model in use.
    pub model: RwSignal<Option<Model>>,
    /// The result on screen. Only another result replaces it, never a failure.
    pub shown: RwSignal<Option<Shown>>,
    /// The slide without a bag that is on screen in its place.
    pub image: RwSignal<Option<FileRef>>,
    /// What the encoder in use is called.
    pub encoder: RwSignal<Option<String>>,
    /// Whether a slide is shown with a patch classifier's map.
    pub is_map_wanted: RwSignal<bool>,
    pub made_bags: RwSignal<Vec<MadeBag>>,
    /// What went wrong since the user last acted.
    pub notices: RwSignal<Vec<Problem>>,
    /// The files, models aside, that could not be listed and have not been opened again since.
    pub unread: RwSignal<Vec<FileRef>>,
    pub job: RwSignal<Option<Job>>,
    /// The number of drops whose files are still being listed.
    pub listing: RwSignal<usize>,
    /// Whether the example is on its way or on screen, as it is until the user opens something.
    pub in_example: RwSignal<bool>,
    pub example_model: RwSignal<Option<Model>>,
    pub place: RwSignal<Place>,
    pub look: RwSignal<Look>,
    pub setup: RwSignal<Setup>,
    /// Names, regions and notes. Change it with [`edit`](Self::edit).
    pub work: RwSignal<Work>,
    pub is_saved: RwSignal<bool>,
    backstage: StoredValue<Rc<Backstage>, LocalStorage>,
}

/// What no view depends on.
struct Backstage {
    workers: Workers,
    /// Drops are taken in one at a time, so that later ones see the files of earlier ones.
    opening: Turns,
    computing: Turns,
    /// So that thumbnails leave every other turn at the worker to the view.
    thumbnails: Turns,
    extraction: Mutex<Option<Arc<dyn Extracts>>>,
    ihc: Mutex<Option<Arc<dyn Scores>>>,
    /// That of the whole page.
    owner: Owner,
    running: RefCell<Vec<AbortHandle>>,
    recent: RefCell<Recent>,
    /// Counts the user's requests to see something. Only the latest may change what is shown.
    wish: Cell<usize>,
    /// The first slide of that request.
    asked_for: Cell<Option<SlideId>>,
}

impl Workspace {
    /// An empty workspace, with its workers starting.
    pub fn new() -> Self {
        let backstage = Backstage {
            workers: Workers::start(),
            opening: Turns::default(),
            computing: Turns::default(),
            thumbnails: Turns::default(),
            extraction: Mutex::default(),
            ihc: Mutex::default(),
            owner: Owner::current().unwrap_or_default(),
            running: RefCell::default(),
            recent: RefCell::default(),
            wish: Cell::default(),
            asked_for: Cell::default(),
        };
        Self {
            catalog: RwSignal::default(),
            statuses: RwSignal::default(),
            models: RwSignal::default(),
            model: RwSignal::default(),
            shown: RwSignal::default(),
            image: RwSignal::default(),
            encoder: RwSignal::default(),
            is_map_wanted: RwSignal::default(),
            made_bags: RwSignal::default(),
            notices: RwSignal::default(),
            unread: RwSignal::default(),
            job: RwSignal::default(),
            listing: RwSignal::default(),
            questions: RwSignal::default(),
            in_example: RwSignal::new(true),
            example_model: RwSignal::default(),
            place: RwSignal::default(),
            look: RwSignal::default(),
            setup: RwSignal::default(),
            work: RwSignal::default(),
            is_saved: RwSignal::new(true),
            backstage: StoredValue::new_local(Rc::new(backstage)),
        }
    }

    /// The same workspace, in which a slide can be looked at and drawn on without a trace.
    pub fn annex(self, look: Look) -> Self {
        let (place, work, is_saved) = Default::default();
        Self { look: RwSignal::new(look), place, work, is_saved, ..self }
    }

    /// Shows a slide, computing it first if need be.
    pub fn select_slide(self, id: SlideId) {
        self.notices.set(Vec::new());
        self.image.set(None);
        self.go_to(Screen::Slide);
        let slide = self.catalog.read_untracked().slide(id).cloned();
        self.run_in_background(Vec::from_iter(slide));
    }

    /// Closes a slide, or forgets a file that has none.
    pub fn close(self, id: usize) {
        self.catalog.write().remove(id);
        self.image.maybe_update(|image| image.take_if(|file| file.id == id).is_some());
        self.backstage().recent.borrow_mut().forget(id);
        if self.shown_slide() == Some(id) {
            self.shown.set(None);
            let first = self.catalog.read_untracked().slides().next().cloned();
            self.run_in_background(Vec::from_iter(first));
        }
    }

    /// Closes every slide, and forgets the files that wait for one.
    pub fn close_all(self) {
        self.cancel();
        self.shown.set(None);
        self.image.set(None);
        self.catalog.set(Catalog::default());
        self.unread.set(Vec::new());
    }

    /// Brings a screen to the front.
    pub fn go_to(self, screen: Screen) {
        self.place.maybe_update(|place| std::mem::replace(&mut place.view, screen) != screen);
    }

    /// The browser's own object for a file.
    pub fn file(self, file: &FileRef) -> File {
        self.backstage().workers.file(file.id)
    }

    /// The slide that was last asked for, though its result may be still to come.
    pub fn current_slide(self) -> Option<SlideId> {
        self.backstage().asked_for.get().or_else(|| self.shown_slide())
    }

    fn shown_slide(self) -> Option<SlideId> {
        self.shown.read_untracked().as_ref().map(|shown| shown.files.id())
    }

    fn backstage(self) -> Rc<Backstage> {
        self.backstage.get_value()
    }
}

/// A worker's answer, unless that is a refusal, or the cause of a crash on `file`.
pub fn blaming(file: &FileRef, answer: Result<Response, String>) -> Result<Response, Problem> {
    match answer.map_err(|cause| crashed(file, &cause))? {
        Response::Refused(problem) => Err(problem),
        response => Ok(response),
    }
}

/// The problem to report when a worker crashed on `file`, and so did its replacement.
pub fn crashed(file: &FileRef, cause: &str) -> Problem {
    file.problem(format_args!(
        "The engine stopped while working on this file ({cause}); reload the page and try again."
    ))
}
