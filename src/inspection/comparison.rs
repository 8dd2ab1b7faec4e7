//! What the other open models make of the slide on screen.

use std::collections::HashSet;
use std::sync::Arc;

use leptos::prelude::*;

use milscope_core::model::ModelRef;
use milscope_core::prediction::{Amendments, Prediction};

use super::Subject;
use crate::reactive::follow;
use crate::workspace::{Model, Tab};

/// Up to this many models each get a pane without being asked.
const SHOWN_AT_FIRST: usize = 4;

/// One model's result, or why it has none.
#[derive(Clone)]
pub struct Opinion {
    pub model: ModelRef,
    pub result: Result<Arc<Prediction>, String>,
    /// Whether it has a result, and differs from the model in use only in its weights.
    pub is_fold: bool,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    /// Those that are known so far, in the order of the models.
    pub opinions: RwSignal<Vec<Opinion>>,
    /// The models that have a pane.
    pub shown: RwSignal<HashSet<ModelRef>>,
}

impl Comparison {
    /// Nothing is computed until its tab is opened.
    pub fn new(subject: Subject, tab: Memo<Tab>) -> Self {
        let (opinions, shown) = Default::default();
        let (comparison, workspace) = (Self { opinions, shown }, subject.workspace);
        let said = Memo::new(move |_| {
            (workspace.work.read().models.clone(), subject.sheet.read().calibration)
        });
        let models =
            move || (tab.get() == Tab::Compare).then(|| (workspace.models.get(), said.get()));
        follow(models, async move |models| {
            let Some((models, _)) = models else { return };
            let first = models.iter().filter(|_| models.len() <= SHOWN_AT_FIRST);
            shown.set(first.map(|model| model.source.clone()).collect());
            opinions.write().clear();
            for model in &models {
                let Some(opinion) = ask(subject, model).await else { return };
                opinions.write().push(opinion);
            }
        });
        comparison
    }

    /// The results that can be averaged, if there are at least two.
    pub fn folds(self) -> Option<Vec<Arc<Prediction>>> {
        let (opinions, mut seen) = (self.opinions.read(), HashSet::new());
        let folds = opinions
            .iter()
            .filter(|opinion| opinion.is_fold)
            .filter_map(|fold| fold.result.clone().ok());
        // The same weights may be open in two files.
        let folds =
            folds.filter(|fold| seen.insert(fold.model().map(|model| model.fingerprint.clone())));
        Some(Vec::from_iter(folds)).filter(|folds| folds.len() > 1)
    }

    pub fn result(self, model: &ModelRef) -> Option<Arc<Prediction>> {
        self.opinions.read().iter().find(|opinion| opinion.model == *model)?.result.clone().ok()
    }
}

/// `None` if it was cancelled.
async fn ask(subject: Subject, Model { source, info }: &Model) -> Option<Opinion> {
    let (workspace, own) = (subject.workspace, subject.shown());
    let outcome = workspace.second_opinion(&own.files, source).await?;
    // Folds share the names of the model in use.
    let like = own.prediction.model().filter(|own| own.is_like(info));
    let classes = workspace.work.read_untracked().classes(like.unwrap_or(info)).to_vec();
    let amendments = Amendments {
        classes: Some(classes),
        calibration: subject.sheet.read_untracked().calibration,
    };
    Some(Opinion {
        model: source.clone(),
        is_fold: like.is_some() && outcome.is_ok(),
        result: outcome
            .map(|shown| amendments.apply(shown.prediction))
            .map_err(|problem| problem.message),
    })
}
