//! The state of training, as signals, and the actions that change it.

use std::sync::Arc;

use leptos::ev;
use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::look::Look;
use milscope_core::messages::Progress;
use milscope_core::prediction::Prediction;
use milscope_core::shading::Measure;
use milscope_core::training::live::{Drawing, Plan, Source, Trace, Trial};

use super::driver;
use super::plan::{Obstacle, follow_slides, plan};
use super::run::Run;
use crate::download::download;
use crate::inspection::{Tools, View};
use crate::lesson;
use crate::workspace::{Data, Screen, Setup, Shown, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Paused,
    /// To the end of this epoch.
    Stepping,
    /// To the end of this run, and through any synthetic one that takes its place.
    Playing,
}

/// A held-out slide on screen. Its result changes as the model learns.
#[derive(Clone)]
pub struct Scene {
    pub source: Source,
    pub slide: usize,
    pub drawing: Option<Arc<Drawing>>,
    pub shown: ArcRwSignal<Shown>,
}

#[derive(Clone, Copy)]
pub struct Coach {
    /// The page's, but with a look and notes of its own.
    pub workspace: Workspace,
    /// The page's, as a step of the lesson may have changed it.
    pub setup: Memo<Setup>,
    /// What that asks for, or what is missing.
    pub plan: Memo<Result<Arc<Plan>, Obstacle>>,
    pub pace: RwSignal<Pace>,
    /// The run that the worker has.
    pub run: RwSignal<Option<Run>>,
    /// For each plan that has been tried, the run that got farthest.
    pub kept: RwSignal<Vec<Run>>,
    /// Through the slides that are being prepared, or through an epoch.
    pub progress: RwSignal<Option<Progress>>,
    /// Why nothing more will happen until the plan changes or is reset.
    pub problem: RwSignal<Option<String>>,
    pub scene: RwSignal<Option<Scene>>,
    /// How that is being looked at, while it is.
    pub view: RwSignal<Option<View>>,
    pub tools: Tools,
    pub selected: RwSignal<Option<usize>>,
    /// The last patch that was selected on a synthetic slide, and its numbers.
    pub trace: RwSignal<Option<(usize, Trace)>>,
    /// Whether the model is to be opened in the workbench, with its held-out slides.
    pub is_leaving: RwSignal<bool>,
    /// The `File`s that have been opened there with a model, which are not the user's.
    pub handed_over: StoredValue<js_sys::Set, LocalStorage>,
}

impl Coach {
    /// The map that shows attention sharpening.
    pub fn usual_look() -> Look {
        Look::default().showing(Measure::Share)
    }

    pub fn new(page: Workspace) -> Self {
        let in_lesson = Memo::new(move |was: Option<&bool>| match page.place.read().view {
            Screen::Learn => true,
            Screen::Train => false,
            _ => was == Some(&true),
        });
        let setup = Memo::new(move |_| {
            if in_lesson.get() { lesson::adapt(page.setup.get()) } else { page.setup.get() }
        });
        let (run, kept, progress, problem, scene, view, selected, trace, is_leaving) =
            Default::default();
        let handed_over = StoredValue::new_local(js_sys::Set::default());
        let own = follow_slides(page, run, handed_over);
        let coach = Self {
            handed_over,
            workspace: page.annex(Self::usual_look()),
            plan: Memo::new(move |_| plan(setup.get(), || own.get().1).map(Arc::new)),
            pace: RwSignal::new(Pace::Paused),
            tools: Tools::new(),
            setup,
            run,
            kept,
            progress,
            problem,
            scene,
            view,
            selected,
            trace,
            is_leaving,
        };
        driver::start(coach, page, in_lesson);
        coach.take_up_drops(page);
        Effect::watch(
            move || in_lesson.get(),
            move |_, _, _| coach.set(|setup| setup.watch = None),
            false,
        );
        window_event_listener(ev::beforeunload, move |event| {
            if coach.kept.read_untracked().iter().any(|run| run.is_unsaved) {
                event.prevent_default();
            }
        });
        coach
    }

    /// Changes the page's settings.
    pub fn set(self, change: impl FnOnce(&mut Setup)) {
        self.workspace.setup.update(change);
    }

    pub fn choose_data(self, data: Data) {
        self.pace.set(Pace::Paused);
        self.set(|setup| (setup.data, setup.watch, setup.rate) = (data, None, None));
    }

    /// Goes back to before the first step. The run stays in the table.
    pub fn reset(self) {
        self.pace.set(Pace::Paused);
        self.problem.set(None);
        self.run.set(None);
    }

    /// Reads the run, unless it is of another plan than the one now asked for.
    pub fn with_run<T>(self, read: impl FnOnce(&Run) -> Option<T>) -> Option<T> {
        let (run, plan) = (self.run.read(), self.plan.read());
        read(run.as_ref().filter(|run| plan.as_ref() == Ok(&run.plan))?)
    }

    /// How the run did, once it is over.
    pub fn trial(self) -> Option<Trial> {
        self.with_run(|run| run.trial.clone())
    }

    /// The result for the slide on screen.
    pub fn prediction(self) -> Option<Arc<Prediction>> {
        Some(Arc::clone(&self.scene.read().as_ref()?.shown.read().prediction))
    }

    /// The index of the held-out slide that is to be on screen.
    pub fn watched(self) -> Option<usize> {
        let count = self.with_run(|run| Some(run.outline.held_out.len()))?;
        let chosen = self.setup.read().watch.and_then(|number| number.checked_sub(1));
        chosen.filter(|&slide| slide < count).or((count > 0).then_some(0))
    }

    /// Whether that is the one on screen.
    pub fn is_scene_current(self) -> bool {
        let (scene, plan) = (self.scene.read(), self.plan.read());
        let wanted = plan.as_ref().ok().map(|plan| &plan.source).zip(self.watched());
        scene.as_ref().is_some_and(|scene| Some((&scene.source, scene.slide)) == wanted)
    }

    /// Whether an unfinished run on real slides stands in the way of the plan. Only the user ends one.
    pub fn is_held_up(self) -> bool {
        self.run.read().as_ref().is_some_and(Run::is_worth_finishing)
            && self.with_run(|_| Some(())).is_none()
    }

    /// Downloads a run's model.
    pub fn save(self, run: &Run) {
        if run.model.as_ref().is_some_and(|model| download(&run.file_name(), model).is_ok()) {
            let mut kept = self.kept.write();
            let same = kept
                .iter_mut()
                .filter(|own| own.number == run.number && own.history.best() == run.history.best());
            same.for_each(|own| own.is_unsaved = false);
        }
    }

    pub fn discard(self, number: usize) {
        self.kept.write().retain(|run| run.number != number);
        self.run.write().take_if(|run| run.number == number);
    }

    /// Slides that are dropped on the training screen are meant to be trained on.
    fn take_up_drops(self, page: Workspace) {
        let newest = Memo::new(move |_| {
            page.catalog
                .read()
                .slides()
                .last()
                .map(SlideFiles::id)
                .filter(|_| !page.in_example.get())
        });
        let take_up = move |now: &_, before: Option<&_>, _| {
            if Some(now) > before && page.place.read_untracked().view == Screen::Train {
                self.choose_data(Data::Own);
            }
        };
        Effect::watch(move || newest.get(), take_up, false);
    }
}
