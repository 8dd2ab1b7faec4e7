//! Scoring immunohistochemistry in the page. All of this is split off the page's code.
//!
//! A [`Sample`] and a [`Method`] decide which jobs are wanted, the [`Runner`] has those done, and the
//! [`Counter`] follows their masks.

mod counter;
mod example;
mod exports;
mod method;
mod panel;
mod runner;
mod sample;
mod sections;
mod stage;

use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use leptos::ev;
use leptos::prelude::*;
use milscope_core::extraction;
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::ihc::{Answer, Job, Options, Output, Resolution, Scoring, Task};
use serde::Serialize;
use wasm_bindgen::JsValue;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use self::counter::Counter;
use self::method::Method;
use self::panel::Panel;
use self::runner::Runner;
use self::sample::Sample;
use self::stage::Stage;
use crate::workers::Encoders;
use crate::workspace::{Scores, Screen, Workspace, crashed};

/// Makes the part, whose state lives as long as `owner`.
#[wasm_split(ihc, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn start(workspace: Workspace, owner: Owner) -> Result<Arc<dyn Scores>, SplitLoaderError> {
    Ok(owner.with(|| Arc::new(Lab::new(workspace, owner.clone()))))
}

/// The workers that run networks on pictures.
#[derive(Clone, Copy)]
struct Workers(StoredValue<Rc<Encoders>, LocalStorage>);

#[derive(Clone, Copy)]
struct Lab {
    workspace: Workspace,
    workers: Workers,
    owner: StoredValue<Owner>,
    samples: RwSignal<Vec<Sample>>,
    /// The one on screen.
    sample: RwSignal<Option<Sample>>,
    method: Method,
    /// The name of the picture that covers the slide, if one does.
    layer: RwSignal<Option<String>>,
    outlines: RwSignal<bool>,
    runner: Runner,
    counter: Counter,
    /// Whether the user has opened anything, and so needs no example.
    is_in_use: StoredValue<bool>,
}

/// What a script is told of the picture on screen.
#[derive(Serialize)]
struct Report {
    file: String,
    pictures: Vec<String>,
    scoring: Option<Scoring>,
}

impl Lab {
    fn new(workspace: Workspace, owner: Owner) -> Self {
        let workers = Workers(StoredValue::new_local(Rc::new(Encoders::new(workspace))));
        let (samples, sample, layer, is_in_use): (RwSignal<Vec<Sample>>, _, _, _) =
            Default::default();
        let method = Method::new(workers);
        let runner = Runner::new(
            workers,
            Memo::new(move |_| jobs(sample, method, layer).unwrap_or_default()),
        );
        window_event_listener(ev::beforeunload, move |event| {
            if samples.read_untracked().iter().any(|own| own.has_unsaved_work()) {
                event.prevent_default();
            }
        });
        let (owner, counter) = (StoredValue::new(owner), Counter::new(sample, runner));
        Self {
            workspace,
            workers,
            owner,
            samples,
            sample,
            method,
            layer,
            outlines: RwSignal::new(true),
            runner,
            counter,
            is_in_use,
        }
    }

    /// Lists some pictures, and shows the first. Those that cannot be read are left out.
    async fn add(
        self,
        pictures: Vec<FileRef>,
        resolution: Option<Resolution>,
        is_example: bool,
    ) -> Vec<Problem> {
        let (mut added, mut problems) = (Vec::new(), Vec::new());
        for file in pictures {
            match Sample::examine(self.workspace, &file).await {
                Ok(pyramid) => added.push(
                    self.owner
                        .read_value()
                        .with(|| Sample::new(file, pyramid, resolution, is_example)),
                ),
                Err(problem) => problems.push(problem),
            }
        }
        if let Some(&first) = added.first().filter(|_| !(is_example && self.is_in_use.get_value()))
        {
            self.samples.write().retain(|own| !own.is_example);
            self.samples.write().extend(added);
            self.sample.set(Some(first));
        }
        problems
    }

