//! Keeps the worker in step with the [`Coach`]: whenever the two differ, one command at a time.

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{AbortHandle, abortable, join};
use leptos::prelude::*;
use milscope_core::training::History;
use milscope_core::training::live::{Advance, Command, News, Plan, Source};

use super::coach::{Coach, Pace, Scene};
use super::run::Run;
use crate::clock::{now, sleep};
use crate::intake::{Intake, NamedFile, made};
use crate::reactive::follow;
use crate::workers::{Setback, Trainer};
use crate::workspace::{Screen, Shown, Workspace};

/// A slider that is being dragged rests for longer than this before slides are drawn for it.
const REST: Duration = Duration::from_millis(200);

/// A synthetic epoch takes at least this long, or it could not be watched.
const BEAT: Duration = Duration::from_millis(110);

struct Driver {
    coach: Coach,
    page: Workspace,
    in_lesson: Memo<bool>,
    trainer: Trainer,
    /// The slides that are being prepared, and how to stop that.
    preparing: RefCell<Option<(Source, AbortHandle)>>,
    /// Whether the scene is of the model as it stands, and whether the trace is.
    is_fresh: [Cell<bool>; 2],
}

pub fn start(coach: Coach, page: Workspace, in_lesson: Memo<bool>) {
    let (preparing, is_fresh) = Default::default();
    let driver = Rc::new(Driver {
        coach,
        page,
        in_lesson,
        trainer: Trainer::new(page),
        preparing,
        is_fresh,
    });

    let own = Rc::clone(&driver);
    Effect::watch(
        move || coach.plan.get(),
        move |plan, _, _| own.replan(plan.as_deref().ok()),
        false,
    );
    follow(
        move || {
            let Coach { setup, plan, pace, run, problem, selected, is_leaving, .. } = coach;
            (
                setup.get(),
                plan.track(),
                pace.track(),
                run.track(),
                problem.track(),
                selected.track(),
                is_leaving.track(),
            )
        },
        async move |_| {
            while coach.problem.read_untracked().is_none() {
                let plan = coach.plan.get_untracked();
                match driver.next().await {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(Setback::GpuFailed) => coach.run.set(None),
                    // What went wrong with a plan that has been given up is of no interest.
                    Err(Setback::Refused(_)) if *coach.plan.read_untracked() != plan => {
                        coach.run.set(None);
                    }
                    Err(Setback::Refused(problem)) => coach.problem.set(Some(problem)),
                }
            }
        },
    );
}

impl Driver {
    fn replan(&self, plan: Option<&Plan>) {
        let source = plan.map(|plan| &plan.source);
        self.coach.problem.set(None);
        if !matches!(source, Some(Source::Synthetic(_))) {
            self.coach.pace.set(Pace::Paused);
        }
        if let Some((_, work)) =
            self.preparing.borrow_mut().take_if(|(own, _)| Some(&*own) != source)
        {
            work.abort();
        }
    }

