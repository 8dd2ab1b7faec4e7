//! The `milscope` command.

mod atomic;
mod convert;
mod crop;
mod dataset;
mod device;
mod disk;
mod evaluate;
mod extract;
mod hub;
mod ihc;
mod info;
mod numbers;
mod outputs;
mod overrides;
mod patch;
mod predict;
mod settings;
mod table;
mod terminal;
mod train;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The system's allocator hands each large array back to the kernel, and faults it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Attention MIL for pathology slides. For research use only.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a model on slides, and show what it predicts and where it looked
    Predict(predict::Arguments),
    /// Make a bag of features of each whole-slide image
    Extract(extract::Arguments),
    /// Say what a file or a dataset folder holds
    Info(info::Arguments),
    /// Save a part of a whole-slide image as a PNG
    Crop(crop::Arguments),
    /// Write a checkpoint as a model file, with the names of its classes and encoder
    Convert(convert::Arguments),
    /// Train attention MIL on a dataset's folder
    Train(train::Arguments),
    /// Score a model on a dataset's test split
    Evaluate(evaluate::Arguments),
    /// Train, score and run classifiers of single patches
    #[command(subcommand)]
    Patch(patch::Command),
    /// Score immunohistochemistry, and train DeepLIIF's models
    #[command(subcommand)]
    Ihc(ihc::Command),
    /// Check, download or make a dataset
    #[command(subcommand)]
    Dataset(dataset::Command),
}

fn main() -> ExitCode {
    // So that this thread takes part in short work, and need not be woken after it.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().unwrap_or_default();
    let outcome = match Cli::parse_from(with_hyphens(std::env::args_os())).command {
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Extract(arguments) => extract::run(&arguments),
        Command::Crop(arguments) => crop::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments),
        Command::Patch(command) => patch::run(&command),
        Command::Ihc(command) => ihc::run(&command),
        Command::Dataset(command) => dataset::run(&command),
    };
    outcome.unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(std::io::Error::kind);
        if kind != Some(ErrorKind::BrokenPipe) {
            let problem = error.downcast_ref();
            problem.map_or_else(
                || eprintln!("error: {}", terminal::printable(&format!("{error:#}"))),
                terminal::report,
            );
        }
        ExitCode::FAILURE
    })
}

/// Lets options be spelled as Python scripts spell theirs: `--weights_dir` for `--weights-dir`.
fn with_hyphens(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut are_options_over = false;
    arguments.map(move |argument| {
        are_options_over |= argument == "--";
        match argument.to_str().filter(|text| text.starts_with("--") && !are_options_over) {
            Some(option) => {
                let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
                (name.replace('_', "-") + value).into()
            }
            None => argument,
        }
    })
}
