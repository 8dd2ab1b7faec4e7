//! The patches that have been dropped, and which of them the gallery shows in what order.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::catalog::Recognised;
use milscope_core::cohort::Part;
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::metrics::{Outcome, most_probable};
use milscope_core::patches::{Answer, Patch, PatchReport, Report, Score, Task, true_classes};

use super::Bench;
use super::job::Job;
use crate::reactive::shared;

/// What comes first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The patches most likely to be of this class.
    Likely(usize),
    /// Those whose likeliest class is least likely.
    Unsure,
}

/// The files that hold patches or their labels, and the tables that came with them.
#[derive(Clone, Default)]
struct Dropped {
    holders: Vec<FileRef>,
    tables: Vec<FileRef>,
}

impl Dropped {
    /// With those of an `earlier` drop. New tables take the place of the old.
    fn after(self, earlier: Self) -> Self {
        let tables = if self.tables.is_empty() { earlier.tables } else { self.tables };
        Self { holders: [earlier.holders, self.holders].concat(), tables }
    }
}

#[derive(Clone, Copy)]
pub struct Collection {
    pub(super) bench: Bench,
    /// Those that the patches were found in, or that wait for theirs.
    files: StoredValue<Dropped>,
    pub patches: RwSignal<Arc<[Patch]>>,
    pub job: Job<Arc<[Patch]>>,
    /// The class of each patch, where its label stands for one of the classifier's.
    pub truths: Memo<Vec<Option<usize>>>,
    /// The one that is shown, unless all are.
    pub split: RwSignal<Option<Part>>,
    /// Unless the user has chosen one, those of the last class come first.
    pub order: RwSignal<Option<Order>>,
    pub mistakes_alone: RwSignal<bool>,
    pub selected: RwSignal<Option<usize>>,
}

impl Collection {
    pub(super) fn new(bench: Bench) -> Self {
        let (files, split, order, mistakes_alone, selected) = Default::default();
        let patches = RwSignal::new(Arc::<[Patch]>::default());
        let truths = Memo::new(move |_| {
            bench
                .current()
                .map_or_default(|own| true_classes(&patches.read(), &own.info.subject.classes))
        });
        Self {
            bench,
            files,
            patches,
            job: Job::new(bench),
            truths,
            split,
            order,
            mistakes_alone,
            selected,
        }
    }

    /// Takes the patches out of a drop, with their tables, and says whether there were any. Unless they
    /// `are_expected`, pictures must look like patches to be taken for them.
    pub async fn take_in(self, recognised: &mut Recognised, are_expected: bool) -> bool {
        let holds = |role| matches!(role, Role::Picture | Role::Patches);
        let holders =
            recognised.entries.iter().filter(|own| holds(own.role)).map(|own| own.file.clone());
        let new = Dropped {
            holders: holders.collect(),
            tables: recognised.tables.iter().map(|own| own.file.clone()).collect(),
        };
        let pictures = Recognised { entries: recognised.entries.clone(), ..Recognised::default() };
        let are_of_bags =
            !self.bench.workspace.catalog.get_untracked().add(pictures).slides.is_empty();
        if are_of_bags || (new.holders.is_empty() && (new.tables.is_empty() || !are_expected)) {
            return false;
        }

        // Labels may come before their patches or after them.
        let (earlier, were_waiting) =
            (self.files.get_value(), self.patches.read_untracked().is_empty());
        let mut files = if were_waiting { new.after(earlier.clone()) } else { new };
        let mut listing = self.list(&files, are_expected).await;
        if !were_waiting
            && listing
                .as_ref()
                .is_some_and(|(patches, problems)| patches.is_empty() && problems.is_empty())
        {
            files = files.after(earlier);
            listing = self.list(&files, are_expected).await;
        }
        let Some((patches, problems)) = listing else { return false };
        if !patches.is_empty() || problems.is_empty() {
            self.replace(files, patches);
        }
        recognised.problems.extend(problems);
        recognised.entries.retain(|own| !holds(own.role));
        recognised.tables.clear();
        true
    }

