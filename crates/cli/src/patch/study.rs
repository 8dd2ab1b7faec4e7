//! The training of classifiers on one dataset: all that `train` and `compare` have in common.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use milscope_core::cohort::{Part, classes_among};
use milscope_core::patches::{Patch, Recipe, Score, Subject};
use milscope_core::words;
use milscope_engine::train::patches::{Brief, Course, Mill, Records};
use milscope_engine::{Engine, Files};
use milscope_formats::{Bytes, Contents};
use milscope_models::classifier::Card;
use pollster::block_on;
use serde_json::json;

use super::dataset::{Dataset, Source};
use super::model::ROUND;
use super::options::{ModelName, ModelOptions, RecipeOptions};
use crate::device::{Choice, Device};
use crate::disk::{Disk, OpenFile};
use crate::terminal::{self, printable};
use crate::train::record::MODEL;
use crate::train::{Folder, Log};

/// Most likely a column of names, or a folder for each slide.
const MOST_CLASSES: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// Where to write `MODEL_NAME/model.safetensors`
    #[arg(long, value_name = "DIR", default_value = "./weights")]
    pub weights_dir: PathBuf,

    /// The same seed gives the same splits and, on one device, the same model
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// Start afresh, and replace a model that exists
    #[arg(long)]
    pub force: bool,

    /// Where to compute; auto takes a hardware GPU that works
    #[arg(
        long,
        value_enum,
        default_value = "auto",
        hide_possible_values = true,
        value_name = "auto|cpu|gpu"
    )]
    device: Choice,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    model: ModelOptions,

    #[command(flatten)]
    pub recipe: RecipeOptions,
}

/// One model to train.
pub struct Run {
    pub folder: PathBuf,
    pub recipe: Recipe,
}

pub struct Study<'a> {
    options: &'a Options,
    dataset: Dataset,
    classes: Vec<String>,
    /// Of each patch.
    truths: Vec<usize>,
    parts: Vec<Part>,
}

impl<'a> Study<'a> {
    /// Reads the dataset, for models of these `names`.
    pub fn open(options: &'a Options, names: &[ModelName]) -> anyhow::Result<(Self, Device)> {
        options.model.check(names)?;
        options.recipe.check(names)?;
        let dataset = options.source.open(None)?;
        let labels =
            || classes_among(dataset.patches.iter().filter_map(|patch| patch.label.as_deref()));
        let classes = options.source.classes.clone().unwrap_or_else(labels);
        ensure!(
            (2..=MOST_CLASSES).contains(&classes.len()),
            "The classes would be {}, but there must be from 2 to {MOST_CLASSES}; give each a folder of its own.",
            words::first_few(&classes)
        );
        let truths = dataset.truths(&classes)?;
        let parts = dataset.parts(&truths, options.seed)?;
        let study = Self { options, dataset, classes, truths, parts };
        let taught = study.of(Part::Train).1;
        if let Some(class) = (0..study.classes.len()).find(|class| !taught.contains(class)) {
            anyhow::bail!("No training patch is of the class {}; add some.", study.classes[class]);
        }
        study.announce();
        Ok((study, Device::for_work(options.device, true)?))
    }

    pub fn has_validation(&self) -> bool {
        self.parts.contains(&Part::Validation)
    }

    /// Trains those of some `runs` of one model that are not finished, tells `say` of each, and gives
    /// how all did on the validation split.
    pub fn train(
        &mut self,
        name: ModelName,
        runs: &[Run],
        device: &mut Device,
        say: fn(&str),
    ) -> anyhow::Result<Vec<Option<Score>>> {
        let Options { model, force, .. } = self.options;
        let input = model.input(name, self.dataset.side);
        let subject =
            Subject { classes: self.classes.clone(), input, tissue: model.tissue.clone() };
        let card =
            Card { architecture: model.architecture(name), base: None, subject, training: None };
        let (encoder, mut finished) = (model.encoder(name, &mut self.dataset.disk)?, Vec::new());
        device.attempt(|engine| {
            let mill =
                block_on(Mill::new(&self.dataset.disk, card.clone(), encoder.as_ref(), engine))?;
            if let Some(((Some(wanted), _), own)) = name.base().zip(mill.base()) {
                ensure!(
                    own == wanted,
                    "These weights are {own}, not {wanted}; use --model-name frozen."
                );
            }
            let is_done = |run: &Run| !force && Folder::is_done(&run.folder);
            // All are checked before any time goes into training.
            runs.iter()
                .filter(|run| is_done(run))
                .try_for_each(|run| self.confirm_done(run, &mill).map(drop))?;
            let mut records = None;
            for run in &runs[finished.len()..] {
                finished.push(if is_done(run) {
                    terminal::note(format_args!("{} is finished already.", run.folder.display()));
                    self.confirm_done(run, &mill)?
                } else {
                    let records = match &mut records {
                        Some(records) => records,
                        none => none.insert([
                            self.records(&mill, Part::Train)?,
                            self.records(&mill, Part::Validation)?,
                        ]),
                    };
                    self.run(run, &mill, records.each_ref(), engine, say)?
                });
            }
            Ok(())
        })?;
        Ok(finished)
    }

