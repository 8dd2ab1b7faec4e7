//! `milscope convert`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use milscope_core::model::ModelRef;
use milscope_engine::convert_model;
use milscope_models::Names;

use crate::disk::Disk;
use crate::settings::Settings;
use crate::terminal::{self, printable};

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
    let names = Names {
        classes: classes.as_ref().map(|names| names.iter().map(trim).collect()),
        encoder: encoder.as_ref().map(trim).filter(|name| !name.is_empty()),
    };
    let Ok(bytes) = convert_model(&disk, &model, names).inspect_err(terminal::report) else {
        return Ok(ExitCode::FAILURE);
    };

    let name = printable(&out.to_string_lossy());
    match save(&bytes, out, *force) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{name} exists already; choose another name, or replace it with --force.")
        }
        saved => saved.with_context(|| format!("cannot write {name}"))?,
    }
    eprintln!("Wrote {name}");
    Ok(ExitCode::SUCCESS)
}

fn save(bytes: &[u8], path: &Path, replace: bool) -> std::io::Result<()> {
    // Made as any new file is, since a temporary one would be for its owner alone.
    let mut draft = tempfile::Builder::new()
        .make_in(path.with_file_name("."), |path| std::fs::File::create_new(path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    if replace { draft.persist(path) } else { draft.persist_noclobber(path) }?;
    Ok(())
}
