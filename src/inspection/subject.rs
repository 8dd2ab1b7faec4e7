//! The result on screen, with all that the user has said of it.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::look::Look;
use milscope_core::messages::{Finding, Probe};
use milscope_core::naming::is_plain_picture;
use milscope_core::prediction::{self, Prediction};
use milscope_core::what_if::{Outputs, Selection};
use milscope_core::work::Sheet;

use crate::clock::share_frame;
use crate::reactive::shared;
use crate::workspace::{Shown, Tab, Workspace};

#[derive(Clone, Copy)]
pub struct Subject {
    pub workspace: Workspace,
    /// It changes only while its model is in training.
    shown: RwSignal<Shown>,

    amended: Memo<Option<Arc<Prediction>>>,
    pub sheet: Memo<Sheet>,
    /// As its picture states them.
    pub microns_per_px: RwSignal<Option<f64>>,
    /// The workspace's, or as much of it as this result allows.
    pub look: Memo<Look>,
    /// The attention branch on show.
    pub branch: Memo<usize>,
}

impl Subject {
    pub fn new(workspace: Workspace, shown: RwSignal<Shown>) -> Self {
        let computed = move || Arc::clone(&shown.read().prediction);
        let sheet = Memo::new(move |_| {
            let own = computed();
            workspace.work.read().sheet(&own.name, own.patches()).cloned().unwrap_or_default()
        });
        let microns_per_px = RwSignal::default();
        let amendments = Memo::new(move |_| {
            let mut amendments = workspace.work.read().amendments(&computed());
            let given = &mut amendments.calibration.microns_per_px;
            *given = given.or(microns_per_px.get());
            amendments
        });
        let amended = shared(move || Some(amendments.get().apply(computed())));
        let prediction = move || amended.get().unwrap_or_else(computed);
        let look = Memo::new(move |_| workspace.look.get().fitted_to(&prediction()));
        let branch = Memo::new(move |_| look.get().branch_of(&prediction()));
        Self { workspace, shown, amended, sheet, microns_per_px, look, branch }
    }

    pub fn shown(self) -> Shown {
        self.shown.get_untracked()
    }

    pub fn prediction(self) -> Arc<Prediction> {
        self.amended.get().unwrap_or_else(|| self.computed())
    }

    /// The prediction before any amendment.
    pub fn computed(self) -> Arc<Prediction> {
        Arc::clone(&self.shown.read().prediction)
    }

    /// Changes what is said of this slide.
    pub fn edit(self, change: impl FnOnce(&mut Sheet)) {
        let own = self.computed();
        self.workspace.edit(|work| change(work.sheet_mut(&own.name, own.patches())));
    }

    /// Whether its picture may be the slide itself.
    pub fn has_slide(self) -> bool {
        self.computed().picture.as_ref().is_some_and(|file| !is_plain_picture(file))
    }

    /// Whether a question can be asked of this result.
    pub fn offers(self, tab: Tab) -> bool {
        let own = self.computed();
        let is_in_training = own.model().is_some() && self.shown.read().model.is_none();
        match tab {
            Tab::Why | Tab::Notes => true,
            Tab::WhatIf => own.outputs.is_some(),
            _ if is_in_training => false,
            Tab::Similar => own.subject != prediction::Subject::Scores,
            Tab::Compare => own.model().is_some() && self.workspace.models.read().len() > 1,
        }
    }

    /// Asks about the embeddings, for which the bag is read again.
    pub async fn probe(self, probe: Probe) -> Option<Finding> {
        self.workspace.probe(&self.shown(), probe).await
    }

    /// What the model gives for each of some reduced bags. A linear head needs no worker for it.
    pub async fn outputs(self, bags: impl Iterator<Item = Selection>) -> Option<Vec<Outputs>> {
        let own = Some(self.computed()).filter(|own| own.outputs.is_some())?;
        let (mut outputs, mut for_worker) = (Vec::new(), Vec::new());
        for bag in bags {
            share_frame().await;
            let pooled = own.pooled_among(bag);
            match &own.terms {
                Some(terms) => outputs.push(terms.outputs(&own.branches, &pooled)),
                None => for_worker.push(pooled),
            }
        }
        if for_worker.is_empty() {
            return Some(outputs);
        }
        let Finding::Outputs(outputs) = self.probe(Probe::Outputs(for_worker)).await? else {
            return None;
        };
        Some(outputs)
    }
}
