//! `milscope crop`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use milscope_core::naming::extension;
use milscope_core::words;
use milscope_engine::open_picture;
use milscope_export::picture;
use milscope_formats::limits;

use crate::atomic;
use crate::disk::Disk;

/// The command line of `milscope crop`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A slide or a picture
    slide: PathBuf,

    /// The level of its pyramid, 0 being the finest; `milscope info` lists them
    #[arg(long, default_value_t = 0)]
    level: usize,

    /// The left edge, in that level's pixels
    #[arg(long, default_value_t = 0)]
    x: u32,

    /// The top edge, in that level's pixels
    #[arg(long, default_value_t = 0)]
    y: u32,

    /// [default: up to the right edge]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    width: Option<u32>,

    /// [default: down to the bottom edge]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    height: Option<u32>,

    /// The PNG to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
}

/// Writes some of a level's pixels as they are. Any beyond its edges are white.
pub fn run(
    &Arguments { ref slide, level, x, y, width, height, ref out }: &Arguments,
) -> anyhow::Result<ExitCode> {
    ensure!(
        extension(&out.to_string_lossy()) == "png",
        "The picture is a PNG; give --out a name that ends in .png."
    );
    ensure!(
        !same_file::is_same_file(slide, out).unwrap_or(false),
        "That would replace the slide; give --out another name."
    );
    let mut disk = Disk::default();
    let file = disk.add(slide);
    let slide = open_picture(&disk, &file)?;

    let levels = &slide.pyramid().levels;
    let own = levels
        .get(level)
        .with_context(|| format!("This slide's last level is {}.", levels.len() - 1))?;
    ensure!(
        x < own.width && y < own.height,
        "({x}, {y}) is outside level {level}, which is {} × {}; give x and y in that level's pixels.",
        own.width,
        own.height,
    );
    let size = [width.unwrap_or(own.width - x), height.unwrap_or(own.height - y)];
    ensure!(
        u64::from(size[0]) * u64::from(size[1]) <= limits::PICTURE_PIXELS as u64,
        "That is more than the limit of {} pixels; choose a smaller part, or a coarser level.",
        words::grouped(limits::PICTURE_PIXELS as u64),
    );
    let region = slide.region(level, [x, y], size).map_err(|cause| file.problem(cause))?;
    atomic::write(out, &picture::png(&region)?, true)?;
    Ok(ExitCode::SUCCESS)
}
