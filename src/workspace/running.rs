//! Runs slides one after another, and records how each fared.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::cohort::Digest;
use milscope_core::file::Problem;
use milscope_core::model::ModelRef;
use milscope_core::prediction::{Prediction, Subject};
use milscope_render::Thumbnail;

use super::opening::Outcome;
use super::{Shown, Status, Summary, Workspace};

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
            self.warm_up_gpu(batch.model.clone());
            return;
        }

        let backstage = self.backstage();
        backstage.wish.update(|wish| wish + 1);
        backstage.asked_for.set(batch.slides.first().map(SlideFiles::id));
        let (mut wish, mut finished) = (Some(backstage.wish.get()), 0);
        self.unless_cancelled(async {
            for slide in &batch.slides {
                match self
                    .result(slide, batch.model_for(slide), (finished + 1, batch.slides.len()))
                    .await
                {
                    Ok(shown) => {
                        if has_model || !slide.needs_model() {
                            each(&shown.prediction);
                        }
                        outcome.problems.extend(shown.prediction.passed_over.clone());
                        self.succeed(slide, shown, wish.take() == Some(backstage.wish.get()));
                    }
                    Err(problem) => {
                        self.fail(slide, &batch, &problem);
                        outcome.problems.push(problem);
                    }
                }
                // Not before, when it would take the network and a core from the first result.
                self.warm_up_gpu(batch.model.clone());
                finished += 1;
            }
        })
        .await;
        outcome.postpone(
            batch.slides.drain(finished..),
            "This slide was cancelled; select it to run it again.",
        );
    }

    /// Keeps what the lists need of a result, as the user has amended it.
    pub fn summarise(self, Shown { files, model, .. }: &Shown, amended: &Prediction) {
        if !matches!(amended.subject, Subject::Magnitudes { .. }) {
            let summary =
                Summary { digest: Digest::of(amended), thumbnail: Thumbnail::of(amended) };
            self.set_status(files, model.as_ref(), Status::Done(Arc::new(summary)));
        }
    }

    fn succeed(self, slide: &SlideFiles, shown: Shown, is_wished_for: bool) {
        let prediction = Arc::clone(&shown.prediction);
        self.notices.write().extend(prediction.passed_over.clone());
        let amendments = self.work.read_untracked().amendments(&prediction);
        self.summarise(&shown, &amendments.apply(prediction));

        let is_open = self.catalog.read_untracked().slide(slide.id()).is_some();
        if is_wished_for && is_open {
            self.backstage().asked_for.set(None);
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
            _ => self.set_status(
                slide,
                batch.model_for(slide),
                Status::Failed(problem.message.clone()),
            ),
        }
    }

    fn set_status(self, slide: &SlideFiles, model: Option<&ModelRef>, status: Status) {
        if model.is_none() || model == self.model_in_use().as_ref() {
            self.statuses.write().insert(slide.id(), status);
        }
    }
}