    /// Classifies whichever patches are missing, and gives the report unless that is cancelled.
    pub async fn classify(self) -> Result<Option<Report>, Problem> {
        let patches = self.patches.get_untracked();
        let Some(first) = patches.first() else { return Ok(None) };
        let classifier = self.bench.classifier().await?;
        if !Arc::ptr_eq(&patches, &self.patches.read_untracked()) {
            return Ok(None);
        }
        let (file, subject) = (classifier.file.clone(), (Arc::clone(&patches), patches.len()));
        let task =
            |batch: std::ops::Range<usize>| Task::Classify(file.clone(), patches[batch].to_vec());
        let is_finished = self.job.run(subject, classifier, &first.file, task).await?;
        let report = untrack(|| self.report()).filter(|_| is_finished);
        for problem in report.iter().flat_map(|own| Problem::condense(&own.errors)) {
            self.bench.workspace.note(problem);
        }
        Ok(report)
    }

    /// Of the patches that have a result.
    pub fn report(self) -> Option<Report> {
        let tally = self.job.tally.read();
        let tally = tally.as_ref()?;
        let each = tally.subject.iter().enumerate();
        Some(Report {
            engine: tally.engine,
            classes: tally.classifier.info.subject.classes.clone(),
            patches: each
                .filter_map(|(index, patch)| {
                    Some(PatchReport::new(patch, tally.of(index)?.to_vec()))
                })
                .collect(),
            errors: tally.problems.clone(),
            ..Report::default()
        })
    }

    /// A patch's probabilities, once it has them from the classifier in use.
    pub fn probabilities(self, patch: usize) -> Option<Vec<f32>> {
        let (tally, current) = (self.job.tally.read(), self.bench.current()?);
        Some(tally.as_ref().filter(|own| own.classifier.file == current.file)?.of(patch)?.to_vec())
    }

    /// The order in force.
    pub fn order(self) -> Order {
        let classes = self.bench.current().map_or(2, |own| own.info.subject.classes.len());
        let chosen = self
            .order
            .get()
            .filter(|&own| !matches!(own, Order::Likely(class) if class >= classes));
        chosen.unwrap_or(Order::Likely(classes - 1))
    }

    /// The patches to show, in that order.
    pub fn sorted(self) -> Memo<Option<Arc<[usize]>>> {
        shared(move || {
            let (order, mistakes_alone, mut keyed) =
                (self.order(), self.mistakes_alone.get(), Vec::new());
            self.each_in_split(|patch, own, truth| {
                let (called, top) = most_probable(own).unwrap_or_default();
                if !mistakes_alone || truth.is_some_and(|truth| truth != called) {
                    keyed.push((
                        if let Order::Likely(class) = order { -own[class] } else { top },
                        patch,
                    ));
                }
            });
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            Some(keyed.into_iter().map(|(_, patch)| patch).collect())
        })
    }

    /// How the classifier does on those of the split that have a label.
    pub fn score(self) -> Option<Score> {
        let mut outcomes = Vec::new();
        self.each_in_split(|_, own, truth| {
            outcomes.extend(truth.map(|truth| Outcome { truth, probabilities: own.to_vec() }));
        });
        Score::of(&outcomes)
    }

    fn each_in_split(self, mut visit: impl FnMut(usize, &[f32], Option<usize>)) {
        let (tally, truths, split) = (self.job.tally.read(), self.truths.read(), self.split.get());
        let current = self.bench.current().map(|own| own.file);
        let Some(tally) =
            tally.as_ref().filter(|own| Some(&own.classifier.file) == current.as_ref())
        else {
            return;
        };
        for (index, (patch, &truth)) in tally.subject.iter().zip(&*truths).enumerate() {
            if let Some(own) = tally.of(index).filter(|_| split.is_none() || patch.split == split) {
                visit(index, own, truth);
            }
        }
    }

    /// The patches among some files and whatever is to be said of those, unless they hold other pictures.
    async fn list(
        self,
        Dropped { holders, tables }: &Dropped,
        are_expected: bool,
    ) -> Option<(Vec<Patch>, Vec<Problem>)> {
        let files = [&holders[..], tables].concat();
        match self
            .bench
            .ask(Task::List { files: files.clone(), are_expected }, files.first()?)
            .await
        {
            Ok(Answer::Listed(listing)) => listing,
            other => Some((Vec::new(), other.err().into_iter().collect())),
        }
    }

    /// A test split is what is shown, and so is classified first.
    fn replace(self, files: Dropped, mut patches: Vec<Patch>) {
        patches.sort_by_key(|patch| patch.split != Some(Part::Test));
        let is_test = |patch: &Patch| patch.split == Some(Part::Test) && patch.label.is_some();
        self.job.forget();
        self.split.set(patches.first().is_some_and(is_test).then_some(Part::Test));
        self.selected.set(None);
        self.mistakes_alone.set(false);
        self.files.set_value(files);
        self.patches.set(patches.into());
    }
}
