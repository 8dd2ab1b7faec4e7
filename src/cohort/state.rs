//! The slides as the table lists them: sorted, filtered and called.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use milscope_core::catalog::{Facts, SlideFiles, SlideId};
use milscope_core::cohort::{Digest, Part, class_of};
use milscope_core::metrics::{Decision, Outcome};
use milscope_core::naming::fold;
use milscope_render::Table;

use crate::clock::sleep;
use crate::reactive::follow;
use crate::workspace::{Status, Workspace};

/// Results can come faster than a table is worth sorting again.
const REFRESH: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Name,
    Label,
    Called,
    Figure,
    Patches,
    Focus,
}

/// One slide, with or without a result.
#[derive(Clone, PartialEq)]
pub struct Row {
    pub id: SlideId,
    pub name: String,
    pub facts: Facts,
    pub status: Option<Status>,
    pub note: String,
    /// The class that its label stands for.
    pub truth: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Cohort {
    pub workspace: Workspace,
    pub all: RwSignal<Vec<Arc<Row>>>,
    /// Those that pass the filters, in order.
    pub listed: Memo<Vec<Arc<Row>>>,
    pub classes: Memo<Vec<String>>,
    /// The class whose probability is listed.
    pub positive: Memo<usize>,
    pub decision: Memo<Decision>,
    pub splits: Memo<BTreeSet<String>>,
    pub search: RwSignal<String>,
    pub split: RwSignal<Option<String>>,
    /// The split that performance is judged on. Unless one is chosen it is the test split, since
    /// the slides that a model was trained on flatter it.
    pub judged: Memo<Option<String>>,
    /// The true and the called class that slides must have.
    pub cell: RwSignal<Option<[usize; 2]>>,
    /// What they are sorted by, and whether from the top down.
    pub order: RwSignal<Option<(Column, bool)>>,
}

impl Row {
    pub fn digest(&self) -> Option<&Digest> {
        if let Some(Status::Done(summary)) = &self.status { Some(&summary.digest) } else { None }
    }

    pub fn called(&self, decision: Decision) -> Option<usize> {
        decision.call(&self.digest()?.probabilities)
    }

    /// The probability of the `positive` class, or else the first value.
    pub fn figure(&self, positive: usize) -> Option<f32> {
        let Digest { probabilities, values, .. } = self.digest()?;
        probabilities.get(positive).or(values.first()).copied()
    }

    fn is_in(&self, split: Option<&String>) -> bool {
        split.is_none() || self.facts.split.as_ref() == split
    }
}

impl Cohort {
    pub fn new(workspace: Workspace) -> Self {
        let classes = Memo::new(move |_| workspace.classes());
        let positive =
            Memo::new(move |_| workspace.look.get().positive_class(classes.read().len()));
        let decision = Memo::new(move |_| workspace.look.get().decision(classes.read().len()));
        let all = RwSignal::<Vec<Arc<Row>>>::default();
        let (search, split) = (RwSignal::new(String::new()), RwSignal::new(None::<String>));
        let (cell, order) = (RwSignal::new(None::<[usize; 2]>), RwSignal::default());
        follow(
            move || {
                (
                    workspace.catalog.track(),
                    workspace.statuses.track(),
                    workspace.work.track(),
                    classes.get(),
                )
            },
            async move |_| {
                all.set(rows(workspace));
                sleep(REFRESH).await;
            },
        );
        // A filter on what is no longer there would hide everything.
        let splits = Memo::new(move |_| {
            BTreeSet::from_iter(all.read().iter().filter_map(|row| row.facts.split.clone()))
        });
        Effect::new(move || {
            split.maybe_update(|split| {
                split.take_if(|split| !splits.read().contains(split)).is_some()
            });
        });
        Effect::watch(
            move || classes.read().len(),
            move |count, old, _| cell.update(|cell| *cell = cell.filter(|_| old == Some(count))),
            false,
        );

        let judged = Memo::new(move |_| {
            split.get().or_else(|| {
                splits.read().iter().find(|name| Part::named(name) == Some(Part::Test)).cloned()
            })
        });

        let listed = Memo::new(move |_| {
            let (search, cell, decision) = (fold(search.read().trim()), cell.get(), decision.get());
            let split = if cell.is_some() { judged.get() } else { split.get() };
            let is_found = |row: &Row| {
                [&row.name, &row.note]
                    .into_iter()
                    .chain(&row.facts.label)
                    .any(|text| fold(text).contains(&search))
            };
            let is_in_cell = |row: &Row| {
                cell.is_none_or(|cell| cell.map(Some) == [row.truth, row.called(decision)])
            };
            let mut rows = all.get();
            rows.retain(|row| {
                row.is_in(split.as_ref()) && is_in_cell(row) && (search.is_empty() || is_found(row))
            });
            if let Some(order) = order.get() {
                let positive = positive.get();
                rows.sort_by(|a, b| compare([a, b], order, positive, decision));
            }
            rows
        });
        Self {
            workspace,
            all,
            listed,
            classes,
            positive,
            decision,
            splits,
            search,
            split,
            judged,
            cell,
            order,
        }
    }

