//! The models to evaluate, and the slides on which each may be.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use milscope_core::cohort::{Part, Roster, check_patients};
use milscope_core::settings::Choices;
use milscope_core::words;
use milscope_models::Blueprint;

use crate::disk::load_model;
use crate::terminal;
use crate::train::ModelName;
use crate::train::record::{MODEL, Record, fold_folder};

/// The value of `--split`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Split {
    /// The test split; without one, what training set aside, or else every labelled slide
    Test,
    /// In a cross-validation, each slide by the fold that held it out
    HeldOut,
    /// The slides on which the epoch was chosen
    Val,
    /// The slides that the model was fitted to
    Train,
    /// Every labelled slide, whether the model has seen it or not
    All,
}

/// A model, and the record of its training if there is one.
pub struct Model {
    pub path: PathBuf,
    pub blueprint: Blueprint,
    record: Option<Record>,
}

/// The model files of a training run: its one model, or all its folds, or the `fold` asked for.
pub fn of_run(
    weights: &Path,
    name: Option<ModelName>,
    fold: Option<usize>,
) -> anyhow::Result<Vec<PathBuf>> {
    let names = name.as_ref().map_or(ModelName::value_variants(), std::slice::from_ref);
    let mut folders = names.iter().map(|name| weights.join(name.folder()));
    let folder = folders
        .find(|folder| folder.is_dir())
        .or_else(|| name.is_none().then(|| weights.to_owned()));
    let missing = || {
        format!("{} holds no such model; train one, or give one with --model.", weights.display())
    };
    let folder = folder.with_context(missing)?;
    if fold.is_none() && folder.join(MODEL).exists() {
        if fold_folder(&folder, 0).exists() {
            terminal::note(format_args!(
                "{} also holds folds, which are not used; --fold chooses one.",
                folder.display()
            ));
        }
        return Ok(vec![folder.join(MODEL)]);
    }

    let records = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| Record::beside(&entry.path().join(MODEL)));
    let runs: BTreeSet<_> = records
        .filter_map(|record| record.ok()?.and_then(|record| Some((record.folds?, record.seed))))
        .collect();
    let &(count, _) = runs.first().with_context(missing)?;
    ensure!(
        runs.len() == 1 || fold.is_some(),
        "The folds in {} are from runs with different --folds or --seed; remove those of the older run.",
        folder.display()
    );
    let paths: Vec<_> = fold
        .map_or(0..count, |fold| fold..fold + 1)
        .map(|fold| fold_folder(&folder, fold).join(MODEL))
        .collect();
    if let Some(path) = paths.iter().find(|path| !path.exists()) {
        bail!(
            "{} is not there; finish training it, or choose one fold with --fold.",
            path.display()
        );
    }
    Ok(paths)
}

impl Model {
    pub fn load(path: PathBuf, choices: Choices) -> anyhow::Result<Self> {
        let blueprint = load_model(&path, choices)?;
        ensure!(
            !blueprint.info().classes.is_empty(),
            "{} does not classify, so it cannot be scored against labels.",
            path.display()
        );
        Ok(Self { record: Record::beside(&path)?, path, blueprint })
    }

    /// What to call the members that `split` stands for, and their indices. `names` are theirs.
    pub fn slides(
        &self,
        split: Split,
        roster: &Roster,
        names: &[String],
    ) -> anyhow::Result<(&'static str, Vec<usize>)> {
        let assignments = self.record.iter().flat_map(|record| &record.slides);
        let recorded: HashMap<_, _> =
            assignments.clone().map(|slide| (&slide.name, slide.part)).collect();
        // A record is of this dataset only if most of its slides are here. Names can coincide.
        let is_of_these =
            2 * names.iter().filter(|name| recorded.contains_key(name)).count() > recorded.len();

        let every = 0..names.len();
        let found = |part: Part, members: Vec<usize>| {
            (!members.is_empty()).then(|| (part.title(), members))
        };
        let given = |part| {
            found(
                part,
                every.clone().filter(|&member| roster.members[member].part == Some(part)).collect(),
            )
        };
        let used = |part| {
            found(
                part,
                every
                    .clone()
                    .filter(|&member| is_of_these && recorded.get(&names[member]) == Some(&part))
                    .collect(),
            )
        };
        let all = || ("labelled", every.clone().collect());
        let is_undivided = !is_of_these && roster.members[0].part.is_none();
        let slides = match split {
            Split::Test => given(Part::Test)
                .or_else(|| used(Part::Test))
                .or_else(|| used(Part::HeldOut))
                .or_else(|| is_undivided.then(all)),
            Split::HeldOut => used(Part::HeldOut),
            Split::Val => used(Part::Validation).or_else(|| given(Part::Validation)),
            Split::Train => used(Part::Train).or_else(|| given(Part::Train)),
            Split::All => Some(all()),
        };
        let (title, members) =
            slides.context("No labelled slide is in that split; choose another with --split.")?;

        if matches!(split, Split::Test | Split::HeldOut) {
            check_patients(&roster.members)?;
            if is_undivided && self.record.is_none() {
                terminal::note(
                    "There are no splits and no run.json beside the model, so it may have been trained on these slides.",
                );
            }
            let seen: BTreeSet<_> = assignments
                .filter(|slide| slide.part.shapes_the_model())
                .map(|slide| &slide.patient)
                .collect();
            let leaked: BTreeSet<_> = members
                .iter()
                .map(|&member| &roster.members[member].patient)
                .filter(|patient| seen.contains(patient))
                .collect();
            ensure!(
                leaked.is_empty(),
                "{} was trained on patients who are among these slides ({}), which would flatter it; leave them out, or accept that with --split all.",
                self.path.display(),
                words::first_few(leaked),
            );
        }
        Ok((title, members))
    }
}
