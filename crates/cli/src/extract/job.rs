//! One slide's bag: making it, or making sure of the one that is there.

use milscope_core::extraction::{EncoderInfo, EncoderRef, Tiling};
use milscope_core::file::{FileRef, Problem};
use milscope_core::prediction::EngineKind;
use milscope_core::words;
use milscope_engine::extract::{CutSlide, Extractor, RECORD, describe};
use milscope_engine::{Failure, Files, open_picture};
use milscope_slides::Slide;
use pollster::block_on;
use serde_json::Value;

use crate::disk::Disk;
use crate::numbers::{positive, within};
use crate::terminal;

/// Batches for each thread between two waits for all of them.
const ROUND: usize = 16;

#[derive(clap::Args)]
#[command(next_help_heading = "Patches")]
pub struct Patches {
    /// Their micrometres per pixel: 0.5 is 20x, and 0.25 is 40x [default: 0.5, or a classifier's own]
    #[arg(long, value_name = "NUMBER", value_parser = positive)]
    mpp: Option<f64>,

    /// Their side in those pixels [default: 256, or a classifier's own]
    #[arg(long, value_name = "PIXELS", value_parser = within(Tiling::PATCH_SIZES))]
    patch_size: Option<usize>,

    /// The share of each that must be stained tissue
    #[arg(long, value_name = "SHARE", default_value_t = Tiling::default().least_tissue, value_parser = within(0.0..=1.0))]
    min_tissue: f64,

    /// The micrometres per pixel of slides that do not state theirs
    #[arg(long, value_name = "NUMBER", value_parser = positive)]
    slide_mpp: Option<f64>,
}

impl Patches {
    /// With the resolution of slides that state none. An encoder that cannot be read is refused later.
    pub fn tiling(&self, disk: &Disk, encoder: &EncoderRef) -> Tiling {
        let own =
            describe(disk, encoder, Tiling::default().patch_size).ok().and_then(|info| info.tiling);
        let usual = own.unwrap_or_default();
        Tiling {
            microns_per_px: self.mpp.unwrap_or(usual.microns_per_px),
            patch_size: self.patch_size.unwrap_or(usual.patch_size),
            least_tissue: self.min_tissue,
            slide_microns_per_px: self.slide_mpp,
        }
    }
}

pub struct Job<'a> {
    pub disk: &'a Disk,
    pub extractor: &'a Extractor,
    pub file: &'a FileRef,
    pub tiling: Tiling,
}

impl Job<'_> {
    /// The bag's file, and the number of its patches.
    pub fn encode(&self, title: &str) -> Result<(Vec<u8>, usize), Failure> {
        let cut = CutSlide::new(self.disk, self.file, self.tiling()?.0)?;
        let threads = if self.extractor.engine() == EngineKind::Cpu {
            rayon::current_num_threads()
        } else {
            1
        };
        let (count, round) = (cut.patches(), ROUND * threads * EncoderInfo::BATCH);
        let (bar, mut features) = (terminal::progress_bar(title, count, "patches"), Vec::new());
        for first in (0..count).step_by(round) {
            let encoded = self
                .extractor
                .encode(&cut, first..count.min(first + round), |done| bar.inc(done as u64));
            features.extend(block_on(encoded)?.into_iter().flat_map(f32::to_le_bytes));
        }
        Ok((self.extractor.pack(&cut, features)?, count))
    }

    /// Fails unless the bag that is there is the one that would be made.
    pub fn check(&self, bag: &FileRef) -> Result<(), Problem> {
        let contents = self.disk.contents(bag).map_err(|cause| bag.problem(cause))?;
        let old: Value = contents
            .text(RECORD)
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let new = self.tiling()?.1;
        let mut changes =
            new.as_object().into_iter().flatten().filter(|&(key, value)| old[key] != *value);
        let cause = match changes.next() {
            None => return Ok(()),
            Some(_) if old.is_null() => "by another program".to_owned(),
            Some((key, value)) => format!("with {key} {}, not {value}", old[key]),
        };
        Err(bag.problem(format_args!(
            "This bag was made {cause}; choose another folder, or replace it with --force."
        )))
    }

    /// How the slide is cut, and its bag's record.
    fn tiling(&self) -> Result<(Tiling, Value), Problem> {
        let slide = open_picture(self.disk, self.file)?;
        let own = resolution(&slide, self.file, self.tiling.slide_microns_per_px)?;
        let tiling = Tiling { slide_microns_per_px: Some(own), ..self.tiling };
        Ok((tiling, self.extractor.record(&slide, tiling)))
    }
}

/// A slide's micrometres per pixel. What it states is kept over what is `given`, since one folder may
/// hold slides of several scanners.
pub fn resolution(slide: &Slide, file: &FileRef, given: Option<f64>) -> Result<f64, Problem> {
    let Some(own) = slide.pyramid().microns_per_px().or(given) else {
        return Err(file.problem(
            "This slide does not state one size for its pixels; give it with --slide-mpp, which is about 0.5 at 20x and 0.25 at 40x.",
        ));
    };
    if given.is_some_and(|given| (given / own - 1.0).abs() > 0.03) {
        terminal::note(format_args!(
            "{} states {} µm a pixel, which is used.",
            file.path,
            words::length(own)
        ));
    }
    Ok(own)
}
