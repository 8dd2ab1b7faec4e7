//! `milscope dataset`, and the reading of a dataset for training and evaluation.

mod fetch;
mod info;
mod source;
mod synth;

use std::process::ExitCode;

pub use self::source::{Dataset, Source};

/// The subcommands of `milscope dataset`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Read every slide of a dataset, and report its bags, labels and problems
    Info(info::Arguments),
    /// Download and unpack torchmil's release of a dataset
    Fetch(fetch::Arguments),
    /// Draw a cohort of synthetic slides, and write it in torchmil's layout
    Synth(synth::Arguments),
}

pub fn run(command: &Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Info(arguments) => info::run(arguments),
        Command::Fetch(arguments) => fetch::run(arguments),
        Command::Synth(arguments) => synth::run(arguments),
    }
}
