//! `milscope patch compare`. It never looks at the test split.

use std::cmp::Ordering;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use milscope_core::patches::{Recipe, Score};
use serde::Serialize;
use serde_json::json;

use super::options::ModelName;
use super::study::{Options, Run, Study};
use crate::numbers::{amount, positive, share};
use crate::terminal;
use crate::train::record::MODEL;

/// The command line of `milscope patch compare`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The architectures to try
    #[arg(
        long,
        alias = "model-name",
        value_enum,
        value_name = "NAME,NAME",
        value_delimiter = ',',
        default_value = "compact",
        ignore_case = true
    )]
    models: Vec<ModelName>,

    /// The learning rates to try [default: each model's]
    #[arg(long, value_name = "RATE,RATE", value_delimiter = ',', value_parser = positive)]
    lr: Vec<f64>,

    /// The strengths of L2 regularisation to try [default: each model's]
    #[arg(long, value_name = "RATE,RATE", value_delimiter = ',', value_parser = amount)]
    weight_decay: Vec<f64>,

    /// The shares of dropout to try [default: each model's]
    #[arg(long, value_name = "SHARE,SHARE", value_delimiter = ',', value_parser = share)]
    dropout: Vec<f64>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    options: Options,
}

/// One run, and how it did on the validation split. Scripts depend on these names.
#[derive(Serialize)]
struct Entry {
    model: String,
    path: PathBuf,
    recipe: Recipe,
    validation: Score,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let models = distinct(&arguments.models);
    let (mut study, mut device) = Study::open(&arguments.options, &models)?;
    ensure!(
        study.has_validation(),
        "Without a validation split there is nothing to compare on; add patches."
    );
    let mut entries = Vec::new();
    for name in models {
        let runs = arguments.runs(name);
        let scores = study.train(name, &runs, &mut device, |line| eprintln!("{line}"))?;
        entries.extend(runs.into_iter().zip(scores).filter_map(
            |(Run { folder, recipe }, score)| {
                Some(Entry {
                    model: name.name(),
                    path: folder.join(MODEL),
                    recipe,
                    validation: score?,
                })
            },
        ));
    }
    let merit = |entry: &Entry| (entry.validation.auc, entry.validation.accuracy);
    entries.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).unwrap_or(Ordering::Equal));

    if arguments.json {
        terminal::print_json(&json!({ "recommended": entries.first(), "runs": entries }))?;
    } else if let Some(best) = entries.first() {
        let recommended = format!(
            "Recommended, for the highest AUC on the validation split: {}",
            best.path.display()
        );
        writeln!(stdout(), "{}\n\n{}", table(&entries), terminal::printable(&recommended))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    /// Every combination of the settings, for one model.
    fn runs(&self, name: ModelName) -> Vec<Run> {
        let [rates, decays, dropouts] =
            [&self.lr, &self.weight_decay, &self.dropout].map(|given| {
                let each = distinct(given).into_iter().map(Some);
                Vec::from_iter(each.chain(given.is_empty().then_some(None)))
            });
        let mut runs = Vec::new();
        for (&rate, &decay) in
            rates.iter().flat_map(|rate| decays.iter().map(move |decay| (rate, decay)))
        {
            runs.extend(dropouts.iter().map(|&dropout| {
                let recipe = self.options.recipe.recipe(name, [rate, decay, dropout]);
                let own = format!(
                    "lr-{}_decay-{}_dropout-{}",
                    recipe.learning_rate, recipe.weight_decay, recipe.dropout
                );
                Run { folder: self.options.weights_dir.join(name.name()).join(own), recipe }
            }));
        }
        runs
    }
}

fn table(entries: &[Entry]) -> String {
    let figures = entries[0].validation.headline().map(|(name, _)| name);
    let header = ["Model", "Learning rate", "Weight decay", "Dropout"].into_iter().chain(figures);
    let rows = entries.iter().map(|Entry { model, recipe, validation, .. }| {
        let settings =
            [recipe.learning_rate, recipe.weight_decay, recipe.dropout].map(|own| own.to_string());
        [model.clone()]
            .into_iter()
            .chain(settings)
            .chain(validation.headline().map(|(_, own)| own))
            .collect()
    });
    terminal::table(header.map(str::to_owned), rows, |column| column > 0)
}

fn distinct<T: Copy + PartialEq>(all: &[T]) -> Vec<T> {
    let firsts = all.iter().enumerate().filter(|&(index, own)| !all[..index].contains(own));
    firsts.map(|(_, &own)| own).collect()
}
