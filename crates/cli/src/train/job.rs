//! The training of one model into one folder: starting, resuming and saving.

use std::path::PathBuf;

use anyhow::ensure;

use milscope_core::cohort::{Fold, Part};

use milscope_core::recipe::Recipe;
use milscope_core::settings::Choices;
use milscope_core::training::History;
use milscope_engine::train::{Brief, Cohort, Course};
use pollster::block_on;

use super::record::{Assignment, MODEL, Record};
use super::{Folder, Task, epochs, tally};
use crate::device::Device;
use crate::disk::load_model;
use crate::terminal;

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
        let folder = Folder::open(&self.folder, afresh)?;
        self.announce();

        let Task { disk, cohort: cohort @ Cohort { roster, encoder, .. }, .. } = self.task;
        let [training, validation] =
            [Part::Train, Part::Validation].map(|part| cohort.bags(&self.parts, part));
        let slides = epochs::Slides { disk, training, validation };
        let course = device.attempt(|engine| {
            let course = block_on(Course::new(self.brief.clone(), engine))?;
            let mut course = folder.resume(course, Course::resume, Course::history)?;
            epochs::run(&mut course, engine, &slides, &folder)?;
            Ok(course)
        })?;
        let model = course.model_file(roster.classes.clone(), encoder.clone())?;
        println!("{}", folder.finish(&model, &self.record(course.history()), course.history())?);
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

    fn announce(&self) {
        let fold = self.fold.map_or_default(|fold| format!(" of fold {}", fold.index));
        eprintln!("Slides{fold}: {}", tally(&self.parts));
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
