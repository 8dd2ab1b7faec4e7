//! Takes a job through its tiles.

use std::sync::Mutex;
use std::sync::PoisonError;

use anyhow::ensure;
use milscope_core::file::FileRef;
use milscope_core::ihc::{Area, Job, Resolution, Run};
use milscope_core::prediction::EngineKind;
use milscope_core::words;
use milscope_engine::ihc::Stainer;
use milscope_formats::limits;
use milscope_slides::Slide;
use pollster::block_on;
use rayon::prelude::*;

use crate::disk::Disk;
use crate::terminal;

/// With fewer weights, a tile is too little work for all threads, and takes little memory. With more, a second
/// tile fills the time in which the first keeps only one thread busy.
const FEW_WEIGHTS: usize = 5_000_000;

/// All of a slide.
pub fn whole(slide: &Slide) -> Area {
    let level = slide.pyramid().levels[0];
    Area::of_size([level.width, level.height])
}

/// Fails unless pictures of an area can be held.
pub fn check_size(area: Area) -> anyhow::Result<()> {
    let limit = limits::PICTURE_PIXELS as u64;
    ensure!(
        area.pixels() <= limit,
        "That is more than the limit of {} pixels; choose a part with `ihc test --region`.",
        words::grouped(limit)
    );
    Ok(())
}

/// Warns if a file states another magnification than an `option` stands for.
pub fn check_resolution(file: &FileRef, slide: &Slide, given: Resolution, option: &str) {
    if let Some(stated) =
        slide.pyramid().microns_per_px().and_then(Resolution::near).filter(|&own| own != given)
    {
        let cause = file.problem(format_args!(
            "This file says that it is {}, and {option} stands for {}.",
            stated.name(),
            given.name()
        ));
        eprintln!("warning: {}", terminal::printable(&cause.to_string()));
    }
}

/// All of a job's pictures.
pub fn complete(stainer: &mut Stainer, source: (&Disk, &Slide), job: &Job) -> anyhow::Result<Run> {
    check_size(job.area)?;
    block_on(stainer.prepare(source.0, job))?;
    let (tiles, run, stainer) = (job.tiles(), Mutex::new(Run::new(job.clone())), &*stainer);
    let bar = terminal::progress_bar(job.slide.name(), tiles.len(), "tiles");
    let stain = |number: usize| {
        let parts = block_on(stainer.stain(source, job, tiles[number]))?;
        run.lock().unwrap_or_else(PoisonError::into_inner).add(number, &parts);
        bar.inc(1);
        anyhow::Ok(())
    };
    let at_once = match job.generators().map(|(_, weights)| weights).sum() {
        _ if stainer.engine() != EngineKind::Cpu || !stainer.holds_all_of(job) => 1,
        ..FEW_WEIGHTS => tiles.len(),
        _ => 2,
    };
    for first in (0..tiles.len()).step_by(at_once) {
        (first..tiles.len().min(first + at_once)).into_par_iter().try_for_each(stain)?;
    }
    Ok(run.into_inner().unwrap_or_else(PoisonError::into_inner))
}
