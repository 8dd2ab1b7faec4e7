//! Takes a course through its epochs.

use milscope_engine::Engine;
use milscope_engine::train::{Course, Labelled};
use pollster::block_on;

use super::{Folder, Log};
use crate::disk::Disk;

/// The slides of a run, each with its class.
pub(super) struct Slides<'a> {
    pub disk: &'a Disk,
    pub training: Vec<Labelled>,
    pub validation: Vec<Labelled>,
}

/// Takes a course to its end, saving its state after each epoch.
pub(super) fn run(
    course: &mut Course,
    engine: &Engine,
    slides: &Slides,
    folder: &Folder,
) -> anyhow::Result<()> {
    let log =
        Log::new(engine, course.history(), course.brief().recipe.epochs, slides.training.len());
    while !course.is_over() {
        let draws = course.draw();
        block_on(course.learn(slides.disk, &slides.training, &draws, |loss| log.step(loss)))?;
        block_on(course.validate(engine, slides.disk, &slides.validation))?;
        folder.save(&block_on(course.save())?)?;
        log.epoch(course.history());
    }
    Ok(())
}
