//! Work for the workers, one job at a time, with progress and cancelling.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use futures::future::abortable;
use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::{Finding, Probe, Progress, Request, Response};
use milscope_core::model::ModelRef;
use milscope_render::Order;

use super::{Job, Shown, Workspace, blaming, crashed};
use crate::clock::now;

/// The place of a job that is not one of a batch.
const ALONE: (usize, usize) = (1, 1);

/// Each change of the progress bar is a frame, which takes a core from the workers.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// Shows a job for as long as it lives.
struct Announcement {
    job: RwSignal<Option<Job>>,
    /// When it last changed.
    told: Cell<Duration>,
}

impl Announcement {
    fn new(workspace: Workspace, slide: &SlideFiles, place: (usize, usize)) -> Self {
        workspace.job.set(Some(Job {
            slide: slide.id(),
            name: slide.name.clone(),
            place,
            progress: None,
        }));
        Self { job: workspace.job, told: Cell::new(now()) }
    }

    fn advance(&self, progress: Progress) {
        if now() >= self.told.get() + PROGRESS_INTERVAL {
            self.told.set(now());
            self.job.write().iter_mut().for_each(|job| job.progress = Some(progress));
        }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        self.job.set(None);
    }
}

impl Workspace {
    /// Stops all work. Results so far stay, and the other slides can be run later.
    pub fn cancel(self) {
        for job in self.backstage().running.take() {
            job.abort();
        }
    }

    /// Runs another model on a slide, leaving the one in use as it is. `None` if cancelled.
    pub async fn second_opinion(
        self,
        slide: &SlideFiles,
        model: &ModelRef,
    ) -> Option<Result<Shown, Problem>> {
        self.unless_cancelled(self.result(slide, Some(model), ALONE)).await
    }

    /// Asks about a result's embeddings. `None` if that was cancelled, or failed with a notice.
    pub async fn probe(self, Shown { files, model, .. }: &Shown, probe: Probe) -> Option<Finding> {
        let request = Request::Probe { model: model.clone(), bag: files.bag.clone(), probe };
        let answer = self.unless_cancelled(async {
            let backstage = self.backstage();
            let _turn = backstage.computing.take().await;
            let job = Announcement::new(self, files, ALONE);
            backstage.workers.on_cpu(&request, &|progress| job.advance(progress)).await
        });
        let answer = blaming(&files.bag, answer.await?).map_err(|problem| self.note(problem));
        let Ok(Response::Probed(finding)) = answer else {
            return None;
        };
        Some(finding)
    }

    /// Waits until the thumbnails that were asked for earlier are drawn.
    pub async fn turn_for_thumbnail(self) -> impl Drop {
        self.backstage().thumbnails.take().await
    }

    /// Has a picture read or a file written. A failure is blamed on `file` in a notice.
    pub async fn order(self, order: &Order, file: &FileRef) -> Option<Response> {
        self.try_order(order, file).await.map_err(|problem| self.note(problem)).ok()
    }

    /// Likewise, without the notice.
    pub async fn try_order(self, order: &Order, file: &FileRef) -> Result<Response, Problem> {
        blaming(file, self.backstage().workers.fulfil(order).await)
    }

    pub(super) fn warm_up_gpu(self, model: Option<ModelRef>) {
        if let Some(model) = model {
            leptos::task::spawn_local(
                async move { self.backstage().workers.warm_up_gpu(&model).await },
            );
        }
    }

    pub(super) async fn unless_cancelled<T>(self, work: impl Future<Output = T>) -> Option<T> {
        let (work, handle) = abortable(work);
        let running = &self.backstage().running;
        running.borrow_mut().push(handle.clone());
        let output = work.await.ok();
        handle.abort();
        running.borrow_mut().retain(|job| !job.is_aborted());
        output
    }

    /// A slide's result, computed unless it is a recent one. `place` is that in its batch.
    pub(super) async fn result(
        self,
        slide: &SlideFiles,
        model: Option<&ModelRef>,
        place: (usize, usize),
    ) -> Result<Shown, Problem> {
        let backstage = self.backstage();
        let recall = || backstage.recent.borrow().get(slide, model);
        if let Some(shown) = recall() {
            return Ok(shown);
        }
        let _turn = backstage.computing.take().await;
        if let Some(shown) = recall() {
            return Ok(shown);
        }

        let job = Announcement::new(self, slide, place);
        let (started, progress) = (now(), |progress| job.advance(progress));
        let answer = if let Some(model) = model {
            backstage.workers.predict(model, slide, &progress).await
        } else {
            let preview =
                backstage.workers.on_cpu(&Request::Preview(slide.clone()), &progress).await;
            preview.map(|response| (response, None))
        };

        match answer {
            Ok((Response::Predicted(prediction), why_cpu)) => {
                let shown = Shown {
                    files: slide.clone(),
                    model: model.cloned(),
                    prediction: Arc::from(prediction),
                    took: now().saturating_sub(started),
                    why_cpu,
                };
                backstage.recent.borrow_mut().keep(shown.clone());
                Ok(shown)
            }
            Ok((Response::Refused(problem), _)) => Err(problem),
            other => Err(crashed(&slide.bag, &other.err().unwrap_or_default())),
        }
    }

    /// Shows a problem, unless it is shown already.
    pub fn note(self, problem: Problem) {
        self.notices
            .maybe_update(|all| (!all.contains(&problem)).then(|| all.push(problem)).is_some());
    }
}