    async fn open(self, entries: Vec<Entry>, magnification: Option<String>) -> Vec<Problem> {
        let (networks, pictures): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|own| own.role == Role::IhcModel);
        let resolution = match magnification.map(|text| text.parse()).transpose() {
            Ok(resolution) => resolution,
            Err(cause) => {
                return vec![
                    FileRef::new(0, "Not opened.").problem(format_args!("For IHC, {cause}.")),
                ];
            }
        };
        // What was tried on the example is not meant for the user's own.
        if !std::mem::replace(&mut *self.is_in_use.write_value(), true) {
            self.method.forget_example();
            self.counter.reset();
            self.counter.diameter.set(None);
            self.layer.set(None);
            self.outlines.set(true);
        }
        if !networks.is_empty() {
            self.layer.set(None);
            self.method.take_in(networks.into_iter().map(|own| own.file).collect(), false).await;
        }
        if let (Some(sample), Some(_), []) =
            (self.sample.get_untracked(), resolution, &pictures[..])
        {
            sample.resolution.set(resolution);
        }
        self.add(pictures.into_iter().map(|own| own.file).collect(), resolution, false).await
    }

    /// Waits for all that is wanted of the picture on screen.
    async fn report(self) -> Result<Option<JsValue>, Problem> {
        self.runner.settle().await;
        self.counter.settle().await;
        untrack(|| {
            self.fault().map_or(Ok(()), Err)?;
            let Some(job) = self.runner.finished() else { return Ok(None) };
            let pictures = job.outputs.iter().map(|own| own.name.clone()).collect();
            let report =
                Report { file: job.slide.path.clone(), pictures, scoring: self.counter.scoring() };
            Ok(report.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).ok())
        })
    }

    /// What stands in the way of a result, if a file does.
    fn fault(self) -> Option<Problem> {
        let misfit = self
            .method
            .model()
            .and_then(|model| self.sample.get().map(|own| own.panel(model.as_deref())).transpose());
        misfit.err().or_else(|| self.runner.failure())
    }

    /// Shows the picture so many further down the list, if there is one.
    fn step(self, by: isize) {
        let samples = self.samples.get_untracked();
        let place = samples.iter().position(|&own| Some(own) == self.sample.get_untracked());
        if let Some(&next) = place.and_then(|place| samples.get(place.checked_add_signed(by)?)) {
            self.sample.set(Some(next));
        }
    }

    fn close(self, sample: Sample) {
        self.samples.write().retain(|&own| own != sample);
        self.sample.set(self.samples.read_untracked().first().copied());
    }
}

/// The job that a count takes, and any other that the `layer` does.
fn jobs(
    sample: RwSignal<Option<Sample>>,
    method: Method,
    layer: RwSignal<Option<String>>,
) -> Option<Vec<Arc<Job>>> {
    let (sample, model) = (sample.get()?, method.model().ok()?);
    let size = model.as_ref().map_or(Options::USUAL_SIZE, |model| model.options.size);
    let job = Job {
        slide: sample.file.get_value(),
        area: sample.analysed(model.as_deref())?,
        tile_size: (size / sample.resolution.get()?.coarseness()).max(*Options::SIZES.start()),
        outputs: method.first_outputs(),
        model,
    };
    let is_extra =
        |own: &Output| layer.read().as_ref() == Some(&own.name) && !job.outputs.contains(own);
    let extra = method
        .outputs()
        .into_iter()
        .find(is_extra)
        .map(|own| Job { outputs: vec![own], ..job.clone() });
    Some([job].into_iter().chain(extra).map(Arc::new).collect())
}

impl Scores for Lab {
    fn screen(&self) -> AnyView {
        let lab = *self;
        let is_shown = Memo::new(move |_| lab.workspace.place.read().view == Screen::Ihc);
        leptos::task::spawn_local(lab.open_example());
        (move || {
            is_shown.get().then(|| match lab.sample.get() {
                Some(sample) => {
                    let lens = sample.lens();
                    view! { <Stage lab sample lens /> <Panel lab sample lens /> }.into_any()
                }
                None => panel::invitation(lab),
            })
        })
        .into_any()
    }

    fn take_in(
        &self,
        entries: Vec<Entry>,
        magnification: Option<String>,
    ) -> LocalBoxFuture<'_, Vec<Problem>> {
        self.open(entries, magnification).boxed_local()
    }

    fn result(&self) -> LocalBoxFuture<'_, Result<Option<JsValue>, Problem>> {
        self.report().boxed_local()
    }
}

impl Workers {
    /// Has a short task done. Whatever goes wrong with that is blamed on `file`.
    async fn ask(self, task: Task, file: &FileRef) -> Result<Answer, Problem> {
        let response = self.0.get_value().ask(&extraction::Task::Ihc(task), file).await?;
        response.answer().ok_or_else(|| crashed(file, "it gave the wrong answer"))
    }
}