    /// What the model said of each labelled slide of the judged split.
    pub fn outcomes(self) -> Vec<Outcome> {
        let (split, classes) = (self.judged.get(), self.classes.read().len());
        let outcome = |row: &Arc<Row>| {
            let probabilities = row
                .digest()
                .filter(|digest| digest.probabilities.len() == classes)?
                .probabilities
                .clone();
            // The rows may still be those of the model before.
            Some(Outcome { truth: row.truth.filter(|&truth| truth < classes)?, probabilities })
        };
        self.all.read().iter().filter(|row| row.is_in(split.as_ref())).filter_map(outcome).collect()
    }

    /// The results that are listed, for export.
    pub fn table(self) -> Table {
        let slide = |row: &Arc<Row>| {
            Some((Digest { facts: row.facts.clone(), ..row.digest()?.clone() }, row.note.clone()))
        };
        Table {
            classes: self.classes.get(),
            decision: self.decision.get(),
            slides: self.listed.read().iter().filter_map(slide).collect(),
        }
    }

    /// Shows the slide `steps` further down the table.
    pub fn step(self, steps: isize) {
        let (listed, current) = (self.listed.get_untracked(), self.workspace.current_slide());
        let position = listed.iter().position(|row| Some(row.id) == current);
        if let Some(row) = position
            .map_or(Some(0), |position| position.checked_add_signed(steps))
            .and_then(|next| listed.get(next))
        {
            self.workspace.select_slide(row.id);
        }
    }
}

fn rows(workspace: Workspace) -> Vec<Arc<Row>> {
    let (statuses, work, classes) =
        (workspace.statuses.read(), workspace.work.read(), workspace.classes());
    let notes: HashMap<_, _> =
        work.slides.iter().map(|sheet| ((&sheet.name, sheet.patches), &sheet.note)).collect();
    let row = |slide: &SlideFiles| {
        let (id, name, facts) = (slide.id(), slide.name.clone(), slide.facts.clone());
        let mut row = Row {
            id,
            name,
            facts,
            status: statuses.get(&id).cloned(),
            note: String::new(),
            truth: None,
        };
        if let Some(Status::Done(summary)) = statuses.get(&id) {
            // A label in a file of its own is known only once the slide has been read.
            row.facts.label = row.facts.label.or_else(|| summary.digest.facts.label.clone());
            row.note = notes
                .get(&(&slide.name, summary.digest.patches))
                .map_or_default(ToString::to_string);
        }
        row.truth = row.facts.label.as_ref().and_then(|label| class_of(label, &classes));
        Arc::new(row)
    };
    workspace.catalog.read().slides().map(row).collect()
}

/// Rows that have nothing in the column come last, either way.
fn compare(
    rows: [&Row; 2],
    (column, is_descending): (Column, bool),
    positive: usize,
    decision: Decision,
) -> Ordering {
    fn by<K: PartialOrd>(keys: [Option<K>; 2], is_descending: bool) -> Ordering {
        match keys {
            [Some(a), Some(b)] => if is_descending { b.partial_cmp(&a) } else { a.partial_cmp(&b) }
                .unwrap_or(Ordering::Equal),
            [a, b] => b.is_some().cmp(&a.is_some()),
        }
    }
    match column {
        Column::Name => by(rows.map(|row| Some(&row.name)), is_descending),
        Column::Label => by(rows.map(|row| row.facts.label.as_ref()), is_descending),
        Column::Called => by(rows.map(|row| row.called(decision)), is_descending),
        Column::Figure => by(rows.map(|row| row.figure(positive)), is_descending),
        Column::Patches => by(rows.map(|row| Some(row.digest()?.patches)), is_descending),
        Column::Focus => by(rows.map(|row| row.digest()?.focus), is_descending),
    }
}
