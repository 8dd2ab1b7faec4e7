//! Which class was taken for which.

use serde::Serialize;

use super::{Decision, Outcome};

/// Counts of slides, as `[true class][predicted class]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion(pub Vec<Vec<usize>>);

impl Confusion {
    /// Counts outcomes, each called by `decision`.
    pub fn of(outcomes: &[&Outcome], classes: usize, decision: Decision) -> Self {
        let mut counts = vec![vec![0; classes]; classes];
        for outcome in outcomes {
            counts[outcome.truth][decision.call(&outcome.probabilities).unwrap_or(0)] += 1;
        }
        Self(counts)
    }

    /// The share of the slides called `class` that are of it.
    pub fn precision(&self, class: usize) -> Option<f64> {
        ratio(self.0[class][class], self.predicted(class))
    }

    /// The share of the slides of `class` that are called so.
    pub fn sensitivity(&self, class: usize) -> Option<f64> {
        ratio(self.0[class][class], self.actual(class))
    }

    /// The share of the other slides that are not called `class`.
    pub fn specificity(&self, class: usize) -> Option<f64> {
        let negatives = self.0.iter().flatten().sum::<usize>() - self.actual(class);
        ratio(negatives - (self.predicted(class) - self.0[class][class]), negatives)
    }

    pub(super) fn f1(&self, class: usize) -> Option<f64> {
        ratio(2 * self.0[class][class], self.actual(class) + self.predicted(class))
    }

    fn actual(&self, class: usize) -> usize {
        self.0[class].iter().sum()
    }

    fn predicted(&self, class: usize) -> usize {
        self.0.iter().map(|row| row[class]).sum()
    }
}

fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
