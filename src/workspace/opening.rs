//! From dropped files to slides and a model that are ready to run.

use leptos::prelude::*;
use milscope_core::catalog::{Added, Catalog, Recognised, SlideFiles};
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;
use milscope_core::naming;
use milscope_core::prediction::Prediction;
use milscope_core::settings::{Choices, Key};

use super::example::adds_to_example;
use super::images::Arrivals;
use super::running::Batch;
use super::{Model, Screen, Workspace, crashed};
use crate::intake::{Intake, NamedFile};

/// From this many new results at once, the table is of more use than the first one's map.
const COHORT_FROM: usize = 6;

/// What became of the files of one drop, apart from their results.
#[derive(Default)]
pub struct Outcome {
    /// Faults in files. The page shows these as notices.
    pub problems: Vec<Problem>,
    /// Slides that were cancelled or have no model yet. The page shows those in its list.
    pub postponed: Vec<Problem>,
    /// The paths of all files that wait for their bag.
    pub unpaired: Vec<String>,
    /// The report of a patch classifier, if one ran.
    pub classified: Option<wasm_bindgen::JsValue>,
    /// That of a picture of IHC, if one was scored.
    pub scored: Option<wasm_bindgen::JsValue>,
}

impl Outcome {
    pub(super) fn postpone(&mut self, slides: impl Iterator<Item = SlideFiles>, reason: &str) {
        self.postponed.extend(slides.map(|slide| slide.bag.problem(reason)));
    }
}

impl Batch {
    /// Where its results are best seen, unless the user is best left where they are.
    fn screen(&self, had_results: bool) -> Option<Screen> {
        let is_new = |slide: &&SlideFiles| !had_results || self.before.slide(slide.id()).is_none();
        match self.slides.iter().filter(is_new).count() {
            0 => None,
            count if count >= COHORT_FROM && self.model.is_some() => Some(Screen::Cohort),
            _ => Some(Screen::Slide),
        }
    }
}

impl Workspace {
    /// Opens files with nobody waiting for the outcome.
    pub fn open_in_background(self, intake: impl Future<Output = Intake> + 'static) {
        leptos::task::spawn_local(async move {
            let mut intake = self.while_listing(intake).await;
            // Browsers list a folder in no particular order.
            intake.files.sort_by(|a, b| a.path.cmp(&b.path));
            if !(intake.files.is_empty() && intake.problems.is_empty()) {
                self.open(intake, |_| ()).await;
            }
        });
    }

    /// Opens files and runs the slides among them, or all slides if they bring only a model. A bag that
    /// can be made of them is opened in turn. `each` is given every result.
    pub async fn open(self, intake: Intake, mut each: impl FnMut(&Prediction)) -> Outcome {
        let (mut outcome, mut next) = (Outcome::default(), Some(intake));
        while let Some(intake) = next.take() {
            let arrivals = self.open_once(intake, &mut outcome, &mut each).await;
            if arrivals.has_ihc
                && let Ok(part) = self.ihc().await
            {
                // Its own panel shows what went wrong.
                outcome.scored = part
                    .result()
                    .await
                    .map_err(|problem| outcome.problems.push(problem))
                    .ok()
                    .flatten();
            }
            match self.receive(arrivals, &mut outcome.classified).await {
                Ok(made) => next = made,
                Err(problem) => self.note(outcome.problems.push_mut(problem).clone()),
            }
        }
        outcome
    }

    async fn open_once(
        self,
        intake: Intake,
        outcome: &mut Outcome,
        each: impl FnMut(&Prediction),
    ) -> Arrivals {
        let backstage = self.backstage();
        let (turn, screen) = (backstage.opening.take().await, intake.screen);
        let had_results =
            !self.in_example.get_untracked() && !self.statuses.read_untracked().is_empty();
        let (batch, arrivals) =
            self.while_listing(self.take_in(intake, &mut outcome.problems)).await;
        self.notices.set(outcome.problems.clone());
        let is_training = self.place.read_untracked().view == Screen::Train;
        if let Some(screen) = screen
            .filter(|_| !arrivals.has_ihc)
            .or_else(|| batch.screen(had_results).filter(|_| !is_training))
        {
            self.go_to(screen);
        }
        if let Some(slide) = arrivals.slides.first() {
            self.select_image(slide.clone());
        }
        let catalog = self.catalog.read_untracked();
        outcome.unpaired = catalog.unpaired().map(|entry| entry.file.path.clone()).collect();
        drop((catalog, turn));

        self.run(batch, outcome, each).await;
        arrivals
    }

    async fn while_listing<T>(self, work: impl Future<Output = T>) -> T {
        *self.listing.write() += 1;
        let output = work.await;
        *self.listing.write() -= 1;
        output
    }

