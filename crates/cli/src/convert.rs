//! `milscope convert`.

use std::path::PathBuf;
use std::process::ExitCode;

use milscope_core::model::ModelRef;
use milscope_engine::convert_model;
use milscope_models::Notes;

use crate::atomic;
use crate::disk::Disk;
use crate::settings::Settings;
use crate::terminal::printable;

/// The command line of `milscope convert`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint of any known family, or a model file
    checkpoint: PathBuf,

    /// The model file to write, such as model.safetensors
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,

    /// The names of the classes, in order
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    classes: Option<Vec<String>>,

    /// The encoder whose features the model was trained on, such as UNI
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    settings: Settings,
}

/// Writes the model file whole or not at all.
pub fn run(
    Arguments { checkpoint, out, classes, encoder, force, settings }: &Arguments,
) -> anyhow::Result<ExitCode> {
    let mut disk = Disk::default();
    let model = ModelRef { file: disk.add(checkpoint), choices: settings.choices() };
    let trim = |name: &String| name.trim().to_owned();
    let notes = Notes {
        classes: classes.as_ref().map(|names| names.iter().map(trim).collect()),
        encoder: encoder.as_ref().map(trim).filter(|name| !name.is_empty()),
        ..Notes::default()
    };
    atomic::write(out, &convert_model(&disk, &model, notes)?, *force)?;
    eprintln!("Wrote {}", printable(&out.to_string_lossy()));
    Ok(ExitCode::SUCCESS)
}
