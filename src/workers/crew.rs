//! The CPU workers, which share out a bag's rows and each read their own from the `File`.
//!
//! The first of them has the last word on every slide: it joins the others' parts, and computes
//! whatever they have not. So a helper that fails costs only time.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use futures::future::{join, join_all};
use js_sys::Map;
use leptos::prelude::window;
use milscope_core::catalog::SlideFiles;
use milscope_core::messages::{Progress, Request, Response};
use milscope_core::model::ModelRef;
use milscope_core::part::{Part, shares};

use super::post::Post;
use super::program::Program;

/// More would mostly wait for the browser to read the file, and each holds a copy of the model.
const MOST_WORKERS: usize = 8;

/// How many workers should compute at once: one for each core, as `?workers=` allows.
pub fn cores() -> usize {
    let asked = crate::address::query("workers").pop().and_then(|count| count.parse().ok());
    (window().navigator().hardware_concurrency() as usize).min(asked.unwrap_or(MOST_WORKERS))
}

pub struct Crew {
    pub lead: Post,
    helpers: Vec<Post>,
}

impl Crew {
    pub fn start(program: &Rc<Program>) -> Self {
        let start = |_| {
            let post = Post::new(Rc::clone(program));
            post.warm_up();
            post
        };
        Self { lead: start(0), helpers: (1..cores()).map(start).collect() }
    }

    /// Runs a model on a slide. The error is the cause of a crash.
    pub async fn predict(
        &self,
        (model, slide): (&ModelRef, &SlideFiles),
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Result<Response, String> {
        let done = self.share_out((model, slide), files, progress).await.unwrap_or_default();
        let request = Request::Predict { model: model.clone(), slide: slide.clone(), done };
        self.lead.call_twice(&request, files, progress).await
    }

    /// The parts that were finished before anything went wrong, if the bag is worth dividing.
    async fn share_out(
        &self,
        (model, slide): (&ModelRef, &SlideFiles),
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Option<Vec<(Range<usize>, Part)>> {
        self.helpers.first()?;
        let measure = Request::Measure(slide.bag.clone());
        let Ok(Response::Measured { rows, is_plain }) =
            self.lead.call(&measure, files, &drop).await
        else {
            return None;
        };
        // Each worker that unpacks a file holds up to 64 MB of it, and may repeat the others' work.
        let helpers = if is_plain { &self.helpers } else { &self.helpers[..1] };
        let shares = Some(shares(rows, 1 + helpers.len())).filter(|all| all.len() > 1)?;

        let (waiting, parts) = (RefCell::new(shares.into_iter()), RefCell::new(Vec::new()));
        let next = || waiting.borrow_mut().next();
        let give_up = || drop(waiting.take());
        let finished = Cell::new(0);
        let work = async |post: &Post| {
            while let Some(rows) = next() {
                let reported = Cell::new(0);
                let add = |Progress { done, total }| {
                    finished.update(|sum| sum + done - reported.replace(done));
                    progress(Progress { done: finished.get(), total });
                };
                let request = Request::Share {
                    model: model.clone(),
                    bag: slide.bag.clone(),
                    rows: rows.clone(),
                };
                match post.call(&request, files, &add).await {
                    Ok(Response::Shared(part)) => parts.borrow_mut().push((rows, part)),
                    // The lead will come to the same fault, or to an earlier one.
                    Ok(_) => give_up(),
                    Err(_) => return,
                }
            }
        };
        // A mistake in the small files is found while the helpers start on the features.
        let lead = async {
            let prepare = Request::Prepare(model.clone(), Some(slide.clone()));
            match self.lead.call(&prepare, files, &drop).await {
                Ok(Response::Ready) => work(&self.lead).await,
                _ => give_up(),
            }
        };
        join(lead, join_all(helpers.iter().map(work))).await;

        let mut parts = parts.into_inner();
        parts.sort_unstable_by_key(|(rows, _)| rows.start);
        Some(parts)
    }
}
