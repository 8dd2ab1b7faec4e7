//! `milscope patch`.

mod compare;
mod dataset;
mod evaluate;
mod model;
mod options;
mod predict;
mod study;
mod train;

use std::process::ExitCode;

pub use self::model::describe;

/// The command line of `milscope patch`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a classifier on labelled patches
    Train(train::Arguments),
    /// Score a classifier on a dataset's test split
    Evaluate(evaluate::Arguments),
    /// Classify patches, or make a map of each slide
    Predict(predict::Arguments),
    /// Train several models or settings, and recommend one from the validation split
    Compare(compare::Arguments),
}

pub fn run(command: &Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Train(arguments) => train::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
    }
}
