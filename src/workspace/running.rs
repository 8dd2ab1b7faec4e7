//! Runs slides one after another, with progress and cancelling.

use std::sync::Arc;

use futures::future::abortable;
use leptos::prelude::*;
use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::file::Problem;
use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;
use milscope_core::prediction::{Prediction, Subject};
use milscope_core::words;

use super::opening::Outcome;
use super::{Job, Shown, Status, Workspace, crashed};
use crate::clock::now;
use crate::workers::Haste;

/// Slides to run with one model. The first that works goes on screen.
pub(super) struct Batch {
    pub slides: Vec<SlideFiles>,
    pub model: Option<ModelRef>,
    /// The catalog as it was before the files that gave rise to this batch.
    pub before: Catalog,
}

impl Batch {
    pub fn new(slides: Vec<SlideFiles>, model: Option<ModelRef>) -> Self {
        Self { slides, model, before: Catalog::default() }
    }

    fn model_for(&self, slide: &SlideFiles) -> Option<&ModelRef> {
        self.model.as_ref().filter(|_| slide.needs_model())
    }
}

impl Workspace {
    /// Stops all work. Results so far stay, and the other slides can be run later.
    pub fn cancel(self) {
        for batch in self.backstage().running.take() {
            batch.abort();
        }
        self.job.set(None);
    }

    pub(super) fn run_in_background(self, slides: Vec<SlideFiles>) {
        let batch = Batch::new(slides, self.model_in_use());
        leptos::task::spawn_local(
            async move { self.run(batch, &mut Outcome::default(), |_| ()).await },
        );
    }

    pub(super) async fn run(
        self,
        mut batch: Batch,
        outcome: &mut Outcome,
        mut each: impl FnMut(&Prediction),
    ) {
        let has_model = batch.model.is_some();
        let waiting =
            Vec::from_iter(batch.slides.extract_if(.., |slide| slide.needs_model() && !has_model));
        // With no model at all, a first look at the features is better than nothing.
        if batch.slides.is_empty() && self.model_in_use().is_none() {
            batch.slides.extend(waiting.first().cloned());
        }
        outcome.postpone(
            waiting.into_iter(),
            "No model is ready for this slide yet; open one to run it.",
        );
        if batch.slides.is_empty() {
            return;
        }

        let backstage = self.backstage();
        backstage.wish.update(|wish| wish + 1);
        let (mut wish, mut finished) = (Some(backstage.wish.get()), 0);
        let (work, handle) = abortable(async {
            for slide in &batch.slides {
                match self.result(slide, &batch, finished + 1).await {
                    Ok(shown) => {
                        if has_model || !slide.needs_model() {
                            each(&shown.prediction);
                        }
                        self.succeed(slide, shown, wish.take() == Some(backstage.wish.get()));
                    }
                    Err(problem) => {
                        self.fail(slide, &batch, &problem);
                        outcome.problems.push(problem);
                    }
                }
                finished += 1;
            }
        });
        backstage.running.borrow_mut().push(handle);
        work.await.unwrap_or_default();
        outcome.postpone(
            batch.slides.drain(finished..),
            "This slide was cancelled; select it to run it again.",
        );
    }

    async fn result(
        self,
        slide: &SlideFiles,
        batch: &Batch,
        number: usize,
    ) -> Result<Shown, Problem> {
        let (backstage, model) = (self.backstage(), batch.model_for(slide));
        let recall = || backstage.recent.borrow().get(slide, model);
        if let Some(shown) = recall() {
            return Ok(shown);
        }
        let _turn = backstage.computing.take().await;
        if let Some(shown) = recall() {
            return Ok(shown);
        }

        let announce = |progress| {
            let (name, place) = (slide.name.clone(), (number, batch.slides.len()));
            self.job.set(Some(Job { slide: slide.id(), name, place, progress }));
        };
        announce(None);
        let (started, progress) = (now(), |so_far| announce(Some(so_far)));
        let answer = if let Some(model) = model {
            let request = Request::Predict { model: model.clone(), slide: slide.clone() };
            let haste = if self.in_example.get_untracked() { Haste::AtOnce } else { Haste::Normal };
            backstage.workers.compute(&request, haste, &progress).await
        } else {
            backstage.workers.preview(slide, &progress).await.map(|response| (response, None))
        };
        self.job.set(None);

        match answer {
            Ok((Response::Predicted(prediction), why_cpu)) => {
                let shown = Shown {
                    slide: slide.id(),
                    model: model.cloned(),
                    prediction: Arc::from(prediction),
                    took: now().saturating_sub(started),
                    why_cpu,
                };
                backstage.recent.borrow_mut().keep(slide.clone(), shown.clone());
                Ok(shown)
            }
            Ok((Response::Refused(problem), _)) => Err(problem),
            other => Err(crashed(&slide.bag, &other.err().unwrap_or_default())),
        }
    }

    fn succeed(self, slide: &SlideFiles, shown: Shown, is_wished_for: bool) {
        let prediction = &shown.prediction;
        let patches = words::patches(prediction.patches());
        let summary = match (prediction.verdict(), &prediction.subject) {
            (Some((title, value)), _) => Some(format!("{title} · {value}")),
            (None, Subject::Attention(_)) => Some(format!("Attention · {patches}")),
            (None, Subject::Scores) => Some(format!("Scores · {patches}")),
            (None, Subject::Magnitudes { .. }) => None,
        };
        if let Some(summary) = summary {
            let mark = if prediction.doubt.is_some() { " · doubtful" } else { "" };
            self.set_status(slide, shown.model.as_ref(), Status::Done(summary + mark));
        }

        let is_open = self.catalog.read_untracked().slide(slide.id()).is_some();
        if is_wished_for && is_open {
            self.shown.set(Some(shown));
        }
        let superseded: Vec<_> = (self.catalog.read_untracked().slides())
            .take_while(|old| old.id() < slide.id())
            .filter(|old| old.name == slide.name && self.is_same_file(&old.bag, &slide.bag))
            .map(SlideFiles::id)
            .collect();
        for id in superseded {
            self.close(id);
        }
    }

    /// A slide that worked until it gained the file at fault goes back to how it was.
    fn fail(self, slide: &SlideFiles, batch: &Batch, problem: &Problem) {
        self.notices.write().push(problem.clone());
        match batch.before.slide(slide.id()) {
            Some(earlier) if earlier != slide && problem.file != slide.bag.path => {
                self.catalog.write().restore(earlier.clone());
            }
            _ => self.set_status(slide, batch.model_for(slide), Status::Failed),
        }
    }

    fn set_status(self, slide: &SlideFiles, model: Option<&ModelRef>, status: Status) {
        if model.is_none() || model == self.model_in_use().as_ref() {
            self.statuses.write().insert(slide.id(), status);
        }
    }
}
