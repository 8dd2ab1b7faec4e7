//! `milscope train`.

mod epochs;
mod folder;
mod job;
mod log;
mod options;
pub mod record;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use milscope_core::cohort::{Fold, Scheme, partition};
use milscope_core::encoder;
use milscope_engine::train::Cohort;
use milscope_models::Architecture;

pub use self::folder::Folder;
use self::job::Job;
pub use self::log::{Log, tally};
pub use self::options::ModelName;
use self::options::{ModelOptions, RecipeOptions};
use self::record::fold_folder;
use crate::dataset::{Dataset, Source};
use crate::device::{Choice, Device};
use crate::disk::Disk;
use crate::terminal::{self, printable};

/// The command line of `milscope train`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write `MODEL_NAME/model.safetensors`, or `fold-I` folders in its place
    #[arg(long, value_name = "DIR", default_value = "./weights")]
    weights_dir: PathBuf,

    /// Cross-validate with this many folds of the slides that are not in the test split
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..))]
    folds: Option<u16>,

    /// Run only this fold, counting from 0
    #[arg(long, value_name = "I", requires = "folds")]
    fold: Option<u16>,

    /// The same seed gives the same splits and, on one device, the same model
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// Start afresh, and replace a model that exists
    #[arg(long)]
    force: bool,

    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    device: Choice,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    model: ModelOptions,

    #[command(flatten)]
    recipe: RecipeOptions,
}

/// What to train, and on what.
struct Task {
    disk: Disk,
    cohort: Cohort,
    architecture: Architecture,
}

/// Trains each model that is asked for and is not finished yet.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let runs = arguments.runs()?;
    let is_done = |folder: &PathBuf| !arguments.force && Folder::is_done(folder);
    if runs.iter().all(|(folder, _)| is_done(folder)) {
        return Err(Folder::taken(&runs[0].0));
    }

    let task @ Task { disk, cohort, .. } = &Task::read(arguments)?;
    let recipe = arguments.recipe.recipe(cohort.size());
    let passes = recipe.epochs.saturating_mul(runs.len());
    let mut device = Device::start(arguments.device, disk, &cohort.slides, passes)?;
    for (folder, fold) in runs {
        let parts = partition(
            &cohort.roster.members,
            Scheme { validation: recipe.validation, fold, seed: arguments.seed },
        )?;
        let job = Job::new(task, parts, recipe.clone(), arguments.seed, fold, folder)?;
        if is_done(&job.folder) {
            job.confirm_done()?;
        } else {
            job.run(&mut device, arguments.force)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    /// The folder and the fold of each model to train.
    fn runs(&self) -> anyhow::Result<Vec<(PathBuf, Option<Fold>)>> {
        let folder = self.weights_dir.join(self.model.model_name.folder());
        let Some(count) = self.folds.map(usize::from) else { return Ok(vec![(folder, None)]) };
        let indices = self.fold.map(usize::from).map_or(0..count, |index| index..index + 1);
        ensure!(indices.end <= count, "With {count} folds, --fold goes from 0 to {}.", count - 1);
        Ok(indices
            .map(|index| (fold_folder(&folder, index), Some(Fold { index, count })))
            .collect())
    }
}

impl Task {
    fn read(Arguments { source, model, folds, .. }: &Arguments) -> anyhow::Result<Self> {
        let mut dataset = source.list(model.encoder.as_deref())?;
        let surveys = dataset.survey();
        dataset.settle(source.skip_unusable)?;
        let roster = dataset.roster(source.classes.clone())?;
        let Dataset { disk, slides, .. } = dataset;
        let mut cohort = Cohort::new(slides, surveys, roster)?;

        let Cohort { features, roster, .. } = &cohort;
        if let Some(given) = model.in_features.filter(|given| given != features) {
            bail!(
                "The bags have {features} features per patch, not {given}; leave out --in-features."
            );
        }
        let encoders = model.encoder.as_ref().zip(cohort.encoder.as_ref());
        if let Some((given, own)) = encoders.filter(|(given, own)| !encoder::same(given, own)) {
            bail!("The bags say that they are from {own}, not {given}; leave out --encoder.");
        }
        let sizes = [model.patch_emb_size, model.attn_hid_size];
        let architecture = cohort.architecture(model.model_name.pooling(), sizes)?;

        let positive = if roster.classes.len() == 2 { " (positive)" } else { "" };
        eprintln!("Classes: {}{positive}", printable(&roster.classes.join(", ")));
        if cohort.lacks_patients() {
            terminal::note(
                "No table has a case_id column, so each slide counts as a patient of its own.",
            );
        }
        if folds.is_none() && roster.members[0].part.is_none() {
            terminal::note(
                "The dataset gives no splits, so a test split is drawn at random; run.json will list it.",
            );
        }
        cohort.encoder = model.encoder.clone().or(cohort.encoder);
        Ok(Self { disk, cohort, architecture })
    }
}
