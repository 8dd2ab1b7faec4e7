//! The training of one model into one folder: starting, resuming and saving.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};

use milscope_core::cohort::{Fold, Part};

use milscope_core::recipe::Recipe;
use milscope_core::settings::Choices;
use milscope_core::training::History;
use milscope_core::words;
use milscope_engine::train::{Brief, Cohort, Course};
use milscope_engine::{Engine, Files};
use pollster::block_on;

use super::record::{Assignment, MODEL, PROGRESS, RECORD, Record};
use super::{Task, epochs};
use crate::device::Device;
use crate::disk::{Disk, load_model};
use crate::{atomic, terminal};

/// One model to train.
pub(super) struct Job<'a> {
    task: &'a Task,
    /// One for each member of the cohort.
    parts: Vec<Part>,
    brief: Brief,
    fold: Option<Fold>,
    pub folder: PathBuf,
}

impl<'a> Job<'a> {
    pub fn new(
        task: &'a Task,
        parts: Vec<Part>,
        recipe: Recipe,
        seed: u64,
        fold: Option<Fold>,
        folder: PathBuf,
    ) -> anyhow::Result<Self> {
        let Task { cohort, architecture, .. } = task;
        let uses = serde_json::to_string(&assignments(cohort, &parts))?;
        let brief = Brief { cohort: uses, ..cohort.brief(&parts, *architecture, recipe, seed)? };
        Ok(Self { task, parts, brief, fold, folder })
    }

    /// Trains the model, going on from the last finished epoch unless told to start `afresh`.
    pub fn run(&self, device: &mut Device, afresh: bool) -> anyhow::Result<()> {
        let (started, progress) = (Instant::now(), self.folder.join(PROGRESS));
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        // Progress beside a model is that of a run that was told to replace it.
        let replace = afresh || (progress.exists() && self.folder.join(MODEL).exists());
        if afresh && progress.exists() {
            fs::remove_file(&progress)?;
        }
        self.announce();

        let Task { disk, cohort: cohort @ Cohort { roster, encoder, .. }, .. } = self.task;
        let [training, validation] =
            [Part::Train, Part::Validation].map(|part| cohort.bags(&self.parts, part));
        let slides = epochs::Slides { disk, training, validation };
        let course = device.attempt(|engine| {
            let mut course = self.start(engine)?;
            epochs::run(&mut course, engine, &slides, |state| {
                atomic::write(&progress, state, true)
            })?;
            Ok(course)
        })?;

        let model = self.folder.join(MODEL);
        atomic::write(
            &model,
            &course.model_file(roster.classes.clone(), encoder.clone())?,
            replace,
        )?;
        atomic::write(
            &self.folder.join(RECORD),
            &serde_json::to_vec_pretty(&self.record(course.history()))?,
            true,
        )?;
        fs::remove_file(progress)?;
        println!(
            "Kept epoch {} after {}, in {}",
            course.history().best(),
            words::duration(started.elapsed()),
            model.display()
        );
        Ok(())
    }

    /// Makes sure that a fold that is finished belongs to this cross-validation.
    pub fn confirm_done(&self) -> anyhow::Result<()> {
        let path = self.folder.join(MODEL);
        let (model, Brief { recipe, profile, architecture, .. }) =
            (load_model(&path, Choices::new())?, &self.brief);
        let is_same = model.provenance().is_some_and(|trained| trained.recipe == *recipe)
            && (model.profile(), model.info().parameters)
                == (Some(profile), architecture.parameters())
            && Record::beside(&path)?
                .is_some_and(|record| record.slides == assignments(&self.task.cohort, &self.parts));
        ensure!(
            is_same,
            "{} is from other data or options; choose another --weights-dir, or replace it with --force.",
            path.display()
        );
        terminal::note(format_args!("{} is finished already.", path.display()));
        Ok(())
    }

    fn start(&self, engine: &Engine) -> anyhow::Result<Course> {
        let (course, path) =
            (block_on(Course::new(self.brief.clone(), engine))?, self.folder.join(PROGRESS));
        if !path.exists() {
            return Ok(course);
        }
        let mut disk = Disk::default();
        let saved = disk.add(&path);
        let course = disk.contents(&saved).ok().and_then(|saved| course.resume(&saved)).with_context(|| {
            format!(
                "{} holds an unfinished run with other data or options; repeat its command to finish it, or start afresh with --force.",
                self.folder.display()
            )
        })?;
        terminal::note(format_args!("Resuming after epoch {}.", course.history().0.len()));
        Ok(course)
    }

    fn announce(&self) {
        let counts = [Part::Train, Part::Validation, Part::HeldOut, Part::Test]
            .into_iter()
            .filter_map(|part| {
                let count = self.parts.iter().filter(|&&other| other == part).count();
                (count > 0).then(|| format!("{} {}", words::grouped(count as u64), part.title()))
            });
        let fold = self.fold.map(|fold| format!(" of fold {}", fold.index)).unwrap_or_default();
        eprintln!("Slides{fold}: {}", Vec::from_iter(counts).join(", "));
        if self.brief.recipe.validation > 0.0 && !self.parts.contains(&Part::Validation) {
            terminal::note(
                "There are too few slides for a validation split, so the last epoch is kept.",
            );
        }
    }

    fn record(&self, history: &History) -> Record {
        Record {
            folds: self.fold.map(|fold| fold.count),
            seed: self.brief.seed,
            slides: assignments(&self.task.cohort, &self.parts),
            best_epoch: history.best(),
            epochs: history.clone(),
        }
    }
}

fn assignments(Cohort { slides, roster, .. }: &Cohort, parts: &[Part]) -> Vec<Assignment> {
    let members = roster.slides.iter().zip(&roster.members).zip(parts);
    members
        .map(|((&slide, member), &part)| Assignment {
            name: slides[slide].name.clone(),
            patient: member.patient.clone(),
            label: roster.classes[member.class].clone(),
            part,
        })
        .collect()
}
