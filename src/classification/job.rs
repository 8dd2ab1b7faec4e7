//! The classifying of many patches, which can be cancelled and resumed.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use milscope_core::extraction;
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Response;
use milscope_core::patches::{Answer, ClassifierInfo, Task};
use milscope_core::prediction::EngineKind;

use super::{Bench, Classifier};
use crate::clock::now;
use crate::extraction::Pace;
use crate::workers::Turns;

/// Showing new results takes a core from the workers.
const UPDATE_INTERVAL: Duration = Duration::from_millis(700);

/// The results so far.
pub struct Tally<K> {
    /// What is being classified.
    pub subject: K,
    pub classifier: Classifier,
    /// `[patches, classes]`, with NaN for those that have no result.
    probabilities: Vec<f32>,
    /// For each batch, whether it has been tried.
    tried: Vec<bool>,
    pub problems: Vec<Problem>,
    pub engine: EngineKind,
    done: usize,
    pace: Pace,
}

impl<K> Tally<K> {
    /// A patch's probabilities, once it has them.
    pub fn of(&self, patch: usize) -> Option<&[f32]> {
        let mut all = self.probabilities.chunks(self.classifier.info.subject.classes.len());
        all.nth(patch).filter(|own| !own[0].is_nan())
    }

    /// The number of patches.
    pub fn count(&self) -> usize {
        self.probabilities.len() / self.classifier.info.subject.classes.len()
    }

    pub fn is_complete(&self) -> bool {
        self.done == self.count()
    }

    fn missing(&self) -> Vec<Range<usize>> {
        let firsts = (0..)
            .step_by(ClassifierInfo::BATCH)
            .zip(&self.tried)
            .filter(|(_, is_tried)| !**is_tried);
        firsts.map(|(first, _)| first..self.count().min(first + ClassifierInfo::BATCH)).collect()
    }

    fn add(&mut self, first: usize, results: Vec<Result<Vec<f32>, Problem>>, engine: EngineKind) {
        self.tried[first / ClassifierInfo::BATCH] = true;
        self.done += results.len();
        self.pace.note(self.done);
        self.engine = if engine == EngineKind::Cpu { self.engine } else { engine };
        for (patch, result) in (first..).zip(results) {
            match result {
                Ok(own) => {
                    self.probabilities[patch * own.len()..][..own.len()].copy_from_slice(&own);
                }
                Err(problem) => self.problems.push(problem),
            }
        }
    }
}

pub struct Job<K: 'static> {
    bench: Bench,
    pub tally: RwSignal<Option<Tally<K>>>,
    running: RwSignal<Option<AbortHandle>>,
    turns: StoredValue<Rc<Turns>, LocalStorage>,
}

impl<K> Clone for Job<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Job<K> {}

impl<K: PartialEq + Send + Sync> Job<K> {
    pub(super) fn new(bench: Bench) -> Self {
        Self {
            bench,
            tally: RwSignal::new(None),
            running: RwSignal::default(),
            turns: StoredValue::new_local(Rc::default()),
        }
    }

    /// Stops the workers. What they have finished is kept.
    pub fn cancel(self) {
        self.running.read_untracked().iter().for_each(AbortHandle::abort);
    }

    /// Likewise, and drops that too.
    pub fn forget(self) {
        self.cancel();
        self.tally.set(None);
    }

    /// Classifies whichever of a `subject`'s `count` patches are missing, and says whether that was
    /// finished. Any other subject is given up. A crash is blamed on `file`.
    pub async fn run(
        self,
        (subject, count): (K, usize),
        classifier: Classifier,
        file: &FileRef,
        task: impl Fn(Range<usize>) -> Task,
    ) -> Result<bool, Problem> {
        let is_same = |old: &Tally<K>| old.subject == subject && old.classifier == classifier;
        if !self.tally.read_untracked().as_ref().is_some_and(is_same) {
            self.cancel();
        }
        let was_running =
            self.running.read_untracked().as_ref().is_some_and(|own| !own.is_aborted());
        let _turn = self.turns.get_value().take().await;
        if was_running && self.tally.read_untracked().as_ref().is_some_and(is_same) {
            // It has been finished, or cancelled, meanwhile.
            return Ok(self.tally.read_untracked().as_ref().is_some_and(Tally::is_complete));
        }

        let (parameters, classes) = (
            classifier.info.trained + classifier.info.frozen,
            classifier.info.subject.classes.len(),
        );
        let earlier = self.tally.write().take().filter(is_same);
        let tally = earlier.unwrap_or_else(|| Tally {
            probabilities: vec![f32::NAN; count * classes],
            tried: vec![false; count.div_ceil(ClassifierInfo::BATCH)],
            problems: Vec::new(),
            engine: EngineKind::Cpu,
            done: 0,
            pace: Pace::default(),
            subject,
            classifier,
        });
        let (missing, workers, told) =
            (tally.missing(), self.bench.workers.get_value(), Cell::new(Duration::ZERO));
        self.tally.set(Some(tally));
        let finished = |batch: Range<usize>, _, response: Response| {
            self.tally.maybe_update(|tally| {
                if let (Some(tally), Some(Answer::Classified(results, engine))) =
                    (tally, response.answer())
                {
                    tally.add(batch.start, results, engine);
                }
                (now() >= told.get() + UPDATE_INTERVAL).then(|| told.set(now())).is_some()
            });
        };
        let (shift, task) = (workers.shift(file), |batch| extraction::Task::Patches(task(batch)));
        let (work, handle) = abortable(shift.share(missing, parameters, task, finished));
        self.running.set(Some(handle));
        let outcome = work.await;
        self.running.set(None);
        self.tally.write().iter_mut().for_each(|tally| tally.pace = Pace::default());
        Ok(outcome.ok().transpose()?.is_some())
    }

    /// A bar, and a button to cancel or to `resume`, for as long as it is unfinished.
    pub fn progress(self, resume: impl Fn() + 'static) -> AnyView {
        let of_tally =
            move |read: fn(&Tally<K>) -> String| move || self.tally.read().as_ref().map(read);
        let is_running = Memo::new(move |_| self.running.read().is_some());
        let share = move || {
            self.tally
                .read()
                .as_ref()
                .filter(|own| own.done > 0)
                .map(|own| own.done as f64 / own.count() as f64)
        };
        view! {
            <div class="classifying" hidden=move || self.tally.read().as_ref().is_none_or(Tally::is_complete)>
                <progress aria-label="Classifying" value=share></progress>
                <button class="button" on:click=move |_| if is_running.get_untracked() { self.cancel() } else { resume() }>
                    {move || if is_running.get() { "Cancel" } else { "Resume" }}
                </button>
                <p class="hint">{of_tally(|own| own.pace.describe((own.done, own.count()), own.engine))}</p>
            </div>
        }
        .into_any()
    }
}
