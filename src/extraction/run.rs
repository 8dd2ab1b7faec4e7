//! The extraction that is under way, or that was cancelled and can be resumed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use js_sys::Array;
use leptos::ev;
use leptos::prelude::*;
use milscope_core::extraction::{Assignment, EncoderInfo, Grid, Task, Yield};
use milscope_core::file::Problem;
use milscope_core::messages::Response;
use milscope_core::model::ModelRef;
use milscope_core::naming::stem;
use milscope_core::prediction::EngineKind;
use web_sys::File;

use super::Pace;
use crate::intake::{Intake, NamedFile, made};
use crate::workers::Encoders;
use crate::workspace::{MadeBag, Workspace};

pub struct Run {
    pub assignment: Assignment,
    pub grid: Arc<Grid>,
    /// By their first patch.
    pub batches: BTreeMap<usize, Batch>,
    pub pace: Pace,
}

pub struct Batch {
    pub patches: Range<usize>,
    features: File,
    /// With the model that gave them.
    pub scores: Option<(ModelRef, Vec<f32>)>,
    engine: EngineKind,
}

impl Run {
    pub fn done(&self) -> usize {
        self.batches.values().map(|batch| batch.patches.len()).sum()
    }

    /// WebGPU if that has done any of it.
    pub fn engine(&self) -> EngineKind {
        let mut engines = self.batches.values().map(|batch| batch.engine);
        engines.find(|&engine| engine != EngineKind::Cpu).unwrap_or_default()
    }

    fn missing(&self) -> Vec<Range<usize>> {
        let (count, size) = (self.grid.corners.len(), EncoderInfo::BATCH);
        let firsts = (0..count).step_by(size).filter(|first| !self.batches.contains_key(first));
        firsts.map(|first| first..count.min(first + size)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Runner {
    workspace: Workspace,
    workers: StoredValue<Rc<Encoders>, LocalStorage>,
    pub run: RwSignal<Option<Run>>,
    running: RwSignal<Option<AbortHandle>>,
}

impl Runner {
    pub fn new(workspace: Workspace, workers: StoredValue<Rc<Encoders>, LocalStorage>) -> Self {
        let run = RwSignal::new(None::<Run>);
        window_event_listener(ev::beforeunload, move |event| {
            if run.read_untracked().as_ref().is_some_and(|run| !run.batches.is_empty()) {
                event.prevent_default();
            }
        });
        let runner = Self { workspace, workers, run, running: RwSignal::default() };
        Effect::new(move || {
            let catalog = workspace.catalog.read();
            if run.read_untracked().as_ref().is_some_and(|run| !catalog.has(&run.assignment.slide))
            {
                runner.cancel();
                run.set(None);
            }
        });
        runner
    }

    pub fn is_running(self) -> bool {
        self.running.read().is_some()
    }

    /// Stops the workers. What they have finished is kept.
    pub fn cancel(self) {
        self.running.read_untracked().iter().for_each(AbortHandle::abort);
    }

    /// Encodes whatever is missing, and gives the bag and its slide to be opened, unless it is cancelled.
    pub async fn run(
        self,
        assignment: Assignment,
        grid: Arc<Grid>,
        parameters: usize,
        model: impl Fn() -> Option<ModelRef>,
    ) -> Result<Option<Intake>, Problem> {
        if self.running.read_untracked().is_some() {
            return Ok(None);
        }
        let earlier = self.run.write().take().filter(|run| run.assignment == assignment);
        let batches = earlier.map_or_default(|run| run.batches);
        let run = Run { assignment: assignment.clone(), grid, batches, pace: Pace::default() };
        let (missing, workers) = (run.missing(), self.workers.get_value());
        self.run.set(Some(run));

        let (work, handle) = abortable(async {
            let shift = workers.shift(&assignment.slide);
            let task = |patches| Task::Encode(assignment.clone(), patches, model());
            shift
                .share(missing, parameters, task, |_, task, response| self.add(task, response))
                .await?;
            let too_large = || assignment.slide.problem("The browser has no room for this bag.");
            let Response::Written(bytes) =
                shift.pack(assignment.clone(), &self.features().ok_or_else(too_large)?).await?
            else {
                return Err(too_large());
            };
            made(&format!("{}.h5", stem(&assignment.slide)), &bytes).ok_or_else(too_large)
        });
        self.running.set(Some(handle));
        let outcome = work.await;
        self.running.set(None);
        let Some(bag) = outcome.ok().transpose()? else { return Ok(None) };

        let engine = self.run.write().take().map_or_default(|run| run.engine());
        let origin = format!("Encoded on {engine}");
        self.workspace.made_bags.write().push(MadeBag {
            file: bag.clone(),
            origin,
            is_saved: false,
        });
        self.workspace.catalog.write().remove(assignment.slide.id);
        let slide = NamedFile {
            path: assignment.slide.name().to_owned(),
            file: self.workspace.file(&assignment.slide),
            came_with_folder: false,
        };
        Ok(Some(Intake { files: vec![bag.into(), slide], ..Intake::default() }))
    }

    fn add(self, task: Task, response: Response) {
        if let (Task::Encode(_, patches, model), Some(run)) = (task, &mut *self.run.write())
            && let Response::Extracted(Yield::Encoded { features, scores, engine }) = response
            && let Some(features) = made("", &features)
        {
            run.batches.insert(
                patches.start,
                Batch { patches, features, scores: model.zip(scores), engine },
            );
            run.pace.note(run.done());
        }
    }

    /// All of them, if none is missing.
    fn features(self) -> Option<File> {
        let run = self.run.read_untracked();
        let batches = run.as_ref().filter(|run| run.missing().is_empty())?.batches.values();
        File::new_with_blob_sequence(&Array::from_iter(batches.map(|batch| &batch.features)), "")
            .ok()
    }
}
