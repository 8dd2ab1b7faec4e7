//! Has the jobs that are wanted done, and keeps their pictures for as long as there is room.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use milscope_core::extraction;
use milscope_core::file::Problem;
use milscope_core::ihc::{Answer, Job, Output, Raster, Run, Task};
use milscope_core::messages::Response;
use milscope_core::prediction::EngineKind;

use super::Workers;
use crate::extraction::Pace;
use crate::workers::Turns;

/// The pixels of all the pictures that are kept beside those that are wanted.
const KEPT_PIXELS: u64 = 100_000_000;

#[derive(Clone, Copy)]
pub struct Runner {
    workers: Workers,
    /// The first is the one that cells are counted from.
    wanted: Memo<Vec<Arc<Job>>>,
    /// The oldest first. One that was cancelled keeps its tiles.
    runs: RwSignal<Vec<Run>>,
    running: RwSignal<Option<(Arc<Job>, AbortHandle)>>,
    pace: StoredValue<(Pace, EngineKind)>,
    /// What was wanted when the user cancelled, or when a job failed. It is not started again unasked.
    halted: RwSignal<Option<Halt>>,
    turns: StoredValue<Rc<Turns>, LocalStorage>,
}

type Halt = (Vec<Arc<Job>>, Option<Problem>);

impl Runner {
    pub(super) fn new(workers: Workers, wanted: Memo<Vec<Arc<Job>>>) -> Self {
        let (runs, running, halted) = Default::default();
        let (pace, turns) = (
            StoredValue::new((Pace::default(), EngineKind::Cpu)),
            StoredValue::new_local(Rc::default()),
        );
        let runner = Self { workers, wanted, runs, running, pace, halted, turns };
        Effect::new(move || {
            let wanted = wanted.read();
            runner
                .running
                .read_untracked()
                .iter()
                .filter(|(job, _)| !wanted.contains(job))
                .for_each(|(_, handle)| handle.abort());
            leptos::task::spawn_local(runner.settle());
        });
        runner
    }

    /// Does whatever is wanted and not yet done.
    pub async fn settle(self) {
        let _turn = self.turns.get_value().take().await;
        while let Some(job) = untrack(|| self.pending().filter(|_| self.halt().is_none())) {
            if let Err(problem) = self.run(job).await {
                self.halted.set(Some((self.wanted.get_untracked(), Some(problem))));
            }
        }
    }

    async fn run(self, job: Arc<Job>) -> Result<(), Problem> {
        let missing = self.begin(&job).into_iter().map(|tile| tile..tile + 1).collect();
        let finished = |tile: Range<usize>, _, response: Response| {
            let mut runs = self.runs.write();
            if let (Some(run), Some(Answer::Stained(parts, engine))) =
                (runs.last_mut(), response.answer())
            {
                run.add(tile.start, &parts);
                let (pace, used) = &mut *self.pace.write_value();
                pace.note(run.progress().0);
                *used = if engine == EngineKind::Cpu { *used } else { engine };
            }
        };
        let weights =
            job.generators().map(|(_, weights)| weights).sum::<usize>().min(Task::WEIGHTS_HELD);
        let (workers, task) = (self.workers.0.get_value(), |tile: Range<usize>| {
            extraction::Task::Ihc(Task::Stain(Arc::clone(&job), tile.start))
        });
        let shift = workers.shift(&job.slide);
        let (work, handle) = abortable(shift.share(missing, weights, task, finished));
        self.running.set(Some((Arc::clone(&job), handle)));
        let outcome = work.await;
        self.running.set(None);
        outcome.unwrap_or(Ok(()))
    }

    /// Makes a job's run the newest, and gives the tiles that it lacks.
    fn begin(self, job: &Arc<Job>) -> Vec<usize> {
        let (mut runs, wanted, mut room) =
            (self.runs.write(), self.wanted.read_untracked(), KEPT_PIXELS);
        let earlier = runs.extract_if(.., |run| run.job == *job).next();
        runs.reverse();
        runs.retain(|Run { job, .. }| {
            wanted.contains(job)
                || room
                    .checked_sub(job.area.pixels() * job.outputs.len() as u64)
                    .map(|left| room = left)
                    .is_some()
        });
        runs.reverse();
        self.pace.set_value((Pace::default(), EngineKind::Cpu));
        runs.push_mut(earlier.unwrap_or_else(|| Run::new(Job::clone(job)))).missing()
    }

    /// Stops the workers. What they have finished is kept.
    pub fn cancel(self) {
        self.halted.set(Some((self.wanted.get_untracked(), None)));
        self.running.read_untracked().iter().for_each(|(_, handle)| handle.abort());
    }

    pub fn resume(self) {
        self.halted.set(None);
        leptos::task::spawn_local(self.settle());
    }

    fn halt(self) -> Option<Halt> {
        self.halted.get().filter(|(then, _)| *then == *self.wanted.read())
    }

    pub fn is_halted(self) -> bool {
        self.halt().is_some()
    }

    pub fn failure(self) -> Option<Problem> {
        self.halt()?.1
    }

    /// The first that is wanted and not done.
    pub fn pending(self) -> Option<Arc<Job>> {
        self.wanted.read().iter().find(|job| !self.is_done(job)).cloned()
    }

    /// The share of that which is done, and the same in words.
    pub fn progress(self) -> Option<(f64, String)> {
        let job = self.pending()?;
        let (done, all) = self.runs.read().iter().find(|run| run.job == job)?.progress();
        let (pace, engine) = self.pace.get_value();
        Some((done as f64 / all as f64, pace.describe_in((done, all), ["tile", "tiles"], engine)))
    }

    fn is_done(self, job: &Job) -> bool {
        self.runs.read().iter().any(|run| *run.job == *job && run.missing().is_empty())
    }

    /// The job that cells are counted from, once it is done.
    pub fn finished(self) -> Option<Arc<Job>> {
        self.wanted.read().first().filter(|job| self.is_done(job)).cloned()
    }

    /// The one that gives the picture on screen, once it is done.
    pub fn shown(self) -> Option<Arc<Job>> {
        self.wanted.read().iter().rfind(|job| self.is_done(job)).cloned()
    }

    /// The first picture of a kind, among those that are wanted and done.
    pub fn picture(self, is_it: impl Fn(&Output) -> bool) -> Option<Arc<Raster>> {
        let (runs, wanted) = (self.runs.read(), self.wanted.read());
        let done = runs.iter().filter(|run| wanted.contains(&run.job) && run.missing().is_empty());
        done.flat_map(Run::outputs)
            .find(|(output, _)| is_it(output))
            .map(|(_, picture)| Arc::clone(picture))
    }
}
