//! `milscope ihc synth`.

use std::path::PathBuf;

use fastrand::Rng;
use milscope_core::geometry::Vec2;
use milscope_core::ihc::{Options, Resolution};
use milscope_core::words;
use milscope_export::picture;
use milscope_phantom::{IhcSlide, Section};
use rayon::prelude::*;

use super::folder::Destination;
use crate::numbers::within;

/// The command line of `milscope ihc synth`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write each sample's IHC, four stains and mask, as `ihc prepare` takes them
    #[arg(long, value_name = "FOLDER")]
    output_dir: PathBuf,
    /// The samples, each from a section of its own
    #[arg(long, default_value_t = 40, value_parser = within(1..=10_000_usize))]
    count: usize,
    /// Their side
    #[arg(long, value_name = "PIXELS", default_value_t = Options::USUAL_SIZE, value_parser = within(Options::SIZES))]
    size: u32,
    /// Their magnification: 40x, 20x or 10x
    #[arg(long, default_value = "40x")]
    resolution: Resolution,
    /// Another gives other samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
}

pub fn run(
    &Arguments { ref output_dir, count, size, resolution, seed, force }: &Arguments,
) -> anyhow::Result<()> {
    let (to, mut random) =
        (Destination { folder: output_dir.clone(), force }, Rng::with_seed(seed));
    let microns = resolution.microns_per_px();
    Vec::from_iter((0..count).map(|_| random.fork())).into_par_iter().enumerate().try_for_each(
        |(number, mut random)| {
            let slide = IhcSlide::new(random.u64(..));
            let places = std::iter::repeat_with(|| {
                Vec2::new(random.f64() * Section::SIZE.x, random.f64() * Section::SIZE.y)
            });
            let middle = places
                .take(1000)
                .find(|&place| slide.section.is_tumour(place))
                .unwrap_or(Section::SIZE / 2.0);
            let corner =
                <[f64; 2]>::from(middle / microns).map(|at| (at as u32).saturating_sub(size / 2));
            let mut pictures =
                IhcSlide::PICTURES.into_iter().zip(slide.pictures(microns, corner, [size; 2]));
            pictures.try_for_each(|(name, own)| {
                to.write(&format!("synthetic{number:03}_{name}.png"), &picture::png(&own)?)
            })
        },
    )?;
    println!("{} of synthetic IHC", words::counted(count, "sample", "samples"));
    Ok(())
}
