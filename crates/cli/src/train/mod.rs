//! `milscope train`.

mod epochs;
mod job;
mod options;
pub mod record;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use milscope_core::cohort::{Fold, Part, Roster, Scheme, partition};
use milscope_core::{encoder, words};
use milscope_engine::{Survey, common_ground};
use milscope_formats::limits;
use milscope_models::Architecture;

use self::job::Job;
pub use self::options::ModelName;
use self::options::{ModelOptions, RecipeOptions};
use self::record::{MODEL, fold_folder};
use crate::dataset::{Dataset, Source};
use crate::device::{Choice, Device};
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

/// A dataset that is fit to train on.
struct Cohort {
    dataset: Dataset,
    /// One for each of the dataset's slides.
    surveys: Vec<Survey>,
    roster: Roster,
    architecture: Architecture,
    encoder: Option<String>,
}

/// Trains each model that is asked for and is not finished yet.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let runs = arguments.runs()?;
    let is_done = |folder: &PathBuf| {
        !arguments.force && folder.join(MODEL).exists() && !folder.join(record::PROGRESS).exists()
    };
    if runs.iter().all(|(folder, _)| is_done(folder)) {
        bail!(
            "{} exists already; choose another --weights-dir, or replace it with --force.",
            runs[0].0.join(MODEL).display()
        );
    }

    let cohort = Cohort::read(arguments)?;
    let recipe = arguments.recipe.recipe(cohort.size());
    let Dataset { disk, slides, .. } = &cohort.dataset;
    let mut device =
        Device::start(arguments.device, disk, slides, recipe.epochs.saturating_mul(runs.len()))?;
    for (folder, fold) in runs {
        let parts = partition(
            &cohort.roster.members,
            Scheme { validation: recipe.validation, fold, seed: arguments.seed },
        )?;
        let job = Job::new(&cohort, parts, recipe.clone(), arguments.seed, fold, folder)?;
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

impl Cohort {
    /// The numbers of slides and of patches outside the dataset's test split.
    fn size(&self) -> (usize, usize) {
        let members = self.roster.members.iter().zip(&self.roster.slides);
        let sizes = members
            .filter(|(member, _)| member.part != Some(Part::Test))
            .map(|(_, &slide)| self.surveys[slide].moments.patches());
        (sizes.clone().count(), sizes.sum())
    }

    fn read(Arguments { source, model, folds, .. }: &Arguments) -> anyhow::Result<Self> {
        let mut dataset = source.list(model.encoder.as_deref())?;
        let surveys = dataset.survey();
        dataset.settle(source.skip_unusable)?;
        let roster = dataset.roster(source.classes.clone())?;
        let (features, encoder) = common_ground(
            roster.slides.iter().map(|&slide| (&dataset.slides[slide], &surveys[slide])),
        )?;
        if let Some(given) = model.in_features.filter(|&given| given != features) {
            bail!(
                "The bags have {features} features per patch, not {given}; leave out --in-features."
            );
        }

        if let Some((given, own)) = model
            .encoder
            .as_ref()
            .zip(encoder.as_ref())
            .filter(|(given, own)| !encoder::same(given, own))
        {
            bail!("The bags say that they are from {own}, not {given}; leave out --encoder.");
        }

        let classes = &roster.classes;
        ensure!(
            classes.len() > 1,
            "Every slide has the label {}; training needs at least two classes.",
            classes[0]
        );
        if let Some((class, count)) =
            classes.iter().zip(roster.tally(0..roster.members.len())).find(|&(_, count)| count < 2)
        {
            bail!(
                "The class {class:?} has {}, too few to learn; check its spelling.",
                words::counted(count, "slide", "slides")
            );
        }
        let architecture = Architecture {
            features,
            embedding: model.patch_emb_size,
            hidden: model.attn_hid_size,
            gated: model.model_name == ModelName::GatedAttention,
            classes: classes.len(),
        };
        ensure!(
            architecture.parameters() <= limits::WEIGHTS,
            "This model would have more than the limit of {} weights; choose smaller sizes.",
            words::grouped(limits::WEIGHTS as u64),
        );

        let positive = if classes.len() == 2 { " (positive)" } else { "" };
        eprintln!("Classes: {}{positive}", printable(&classes.join(", ")));
        if dataset
            .slides
            .iter()
            .all(|slide| slide.facts.case.is_none() && !slide.name.starts_with("TCGA-"))
        {
            terminal::note(
                "No table has a case_id column, so each slide counts as a patient of its own.",
            );
        }
        if folds.is_none() && roster.members[0].part.is_none() {
            terminal::note(
                "The dataset gives no splits, so a test split is drawn at random; run.json will list it.",
            );
        }
        Ok(Self {
            encoder: model.encoder.clone().or(encoder),
            dataset,
            surveys,
            roster,
            architecture,
        })
    }
}
