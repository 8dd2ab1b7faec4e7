//! `milscope dataset synth`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use milscope_core::training::synthetic::Design;
use milscope_phantom::{File, Member, members, table};
use rayon::prelude::*;

use crate::numbers::within;
use crate::terminal;

/// The command line of `milscope dataset synth`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The share of a tumour slide's tissue that is tumour
    #[arg(long, value_name = "SHARE", default_value_t = Design::USUAL.tumour, value_parser = within(Design::TUMOUR))]
    tumour: f64,

    /// The number of training slides; 30 for validation and 40 for testing are added
    #[arg(long, value_name = "N", default_value_t = Design::USUAL.slides, value_parser = within(Design::SLIDES))]
    slides: usize,

    /// The share of training slides that get the wrong label
    #[arg(long, value_name = "SHARE", default_value_t = Design::USUAL.noise, value_parser = within(Design::NOISE))]
    noise: f64,

    /// Put a pen mark on every slide with tumour
    #[arg(long)]
    marks: bool,

    /// The same seed gives the same slides, here and in the page
    #[arg(long, default_value_t = Design::USUAL.seed)]
    seed: u64,
}

pub fn run(
    &Arguments { ref out, tumour, slides, noise, marks, seed }: &Arguments,
) -> anyhow::Result<ExitCode> {
    ensure!(
        fs::read_dir(out).map_or(true, |mut entries| entries.next().is_none()),
        "{} is not empty; choose a new folder.",
        out.display()
    );
    let write = |(path, bytes): File| {
        let path = out.join(path);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    };

    let members = members(Design { tumour, slides, noise, marks, seed });
    let bar = terminal::progress_bar("Drawing", members.len(), "slides");
    members.par_iter().try_for_each(|member| {
        bar.inc(1);
        let picture = (member.split == "test").then(|| member.picture(Member::THUMBNAIL));
        member.files().into_iter().chain(picture).try_for_each(write)
    })?;
    bar.finish_and_clear();
    write(table(&members))?;
    println!("Wrote {} synthetic slides to {}", members.len(), out.display());
    Ok(ExitCode::SUCCESS)
}
