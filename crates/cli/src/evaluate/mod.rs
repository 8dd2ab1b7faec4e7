//! `milscope evaluate`.

mod models;
mod results;

use std::collections::BTreeMap;
use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use milscope_core::cohort::Roster;
use milscope_core::look::Look;
use milscope_core::metrics::{Metric, Outcome, Scorecard, mean};
use milscope_core::naming::fold;
use milscope_core::work::Sheet;

use self::models::{Model, Split};
use self::results::{AttentionResult, ModelResult, Results, SlideResult};
use crate::dataset::{Dataset, Source};
use crate::device::{Choice, Device, Session};
use crate::outputs::{Outputs, ScaleName};
use crate::settings::Settings;
use crate::terminal;
use crate::train::ModelName;

/// The command line of `milscope evaluate`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint or a model file
    #[arg(long, short, conflicts_with_all = ["weights_dir", "fold"])]
    model: Option<PathBuf>,

    /// The folder that `milscope train` wrote to; the probabilities of its folds are averaged
    #[arg(long, value_name = "DIR", default_value = "./weights")]
    weights_dir: PathBuf,

    /// Which model there [default: attention, unless only the other is there]
    #[arg(long, value_enum)]
    model_name: Option<ModelName>,

    /// Only this fold
    #[arg(long, value_name = "I")]
    fold: Option<u16>,

    /// Which slides
    #[arg(long, value_enum, default_value = "test")]
    split: Split,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// Write the results, a table of slides, plots and heatmaps into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// How heatmaps turn attention into colour
    #[arg(long, value_enum, default_value = "percentile", requires = "out")]
    scale: ScaleName,

    /// Of the bootstrap
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    device: Choice,

    #[command(flatten)]
    needless: Needless,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    settings: Settings,
}

/// Options of ABMIL-CAMELYON16's `inference.py` that have nothing to do, as sizes come from the weights.
#[derive(clap::Args)]
struct Needless {
    #[arg(long, hide = true)]
    in_features: Option<usize>,
    #[arg(long, hide = true)]
    patch_emb_size: Option<usize>,
    #[arg(long, hide = true)]
    attn_hid_size: Option<usize>,
    #[arg(long, hide = true)]
    lr: Option<f64>,
}

/// What one model made of one slide.
struct Verdict {
    member: usize,
    outcome: Outcome,
    attention_auc: Option<f64>,
}

/// Scores the model, or the mean of the folds, on one split.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { model, weights_dir, model_name, source, .. } = arguments;
    let paths = match model {
        Some(path) => vec![path.clone()],
        None => models::of_run(weights_dir, *model_name, arguments.fold.map(usize::from))?,
    };
    let models = paths.into_iter().map(|path| Model::load(path, arguments.settings.choices()));
    let models: Vec<_> = models.collect::<Result<_, _>>()?;
    let own_classes = &models[0].blueprint.info().classes;
    let recipe = |model: &Model| model.blueprint.provenance().map(|trained| trained.recipe.clone());
    let is_alike = |model: &Model| {
        model.blueprint.info().is_like(models[0].blueprint.info())
            && recipe(model) == recipe(&models[0])
    };
    ensure!(
        models.iter().all(is_alike),
        "The folds have different classes, sizes or recipes; train them alike."
    );
    let classes = source.classes.as_ref().unwrap_or(own_classes);
    let is_moved = |(place, name): (usize, &String)| {
        own_classes.iter().position(|own| fold(own) == fold(name)).is_some_and(|own| own != place)
    };
    let are_numbers = own_classes.iter().zip(0..).all(|(own, number)| *own == number.to_string());
    ensure!(
        classes.len() == own_classes.len()
            && (are_numbers || !classes.iter().enumerate().any(is_moved)),
        "The model's classes are {}; give --classes one name for each, in that order.",
        own_classes.join(", "),
    );

    let mut dataset = source.list(models[0].blueprint.info().encoder.as_deref())?;
    dataset.read_labels();
    dataset.settle(source.skip_unusable)?;
    let roster = dataset.roster(Some(classes.clone()))?;
    let names: Vec<_> =
        roster.slides.iter().map(|&slide| dataset.slides[slide].name.clone()).collect();

    let mut device = Device::start(arguments.device, &dataset.disk, &dataset.slides, models.len())?;
    let (mut split, mut verdicts) = ("", Vec::new());
    for model in &models {
        let members;
        (split, members) = model.slides(arguments.split, &roster, &names)?;
        let name =
            model.path.parent().and_then(|folder| folder.file_name()).filter(|_| models.len() > 1);
        let maps =
            arguments.out.as_ref().map(|out| out.join("heatmaps").join(name.unwrap_or_default()));
        let maps = maps
            .map(|folder| Outputs::create(&folder, arguments.scale.into(), Look::default()))
            .transpose()?;
        verdicts.push(judge(model, &members, &mut dataset, &roster, &mut device, maps)?);
        dataset.settle(source.skip_unusable)?;
    }

    let results = combine(&models, &verdicts, split, &roster, &names, arguments.seed);
    ensure!(!results.slides.is_empty(), "No slide could be used.");
    if let Some(folder) = &arguments.out {
        results.save(folder)?;
    }
    if arguments.json { terminal::print_json(&results) } else { results.write(stdout().lock()) }?;
    Ok(ExitCode::SUCCESS)
}

