//! `milscope ihc`.

mod checkpoints;
mod count;
mod flags;
mod folder;
mod prepare;
mod run;
mod schedule;
mod score;
mod synth;
mod test;
mod train;

use std::process::ExitCode;

pub use self::folder::describe;

/// The command line of `milscope ihc`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a DeepLIIF model on pictures: infer their stains, and count their cells
    Test(test::Arguments),
    /// Count the cells of one picture, from its mask or by colour deconvolution
    Score(score::Arguments),
    /// Train a model of DeepLIIF's family
    Train(Box<train::Arguments>),
    /// Put paired pictures together as a dataset to train on
    Prepare(prepare::Arguments),
    /// Draw synthetic IHC with its stains and masks
    Synth(synth::Arguments),
}

pub fn run(command: &Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Test(arguments) => return test::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::Train(arguments) => train::run(arguments),
        Command::Prepare(arguments) => prepare::run(arguments),
        Command::Synth(arguments) => synth::run(arguments),
    }
    .map(|()| ExitCode::SUCCESS)
}
