//! Says how any kind of run is going.

use anyhow::ensure;
use indicatif::ProgressBar;
use milscope_core::cohort::Part;
use milscope_core::training::{Epoch, History, Validation};
use milscope_core::words;
use milscope_engine::Engine;

use crate::terminal;

/// How many there are of each part: `80 training, 10 test`.
pub fn tally(parts: &[Part]) -> String {
    let counts =
        [Part::Train, Part::Validation, Part::HeldOut, Part::Test].into_iter().filter_map(|part| {
            let count = parts.iter().filter(|&&other| other == part).count();
            (count > 0).then(|| format!("{} {}", words::grouped(count as u64), part.title()))
        });
    Vec::from_iter(counts).join(", ")
}

/// A bar for the steps, and a line for each epoch.
pub struct Log {
    bar: ProgressBar,
    epochs: usize,
}

impl Log {
    /// For a run that has this `history`, of at most so many `epochs` of so many `steps`.
    pub fn new(engine: &Engine, history: &History, epochs: usize, steps: usize) -> Self {
        let (title, left) = (format!("Training on {}", engine.kind()), epochs - history.0.len());
        Self { bar: terminal::progress_bar(&title, left.saturating_mul(steps), "steps"), epochs }
    }

    pub fn step(&self, loss: f32) -> anyhow::Result<()> {
        ensure!(
            loss.is_finite(),
            "Training has diverged; start afresh with --force and a lower --lr."
        );
        self.bar.inc(1);
        Ok(())
    }

    /// Tells of the last epoch.
    pub fn epoch(&self, history: &History) {
        let (number, Some(Epoch { loss, validation })) = (history.0.len(), history.0.last()) else {
            return;
        };
        let validation = validation.map(|Validation { auc, loss }| {
            let mark = if history.best() == number { "  best so far" } else { "" };
            format!("  validation loss {loss:.4}  AUC {auc:.3}{mark}")
        });
        let (epochs, validation) = (self.epochs, validation.unwrap_or_default());
        self.bar.suspend(|| eprintln!("Epoch {number:>2}/{epochs}  loss {loss:.4}{validation}"));
    }
}