    fn run(
        &self,
        run: &Run,
        mill: &Mill,
        records: [&Records; 2],
        engine: &Engine,
        say: fn(&str),
    ) -> anyhow::Result<Option<Score>> {
        let (folder, epochs) = (Folder::open(&run.folder, self.options.force)?, run.recipe.epochs);
        let course = block_on(Course::new(self.brief(run), mill, records, engine))?;
        let mut course = folder.resume(course, Course::resume, Course::history)?;
        let log = Log::new(engine, course.history(), epochs, course.steps());
        while course.history().0.len() < epochs {
            block_on(course.learn(|loss| log.step(loss)))?;
            block_on(course.validate())?;
            folder.save(&block_on(course.save())?)?;
            log.epoch(course.history());
        }
        drop(log);
        let ((model, score), history) = (block_on(course.finish())?, course.history());
        let record =
            json!({ "seed": self.options.seed, "best_epoch": history.best(), "epochs": history });
        say(&folder.finish(&model, &record, history)?);
        Ok(score)
    }

    /// The records of one part, in a file without a name that goes when they do.
    fn records(&self, mill: &Mill, part: Part) -> anyhow::Result<Records> {
        let folder = &self.options.weights_dir;
        let (Dataset { disk, reader, .. }, (patches, classes)) = (&self.dataset, self.of(part));
        let cannot = || format!("cannot write a temporary file of patches in {}", folder.display());
        let mut file = std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .with_context(cannot)?;
        let bar = terminal::progress_bar(
            &format!("Preparing the {} split", part.title()),
            patches.len(),
            "patches",
        );
        for round in patches.chunks(ROUND) {
            file.write_all(&block_on(mill.records((disk, reader), round))?).with_context(cannot)?;
            bar.inc(round.len() as u64);
        }
        Ok(Records { bytes: Bytes::new(OpenFile::new(file)?), classes })
    }

    /// How a finished run did, if it is the one that would be made.
    fn confirm_done(&self, run: &Run, mill: &Mill) -> anyhow::Result<Option<Score>> {
        let (path, mut disk) = (run.folder.join(MODEL), Disk::default());
        let file = disk.add(&path);
        let own =
            Card::read(&disk.read(&file, Contents::open)?).map_err(|cause| file.problem(cause))?;
        ensure!(
            self.brief(run).has_made(&own, mill),
            "{} is from other data or options; choose another --weights-dir, or replace it with --force.",
            path.display()
        );
        Ok(own.training.and_then(|trained| trained.validation))
    }

    fn brief(&self, run: &Run) -> Brief {
        let (dataset, drew_test_split) = (self.dataset.fingerprint(), !self.dataset.has_splits());
        Brief { recipe: run.recipe.clone(), seed: self.options.seed, dataset, drew_test_split }
    }

    /// The patches of one part, and their classes.
    fn of(&self, part: Part) -> (Vec<Patch>, Vec<usize>) {
        let all = self.dataset.patches.iter().zip(&self.truths).zip(&self.parts);
        all.filter(|&(_, &own)| own == part)
            .map(|((patch, &class), _)| (patch.clone(), class))
            .collect()
    }

    fn announce(&self) {
        let positive = if self.classes.len() == 2 { " (positive)" } else { "" };
        eprintln!("Classes: {}{positive}", printable(&self.classes.join(", ")));
        eprintln!("Patches of {} px: {}", self.dataset.side, crate::train::tally(&self.parts));
        if !self.dataset.has_splits() {
            terminal::note("The dataset gives no splits, so they are drawn at random.");
            if self.dataset.patches.iter().all(|patch| patch.patient.is_none()) {
                terminal::note(
                    "Patches of one slide on both sides flatter a model; sort them into train, val and test folders by patient.",
                );
            }
        }
        if !self.has_validation() {
            terminal::note(
                "There are too few patches for a validation split, so the last epoch is kept.",
            );
        }
    }
}
