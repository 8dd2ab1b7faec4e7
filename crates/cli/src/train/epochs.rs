//! The loop that feeds a course with bags from disk.

use anyhow::ensure;
use indicatif::ProgressBar;
use milscope_core::catalog::SlideFiles;
use milscope_core::metrics::Outcome;
use milscope_engine::train::{Course, Draw, Epoch, Validation};
use milscope_engine::{Engine, Predictor, read_features};
use pollster::block_on;

use crate::disk::Disk;
use crate::terminal;

/// The slides of a run, each with its class.
pub(super) struct Slides<'a> {
    pub disk: &'a Disk,
    pub training: Vec<(SlideFiles, usize)>,
    pub validation: Vec<(SlideFiles, usize)>,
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
        learn(course, slides, &bar)?;
        let Epoch { loss, validation } = block_on(async {
            let validation = validate(course, engine, slides).await?;
            anyhow::Ok(course.finish_epoch(validation).await?)
        })?;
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

/// One epoch. During each step another thread reads and prepares the next bag, and then helps.
fn learn(course: &mut Course, slides: &Slides, bar: &ProgressBar) -> anyhow::Result<()> {
    let (draws, preparer, width) =
        (course.draw(), course.preparer(), course.brief().architecture.features);
    let mut examples = draws.into_iter().map(|Draw { slide, seed }| {
        let (slide, class) = &slides.training[slide];
        let features = read_features(slides.disk, &slide.bag, width);
        features.map(|features| preparer.prepare(features, *class, seed))
    });
    let mut next = examples.next();
    while let Some(example) = next.transpose()? {
        let loss;
        (loss, next) = rayon::join(|| block_on(course.step(example)), || examples.next());
        ensure!(
            loss?.is_finite(),
            "Training has diverged; start afresh with --force and a lower --lr."
        );
        bar.inc(1);
    }
    Ok(())
}

/// Runs the model as it would be saved, just as `milscope predict` would.
async fn validate(
    course: &Course,
    engine: &Engine,
    slides: &Slides<'_>,
) -> anyhow::Result<Option<Validation>> {
    if slides.validation.is_empty() {
        return Ok(None);
    }
    let predictor = Predictor::new(&course.candidate().await?, engine).await?;
    let mut outcomes = Vec::new();
    for (slide, truth) in &slides.validation {
        let probabilities = predictor.predict(slides.disk, slide, drop).await?.probabilities();
        outcomes
            .extend(probabilities.map(|probabilities| Outcome { truth: *truth, probabilities }));
    }
    Ok(Validation::of(&outcomes))
}
