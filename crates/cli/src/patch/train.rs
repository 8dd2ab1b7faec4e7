//! `milscope patch train`.

use std::process::ExitCode;

use super::model::in_a_line;
use super::options::ModelName;
use super::study::{Options, Run, Study};
use crate::numbers::{amount, positive, share};
use crate::train::Folder;

/// The command line of `milscope patch train`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The architecture
    #[arg(long, alias = "model", value_enum, default_value = "compact", ignore_case = true)]
    model_name: ModelName,

    /// The learning rate [default: the model's]
    #[arg(long, value_name = "RATE", value_parser = positive)]
    lr: Option<f64>,

    /// The strength of L2 regularisation [default: the model's]
    #[arg(long, value_name = "RATE", value_parser = amount)]
    weight_decay: Option<f64>,

    /// The share that each dropout layer zeroes [default: the model's]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    dropout: Option<f64>,

    #[command(flatten)]
    options: Options,
}

pub fn run(
    &Arguments { model_name, lr, weight_decay, dropout, ref options }: &Arguments,
) -> anyhow::Result<ExitCode> {
    let folder = options.weights_dir.join(model_name.name());
    if !options.force && Folder::is_done(&folder) {
        return Err(Folder::taken(&folder));
    }
    let run =
        Run { folder, recipe: options.recipe.recipe(model_name, [lr, weight_decay, dropout]) };
    let (mut study, mut device) = Study::open(options, &[model_name])?;
    for score in study
        .train(model_name, &[run], &mut device, |line| println!("{line}"))?
        .into_iter()
        .flatten()
    {
        println!("On the validation split: {}", in_a_line(score));
    }
    Ok(ExitCode::SUCCESS)
}
