//! The `milscope` command.

mod convert;
mod device;
mod disk;
mod info;
mod outputs;
mod predict;
mod settings;
mod table;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    /// Say what a file or a dataset folder holds
    Info(info::Arguments),
    /// Write a checkpoint as a model file, with the names of its classes and encoder
    Convert(convert::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(std::io::Error::kind);
        if kind != Some(ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}