    /// Does the most pressing thing, and says whether there was one.
    async fn next(&self) -> Result<bool, Setback> {
        let coach = self.coach;
        let plan = coach.plan.get_untracked().ok().filter(|_| !untrack(|| coach.is_held_up()));
        let Some(plan) = plan else { return Ok(false) };
        let Some(run) = untrack(|| coach.with_run(|run| Some(run.clone()))) else {
            return self.begin(plan).await.map(|()| true);
        };
        let watched = untrack(|| coach.watched());
        let scene = coach.scene.get_untracked().filter(|_| untrack(|| coach.is_scene_current()));
        let is_traced = |patch: &usize| {
            self.is_fresh[1].get()
                && coach.trace.read_untracked().as_ref().is_some_and(|(own, _)| own == patch)
        };
        let untraced = coach
            .selected
            .get_untracked()
            .filter(|patch| self.in_lesson.get_untracked() && !is_traced(patch));

        match (watched, untraced) {
            (Some(slide), _) if scene.is_none() || !self.is_fresh[0].get() => {
                self.look(&plan, slide, scene).await?;
            }
            (Some(slide), Some(patch)) => {
                if let News::Traced(trace) = self.call(&Command::Trace { slide, patch }).await? {
                    coach.trace.set(Some((patch, trace)));
                    self.is_fresh[1].set(true);
                }
            }
            _ if coach.is_leaving.get_untracked() => self.hand_over(&run).await?,
            _ if coach.pace.get_untracked() != Pace::Paused && run.trial.is_none() => {
                self.advance(run).await?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    async fn begin(&self, plan: Arc<Plan>) -> Result<(), Setback> {
        let Coach { run, kept, progress, scene, .. } = self.coach;
        let is_other =
            scene.read_untracked().as_ref().is_some_and(|scene| scene.source != plan.source);
        run.set(None);
        progress.set(None);
        // Each change is a frame, which takes time from the worker.
        let told = Cell::new(Duration::ZERO);
        let tell = |so_far| {
            if now() >= told.get() + REST {
                told.set(now());
                progress.set(Some(so_far));
            }
        };
        let (work, handle) = abortable(async {
            sleep(if is_other { REST } else { Duration::ZERO }).await;
            self.trainer.call(&Command::Start(Plan::clone(&plan)), &tell).await
        });
        self.preparing.replace(Some((plan.source.clone(), handle)));
        let answer = work.await;
        self.preparing.take();
        progress.set(None);

        if let Some(News::Started(outline)) = answer.ok().transpose()? {
            let kept = kept.read_untracked();
            let same = kept.iter().find(|run| run.plan == plan).map(|run| run.number);
            let number = same.unwrap_or(kept.iter().map(|run| run.number).max().unwrap_or(0) + 1);
            let (outline, history) = (Arc::new(outline), History::default());
            run.set(Some(Run {
                number,
                plan,
                outline,
                history,
                model: None,
                trial: None,
                is_unsaved: false,
            }));
            self.age();
        }
        Ok(())
    }

    async fn advance(&self, mut run: Run) -> Result<(), Setback> {
        let Coach { kept, pace, progress, .. } = self.coach;
        let is_quick = matches!(run.plan.source, Source::Synthetic(_));
        let beat = async {
            if is_quick {
                sleep(BEAT).await;
            }
        };
        let (history, model, trial) = match join(self.call(&Command::Advance), beat).await.0? {
            News::Advanced(Advance::Epoch { history, model, trial }) => (history, model, trial),
            News::Advanced(Advance::Within(so_far)) => {
                progress.set(Some(so_far));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let is_better = model.is_some();
        run = Run {
            history,
            model: model.map(|file| file.into_vec().into()).or(run.model),
            trial,
            ..run
        };
        run.is_unsaved = is_better && !self.in_lesson.get_untracked();
        progress.set(None);
        pace.maybe_update(|pace| {
            *pace == Pace::Stepping && std::mem::replace(pace, Pace::Paused) != *pace
        });
        self.age();

        kept.update(|kept| match kept.iter_mut().find(|old| old.plan == run.plan) {
            Some(old) if old.epochs() >= run.epochs() => {}
            Some(old) => *old = Run { is_unsaved: old.is_unsaved || run.is_unsaved, ..run.clone() },
            None => kept.push(run.clone()),
        });
        // Unless it has been reset meanwhile.
        self.coach.run.write().iter_mut().for_each(|own| *own = run.clone());
        Ok(())
    }

    /// Brings a `scene` up to date, or else sets a new one.
    async fn look(&self, plan: &Plan, slide: usize, scene: Option<Scene>) -> Result<(), Setback> {
        let News::Looked(files, prediction) = self.call(&Command::Look(slide)).await? else {
            return Ok(());
        };
        let shown = Shown {
            files,
            model: None,
            prediction: prediction.into(),
            took: Duration::ZERO,
            why_cpu: None,
        };
        // Another seed may hold out other slides.
        if let Some(scene) = scene.filter(|scene| scene.shown.read_untracked().files == shown.files)
        {
            scene.shown.set(shown);
        } else if let News::Drawn(drawing) = self.call(&Command::Draw(slide)).await? {
            let Coach { scene, selected, trace, tools, .. } = self.coach;
            selected.set(None);
            trace.set(None);
            tools.drawn.write_value().clear();
            let (source, drawing) = (plan.source.clone(), drawing.map(Arc::new));
            scene.set(Some(Scene { source, slide, drawing, shown: ArcRwSignal::new(shown) }));
        }
        self.is_fresh[0].set(true);
        Ok(())
    }

    /// Opens the model in the workbench, as if it had been dropped with its held-out slides.
    async fn hand_over(&self, run: &Run) -> Result<(), Setback> {
        self.coach.is_leaving.set(false);
        if let (News::HandedOver(files), Some(model)) =
            (self.call(&Command::HandOver).await?, &run.model)
        {
            // The user's own slides need only their splits, unless tables have given them those.
            let has_splits = self
                .page
                .catalog
                .read_untracked()
                .slides()
                .any(|slide| slide.facts.split.is_some());
            let is_needed = !(has_splits && matches!(run.plan.source, Source::Slides(_)));
            let files = files.iter().filter(|_| is_needed).map(|(path, bytes)| made(path, bytes));
            let intake = Intake::from_iter(files.chain([made(&run.file_name(), model)]).flatten());
            for NamedFile { file, .. } in &intake.files {
                self.coach.handed_over.read_value().add(file);
            }
            self.page.go_to(Screen::Slide);
            self.page.open_in_background(ready(Intake { screen: Some(Screen::Slide), ..intake }));
        }
        Ok(())
    }

    async fn call(&self, command: &Command) -> Result<News, Setback> {
        self.trainer.call(command, &drop).await
    }

    /// Notes that the model has changed.
    fn age(&self) {
        self.is_fresh.iter().for_each(|is_fresh| is_fresh.set(false));
    }
}
