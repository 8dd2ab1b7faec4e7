//! `milscope patch evaluate`.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use milscope_core::cohort::Part;
use milscope_core::metrics::{Confusion, Decision, Outcome};
use milscope_core::patches::{ClassifierInfo, Score};
use milscope_core::prediction::EngineKind;
use milscope_core::words;
use serde::Serialize;

use super::dataset::{Dataset, Source};
use super::model::{self, Session, in_a_line};
use crate::terminal;

/// The command line of `milscope patch evaluate`.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: model::Options,

    /// Score on this split in the place of the test split: train, val or all
    #[arg(long, value_name = "NAME")]
    split: Option<String>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

/// Scripts depend on these names.
#[derive(Serialize)]
struct Results<'a> {
    engine: EngineKind,
    split: &'static str,
    classes: &'a [String],
    #[serde(flatten)]
    score: Score,
    confusion_matrix: Confusion,
}

pub fn run(Arguments { model, split, json, source }: &Arguments) -> anyhow::Result<ExitCode> {
    let info = model::info(&model.model)?;
    let classes = &info.subject.classes;
    let labels = source.classes.as_ref().unwrap_or(classes);
    ensure!(
        labels.len() == classes.len(),
        "The model has {} classes; give as many with --classes.",
        classes.len()
    );
    let mut dataset = source.open(Some(info.subject.input.size))?;
    let truths = dataset.truths(labels)?;
    let (part, parts) = choose(&dataset, &truths, &info, split.as_deref())?;
    let all = dataset.patches.iter().zip(truths).zip(parts);
    let (patches, truths): (Vec<_>, Vec<_>) = all
        .filter(|(_, own)| part.is_none() || *own == part)
        .map(|((patch, truth), _)| (patch.clone(), truth))
        .collect();

    let file = dataset.disk.add_classifier(&model.model);
    let mut session = Session::start(model, &dataset.disk, file, patches.len())?;
    let results = session.classify(&dataset.reader, &patches)?.into_iter().zip(truths);
    let outcomes =
        results.map(|(own, truth)| own.map(|probabilities| Outcome { truth, probabilities }));
    let outcomes: Vec<_> = outcomes.collect::<Result<_, _>>()?;
    let split = part.map_or("all", Part::split);
    let results = Results {
        score: Score::of(&outcomes).with_context(|| {
            format!("The dataset has no {split} split; choose another with --split.")
        })?,
        confusion_matrix: Confusion::of(
            &Vec::from_iter(&outcomes),
            classes.len(),
            Decision::MostProbable,
        ),
        engine: session.engine(),
        split,
        classes,
    };
    if *json {
        terminal::print_json(&results)?;
    } else {
        print(&results, &info)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The part to score on, or `None` for all, and the part of each patch.
fn choose(
    dataset: &Dataset,
    truths: &[usize],
    info: &ClassifierInfo,
    asked: Option<&str>,
) -> anyhow::Result<(Option<Part>, Vec<Option<Part>>)> {
    let own = info.provenance.as_ref().filter(|trained| trained.dataset == dataset.fingerprint());
    let parts = match own {
        Some(trained) => dataset.parts(truths, trained.seed)?.into_iter().map(Some).collect(),
        None => dataset.patches.iter().map(|patch| patch.split).collect(),
    };
    let part = match asked.map(str::to_lowercase).as_deref() {
        Some("all") => None,
        Some(name) => Some(Part::named(name).context("Give --split train, val, test or all.")?),
        None if own.is_some() || dataset.has_splits() => Some(Part::Test),
        None if info.provenance.as_ref().is_some_and(|trained| trained.drew_test_split) => bail!(
            "The model drew its splits from a dataset that is not quite this one, so it may have seen some of these patches; if it has not, use --split all."
        ),
        None => {
            terminal::note("The dataset is not divided into splits, so all of it is scored.");
            None
        }
    };
    Ok((part, parts))
}

fn print(
    Results { engine, split, classes, score, confusion_matrix }: &Results,
    info: &ClassifierInfo,
) -> std::io::Result<()> {
    let header = ["True class".to_owned()]
        .into_iter()
        .chain(classes.iter().map(|class| format!("Called {class}")));
    let rows = classes.iter().zip(&confusion_matrix.0).map(|(class, counts)| {
        [class.clone()]
            .into_iter()
            .chain(counts.iter().map(|&count| words::grouped(count as u64)))
            .collect()
    });
    let (table, patches) =
        (terminal::table(header, rows, |column| column > 0), words::patches(score.patches));
    writeln!(
        stdout(),
        "{}\n\n{table}\n\n{patches} ({split}) · {} · {engine}",
        in_a_line(*score),
        info.summary()
    )
}