/// Runs one model on some members. Slides that cannot be used become problems of the dataset.
fn judge(
    model: &Model,
    members: &[usize],
    dataset: &mut Dataset,
    roster: &Roster,
    device: &mut Device,
    mut maps: Option<Outputs>,
) -> anyhow::Result<Vec<Verdict>> {
    let (mut session, mut verdicts) = (Session::new(&model.blueprint), Vec::new());
    let bar = terminal::progress_bar("Evaluating", members.len(), "slides");
    for &member in members {
        match session.predict(
            device,
            &dataset.disk,
            &dataset.slides[roster.slides[member]],
            &drop,
        )? {
            Ok(prediction) => {
                bar.suspend(|| terminal::report_doubt(&prediction));
                maps.as_mut()
                    .map(|maps| maps.write(&dataset.disk, &prediction, &Sheet::default()))
                    .transpose()?;
                let (truth, probabilities) =
                    (roster.members[member].class, prediction.probabilities().unwrap_or_default());
                verdicts.push(Verdict {
                    member,
                    outcome: Outcome { truth, probabilities },
                    attention_auc: prediction.attention_auc(),
                });
            }
            Err(problem) => dataset.problems.push(problem),
        }
        bar.inc(1);
    }
    Ok(verdicts)
}

/// Averages what the models made of each slide, and scores that.
fn combine(
    models: &[Model],
    verdicts: &[Vec<Verdict>],
    split: &'static str,
    roster: &Roster,
    names: &[String],
    seed: u64,
) -> Results {
    let mut by_member: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for verdict in verdicts.iter().flatten() {
        by_member.entry(verdict.member).or_default().push(verdict);
    }
    let classes = roster.classes.clone();
    let slide = |(member, verdicts): (usize, Vec<&Verdict>)| {
        let probability = |class| {
            mean(verdicts.iter().map(|verdict| verdict.outcome.against_rest(class).0.into()))
        };
        let probabilities =
            (0..classes.len()).filter_map(probability).map(|mean| mean as f32).collect();
        let outcome = Outcome { truth: roster.members[member].class, probabilities };
        let attention_auc = mean(verdicts.iter().filter_map(|verdict| verdict.attention_auc));
        SlideResult::new(
            &names[member],
            &roster.members[member].patient,
            outcome,
            &classes,
            attention_auc,
        )
    };
    let slides: Vec<_> = by_member.into_iter().map(slide).collect();

    let model = |(model, verdicts): (&Model, &Vec<Verdict>)| ModelResult {
        path: model.path.to_string_lossy().into_owned(),
        auc: Metric::Auc.of(&Vec::from_iter(verdicts.iter().map(|verdict| &verdict.outcome))),
    };
    let attention_aucs = || slides.iter().filter_map(|slide| slide.attention_auc);
    Results {
        split,
        scorecard: Scorecard::of(
            slides.iter().map(|slide| (&*slide.patient, &slide.outcome)),
            classes.len(),
            seed,
        ),
        attention: mean(attention_aucs())
            .map(|auc| AttentionResult { auc, slides: attention_aucs().count() }),
        models: models.iter().zip(verdicts).map(model).collect(),
        classes,
        slides,
    }
}
