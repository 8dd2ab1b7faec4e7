//! Training that is watched: a [`Studio`] answers the page's [commands](Command).

mod collection;
mod run;
mod sketches;
mod store;

use std::fmt::Display;

use milscope_core::file::FileRef;
use milscope_core::messages::Progress;
use milscope_core::training::live::{Command, News, Plan};

use self::collection::Collection;
use self::run::Run;
use crate::{Engine, Failure, Files};

/// An engine, with the slides and the run that were last asked for.
pub struct Studio<F> {
    engine: Engine,
    collection: Option<Collection<F>>,
    run: Option<Run>,
}

impl<F: Files + Sync> Studio<F> {
    /// With no run yet.
    pub fn new(engine: Engine) -> Self {
        Self { engine, collection: None, run: None }
    }

    /// Carries out a command, given the files that came with it. `progress` counts slides.
    pub async fn answer(
        &mut self,
        command: Command,
        files: F,
        progress: impl FnMut(Progress),
    ) -> Result<News, Failure> {
        let under_way = self.collection.as_ref().zip(self.run.as_mut());
        let (collection, run) = match (&command, under_way) {
            (Command::Start(plan), _) => return self.start(plan, files, progress).await,
            (_, under_way) => {
                under_way.ok_or_else(|| Failure::device("no run has been started"))?
            }
        };
        Ok(match command {
            Command::Start(_) => unreachable!("it has been answered"),
            Command::Advance => News::Advanced(run.advance(collection).await?),
            Command::Look(slide) => {
                let slide = &run.held_out[slide];
                let prediction = collection.annotate(run.look(collection, slide).await?);
                News::Looked(slide.clone(), Box::new(prediction))
            }
            Command::Draw(slide) => News::Drawn(collection.draw(&run.held_out[slide])),
            Command::Trace { slide, patch } => {
                News::Traced(run.trace(collection, &run.held_out[slide], patch).await?)
            }
            Command::HandOver => News::HandedOver(collection.hand_over(&run.held_out, &run.parts)?),
        })
    }

    async fn start(
        &mut self,
        plan: &Plan,
        files: F,
        progress: impl FnMut(Progress),
    ) -> Result<News, Failure> {
        self.run = None;
        let collection = match self.collection.take() {
            Some(collection) if collection.source == plan.source => collection,
            other => {
                let sketches = other.map_or_default(|other| other.sketches);
                Collection::gather(plan.source.clone(), files, sketches, progress)?
            }
        };
        let (run, outline) =
            Run::new(plan, self.collection.insert(collection), &self.engine).await?;
        self.run = Some(run);
        Ok(News::Started(outline))
    }
}

/// A fault of the slides as a whole, or of the plan.
fn refusal(cause: impl Display) -> Failure {
    FileRef::new(0, "Cannot train.").problem(cause).into()
}
