//! `milscope ihc prepare`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use milscope_core::colour::Rgb;
use milscope_core::file::FileRef;
use milscope_core::ihc::{Area, Options, Raster};
use milscope_core::naming::{fold, stem};
use milscope_core::words;
use milscope_engine::ihc::{read_area, resized};
use milscope_engine::open_picture;
use milscope_export::cells;
use milscope_phantom::IhcSlide;
use rayon::prelude::*;

use super::folder::{self, Destination};
use super::run::{check_size, whole};
use crate::disk::Disk;
use crate::numbers::{share, within};

/// The command line of `milscope ihc prepare`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Square pictures whose names differ only in a panel's word: `7_IHC.png`, `7_DAPI.png`
    #[arg(long, value_name = "FOLDER")]
    input_dir: PathBuf,
    /// Where to make train/ and val/
    #[arg(long, value_name = "FOLDER")]
    output_dir: PathBuf,
    /// Those words, in order: the inputs, the stains, the masks
    #[arg(long, value_name = "WORDS", value_delimiter = ',', default_values = IhcSlide::PICTURES, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    panels: Vec<String>,
    /// The share of the samples that are kept for validation
    #[arg(long, default_value_t = 0.2, value_parser = share)]
    validation_ratio: f64,
    /// The side that each panel is resized to
    #[arg(long, value_name = "PIXELS", default_value_t = Options::USUAL_SIZE, value_parser = within(Options::SIZES))]
    size: u32,
    /// For a CycleGAN: put the panels in trainA/, trainB1/ and so on, not side by side
    #[arg(long)]
    unpaired: bool,
    /// Decides which samples are for validation
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let Arguments { input_dir, output_dir, panels, size, .. } = arguments;
    let mut disk = Disk::default();
    let mut samples = samples(&folder::pictures(&mut disk, input_dir)?, panels)?;
    ensure!(
        !samples.is_empty(),
        "No picture in {} has {} in its name; check --panels.",
        input_dir.display(),
        panels[0]
    );
    // Samples of an earlier split would be in both parts.
    let earlier = ["train", "val", "trainA", "valA"]
        .map(|name| output_dir.join(name))
        .into_iter()
        .find(|path| path.exists());
    earlier.map_or(Ok(()), |path| {
        Err(anyhow::anyhow!("{} exists already; choose another --output-dir.", path.display()))
    })?;
    for file in samples.iter().flatten() {
        let area @ Area { size: [width, height], .. } = whole(&open_picture(&disk, file)?);
        check_size(area)?;
        ensure!(
            width == height,
            file.problem(format_args!(
                "This picture of {width} × {height} pixels is not a square; crop it."
            ))
        );
    }

    fastrand::Rng::with_seed(arguments.seed).shuffle(&mut samples);
    let held_out = ((samples.len() as f64 * arguments.validation_ratio).round() as usize)
        .min(samples.len() - 1);
    let to = Destination { folder: output_dir.clone(), force: false };
    samples.par_iter().enumerate().try_for_each(|(number, sample)| {
        let (split, name) = (if number < held_out { "val" } else { "train" }, stem(&sample[0]));
        let mut strip =
            Raster::filled(Area::of_size([size * sample.len() as u32, *size]), Rgb(0, 0, 0));
        for (place, file) in (0..).zip(sample) {
            let slide = open_picture(&disk, file)?;
            let bytes =
                resized(read_area(&slide, file, whole(&slide))?.pixels(), *size).into_flattened();
            let panel =
                Raster { area: Area { corner: [place * size, 0], size: [*size; 2] }, bytes };
            strip.copy(&panel, panel.area);
            if arguments.unpaired {
                let domain = if place == 0 { "A".to_owned() } else { format!("B{place}") };
                to.write(&format!("{split}{domain}/{name}.png"), &cells::png(panel, None)?)?;
            }
        }
        if arguments.unpaired {
            Ok(())
        } else {
            to.write(&format!("{split}/{name}.png"), &cells::png(strip, None)?)
        }
    })?;
    println!(
        "{} for training, and {held_out} for validation",
        words::counted(samples.len() - held_out, "sample", "samples")
    );
    Ok(())
}

/// The files of each sample, in the order of the panels. The last place of the first word in a name is the one that differs.
fn samples(files: &[FileRef], panels: &[String]) -> anyhow::Result<Vec<Vec<FileRef>>> {
    let by_name = folder::by_stem(files).map_err(|[twin, file]| {
        file.problem(format_args!("This has the name of {} too; remove one of them.", twin.name()))
    })?;
    let names = Vec::from_iter(files.iter().map(|file| (file, fold(stem(file)))));
    let words = Vec::from_iter(panels.iter().map(|word| fold(word.trim())));
    let sample = |file: &FileRef, (before, after): (&str, &str)| {
        let panel = |(word, given)| {
            let found = by_name.get(&format!("{before}{word}{after}")).map(|&own| own.clone());
            found.with_context(|| {
                file.problem(format_args!(
                    "This picture has no {given} beside it; add that, or check --panels."
                ))
            })
        };
        words.iter().zip(panels).map(panel).collect::<anyhow::Result<Vec<_>>>()
    };
    // The word may also be in every name, as in `ihc_7_DAPI`. Such a file is then another sample's panel.
    let tried = Vec::from_iter(
        names
            .iter()
            .filter_map(|(file, name)| Some((*file, sample(file, name.rsplit_once(&words[0])?)))),
    );
    let used = HashSet::<_>::from_iter(
        tried.iter().flat_map(|(_, own)| own.iter().flatten()).map(|file| file.id),
    );
    tried
        .into_iter()
        .filter(|(file, own)| own.is_ok() || !used.contains(&file.id))
        .map(|(_, own)| own)
        .collect()
}
