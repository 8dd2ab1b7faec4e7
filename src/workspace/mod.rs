//! Everything that is open, as signals, and the actions that change it.

mod example;
mod models;
mod opening;
mod recent;
mod running;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::AbortHandle;
use leptos::prelude::*;
use milscope_core::catalog::{Catalog, SlideId};
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Progress;
use milscope_core::model::ModelRef;
use milscope_core::prediction::Prediction;

pub use self::models::{Model, Question};
use self::recent::Recent;
use crate::workers::{Turns, Workers};

/// A result, and how it came about.
#[derive(Clone)]
pub struct Shown {
    pub slide: SlideId,
    /// `None` for what was only read from the slide's files.
    pub model: Option<ModelRef>,
    pub prediction: Arc<Prediction>,
    pub took: Duration,
    /// Why the CPU did the work, if it did.
    pub why_cpu: Option<String>,
}

/// How a slide has fared with the model in use. One that has not been run has no status.
#[derive(Clone, PartialEq)]
pub enum Status {
    /// The predicted class and its probability, in words.
    Done(String),
    Failed,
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
    /// What went wrong since the user last acted.
    pub notices: RwSignal<Vec<Problem>>,
    pub job: RwSignal<Option<Job>>,
    /// The number of drops whose files are still being listed.
    pub listing: RwSignal<usize>,
    /// Whether the example is on its way or on screen, as it is until the user opens something.
    pub in_example: RwSignal<bool>,
    pub example_model: RwSignal<Option<Model>>,
    backstage: StoredValue<Rc<Backstage>, LocalStorage>,
}

/// What no view depends on.
struct Backstage {
    workers: Workers,
    /// Drops are taken in one at a time, so that later ones see the files of earlier ones.
    opening: Turns,
    computing: Turns,
    running: RefCell<Vec<AbortHandle>>,
    recent: RefCell<Recent>,
    /// Counts the user's requests to see something. Only the latest may change what is shown.
    wish: Cell<usize>,
}

impl Workspace {
    /// An empty workspace, with its workers starting.
    pub fn new() -> Self {
        let backstage = Backstage {
            workers: Workers::start(),
            opening: Turns::default(),
            computing: Turns::default(),
            running: RefCell::default(),
            recent: RefCell::default(),
            wish: Cell::default(),
        };
        Self {
            catalog: RwSignal::default(),
            statuses: RwSignal::default(),
            models: RwSignal::default(),
            model: RwSignal::default(),
            shown: RwSignal::default(),
            notices: RwSignal::default(),
            job: RwSignal::default(),
            listing: RwSignal::default(),
            questions: RwSignal::default(),
            in_example: RwSignal::new(true),
            example_model: RwSignal::default(),
            backstage: StoredValue::new_local(Rc::new(backstage)),
        }
    }

    /// Shows a slide, computing it first if need be.
    pub fn select_slide(self, id: SlideId) {
        self.notices.set(Vec::new());
        let slide = self.catalog.read_untracked().slide(id).cloned();
        self.run_in_background(Vec::from_iter(slide));
    }

    /// Closes a slide, or forgets a file that has none.
    pub fn close(self, id: usize) {
        self.catalog.write().remove(id);
        self.backstage().recent.borrow_mut().forget(id);
        if self.shown_slide() == Some(id) {
            self.shown.set(None);
            let first = self.catalog.read_untracked().slides().next().cloned();
            self.run_in_background(Vec::from_iter(first));
        }
    }

    fn shown_slide(self) -> Option<SlideId> {
        self.shown.read_untracked().as_ref().map(|shown| shown.slide)
    }

    fn backstage(self) -> Rc<Backstage> {
        self.backstage.get_value()
    }
}

/// The problem to report when a worker crashed on `file`, and so did its replacement.
fn crashed(file: &FileRef, cause: &str) -> Problem {
    file.problem(format_args!(
        "The engine stopped while working on this file ({cause}); reload the page and try again."
    ))
}