    /// Lists the files, and decides what to run.
    async fn take_in(self, mut intake: Intake, problems: &mut Vec<Problem>) -> (Batch, Arrivals) {
        problems.extend(intake.problems);
        let is_anew = |old: &FileRef| {
            intake.files.iter().any(|new| new.path.rsplit('/').next() == Some(old.name()))
        };
        self.unread.write().retain(|old| !is_anew(old));
        let mut recognised = self.recognise(intake.files).await;
        recognised.works.drain(..).for_each(|(_, work)| self.reopen(work));
        let has_ihc =
            self.take_ihc(&mut recognised, intake.choices.remove(&Key::Magnification)).await;
        let taken = self.take_patches(&mut recognised).await;
        let all_readable = recognised.problems.is_empty();
        let (brought, data): (Vec<_>, Vec<_>) =
            recognised.entries.iter().partition(|entry| entry.role == Role::Model);
        let has_data =
            !(data.iter().all(|entry| adds_to_example(entry)) && recognised.tables.is_empty());
        let files = brought.into_iter().map(|entry| entry.file.clone()).collect();
        let (for_encoder, choices) =
            intake.choices.into_iter().partition(|(key, _)| key.is_of_encoder());
        let (models, refusals) = self.open_models(files, &choices).await;
        let was_refused = !refusals.is_empty();
        if has_data || !models.is_empty() {
            self.leave_example();
        }
        let (before, entries) = (self.catalog.get_untracked(), recognised.entries.clone());
        let Added { mut slides, problems: found, .. } = self.catalog.write().add(recognised);
        problems.extend(found);
        let arrivals = Arrivals {
            taken,
            has_ihc,
            ..Arrivals::among(&entries, &self.catalog.read_untracked(), for_encoder)
        };
        if arrivals.slides.is_empty()
            && slides.iter().any(|slide| before.slide(slide.id()).is_none())
        {
            self.image.set(None);
        }
        let unread = problems.iter().filter(|problem| !may_be_a_model(problem, &slides));
        self.unread.write().extend(unread.map(|problem| FileRef::new(0, &problem.file)));
        problems.extend(refusals);

        // Slides that came with a broken model were not meant for the one already in use.
        let in_doubt = models.is_empty()
            && (was_refused || problems.iter().any(|problem| may_be_a_model(problem, &slides)));
        if let Some(first) = models.into_iter().next() {
            self.use_model(first);
            if slides.is_empty() && all_readable {
                self.cancel();
                slides = self.all_slides();
            }
        } else {
            self.spare_those_that_gained_a_picture(&mut slides, &before);
        }
        // The first goes on screen, and a prediction is of more interest than old scores.
        slides.sort_by_key(|slide| !slide.needs_model());
        (
            Batch { before, ..Batch::new(slides, self.model_in_use().filter(|_| !in_doubt)) },
            arrivals,
        )
    }

    /// Pictures change no result, so of their slides only one is run, to be shown: that on screen
    /// if it is among them.
    fn spare_those_that_gained_a_picture(self, slides: &mut Vec<SlideFiles>, before: &Catalog) {
        let statuses = self.statuses.read_untracked();
        let is_done = |slide: &mut SlideFiles| {
            statuses.contains_key(&slide.id())
                && before
                    .slide(slide.id())
                    .is_some_and(|old| old != slide && old.computes_like(slide))
        };
        let spared = Vec::from_iter(slides.extract_if(.., is_done));
        let on_screen = spared.iter().find(|slide| Some(slide.id()) == self.shown_slide());
        if slides.is_empty() {
            slides.extend(on_screen.or(spared.first()).cloned());
        }
    }

    /// Opens models with some settings. With no files, those are for the model in use.
    async fn open_models(
        self,
        mut files: Vec<FileRef>,
        choices: &Choices,
    ) -> (Vec<Model>, Vec<Problem>) {
        if files.is_empty() && !choices.is_empty() && !self.in_example.get_untracked() {
            files.extend(self.model_in_use().map(|model| model.file));
        }
        let (mut models, mut refusals) = (Vec::new(), Vec::new());
        for file in files {
            match self.open_model(ModelRef { file, choices: choices.clone() }).await {
                Ok(model) => models.push(model),
                Err(problem) => refusals.push(problem),
            }
        }
        (models, refusals)
    }

    /// Holds files, and finds out what is in them.
    pub async fn recognise(self, files: Vec<NamedFile>) -> Recognised {
        let backstage = self.backstage();

        let hold = |NamedFile { path, file, came_with_folder }| FileRef {
            id: backstage.workers.hold(file),
            came_with_folder,
            path,
        };
        let files: Vec<_> = files.into_iter().map(hold).collect();
        if files.iter().any(naming::is_tiff) {
            backstage.workers.expect_slide();
        }
        match backstage.workers.read(&Request::Recognise(files.clone())).await {
            Ok(Response::Recognised(recognised)) => recognised,
            other => {
                let cause = other.err().unwrap_or_default();
                Recognised {
                    problems: files.iter().map(|file| crashed(file, &cause)).collect(),
                    ..Recognised::default()
                }
            }
        }
    }

    /// Every slide, the one on screen first.
    pub(super) fn all_slides(self) -> Vec<SlideFiles> {
        let mut slides: Vec<_> = self.catalog.read_untracked().slides().cloned().collect();
        let shown = self.shown_slide();
        slides.sort_by_key(|slide| Some(slide.id()) != shown);
        slides
    }

    /// Whether one file is the other opened again, so that the list need not show both.
    pub(super) fn is_same_file(self, a: &FileRef, b: &FileRef) -> bool {
        let size = |file| self.file(file).size() as u64;
        a.path == b.path && size(a) == size(b)
    }
}

/// Whether a file that could not be read is named like a model, and not like the bags beside it.
fn may_be_a_model(problem: &Problem, slides: &[SlideFiles]) -> bool {
    let extension = naming::extension(&problem.file);
    naming::MODEL_EXTENSIONS.contains(&&*extension)
        && slides.iter().all(|slide| naming::extension(&slide.bag.path) != extension)
}
