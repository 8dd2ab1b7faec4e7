//! How each epoch went, and which is the best.

use serde::{Deserialize, Serialize};

use crate::metrics::{Metric, Outcome, mean};

/// How a model does on the validation slides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// See [`Metric::Auc`].
    pub auc: f64,
    /// With each class counting equally.
    pub loss: f64,
}

impl Validation {
    /// `None` unless there are slides of at least two classes.
    pub fn of(outcomes: &[Outcome]) -> Option<Self> {
        let classes = 0..outcomes.first()?.probabilities.len();
        let of_class = |class| {
            mean(outcomes.iter().filter(|outcome| outcome.truth == class).map(Outcome::loss))
        };
        Some(Self {
            auc: Metric::Auc.of(&Vec::from_iter(outcomes))?,
            loss: mean(classes.filter_map(of_class))?,
        })
    }

    /// Greater is better. The AUC of a small split moves in steps and says nothing of the
    /// probabilities; the loss alone can rise while the ranking is still improving.
    fn merit(self) -> f64 {
        self.auc - 0.5 * self.loss
    }
}

/// One pass over the training slides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over its steps.
    pub loss: f64,
    /// At its end, if there is a validation split.
    pub validation: Option<Validation>,
}

/// The epochs so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History(pub Vec<Epoch>);

impl History {
    /// The number, from 1, of the epoch to keep: the best on validation, or else the last.
    pub fn best(&self) -> usize {
        let merit = |epoch: &Epoch| epoch.validation.map_or(0.0, Validation::merit);
        (1..)
            .zip(&self.0)
            .max_by(|a, b| merit(a.1).total_cmp(&merit(b.1)))
            .map_or(0, |(number, _)| number)
    }
}
