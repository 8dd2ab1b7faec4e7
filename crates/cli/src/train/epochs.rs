//! Takes a course through its epochs, and says how each went.

use anyhow::ensure;
use milscope_core::training::{Epoch, Validation};
use milscope_engine::Engine;
use milscope_engine::train::{Course, Labelled};
use pollster::block_on;

use crate::disk::Disk;
use crate::terminal;

/// The slides of a run, each with its class.
pub(super) struct Slides<'a> {
    pub disk: &'a Disk,
    pub training: Vec<Labelled>,
    pub validation: Vec<Labelled>,
}

/// Takes a course to its end, handing its state to `save` after each epoch.
pub(super) fn run(
    course: &mut Course,
    engine: &Engine,
    slides: &Slides,
    save: impl Fn(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (epochs, done) = (course.brief().recipe.epochs, course.history().0.len());
    let title = format!("Training on {}", engine.kind());
    let bar = terminal::progress_bar(
        &title,
        (epochs - done).saturating_mul(slides.training.len()),
        "steps",
    );
    while !course.is_over() {
        let draws = course.draw();
        block_on(course.learn(slides.disk, &slides.training, &draws, |loss| {
            ensure!(
                loss.is_finite(),
                "Training has diverged; start afresh with --force and a lower --lr."
            );
            bar.inc(1);
            Ok(())
        }))?;
        let Epoch { loss, validation } =
            block_on(course.validate(engine, slides.disk, &slides.validation))?;
        save(&block_on(course.save())?)?;

        let number = course.history().0.len();
        let validation = validation.map(|Validation { auc, loss }| {
            let mark = if course.history().best() == number { "  best so far" } else { "" };
            format!("  validation loss {loss:.4}  AUC {auc:.3}{mark}")
        });
        bar.suspend(|| {
            eprintln!(
                "Epoch {number:>2}/{epochs}  loss {loss:.4}{}",
                validation.unwrap_or_default()
            );
        });
    }
    Ok(())
}
