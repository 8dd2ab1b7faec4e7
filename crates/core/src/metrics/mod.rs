//! How good a classifier is on labelled slides. Definitions follow scikit-learn's.
//!
//! With two classes, class 1 is the positive one. With more, each class is taken against the rest
//! and the results are averaged.

mod bootstrap;
mod calibration;
mod confusion;
mod ranking;
mod scorecard;
#[cfg(test)]
mod tests;
mod threshold;

use serde::Serialize;

pub use self::bootstrap::intervals;
pub use self::calibration::{Bin, calibration};
pub use self::confusion::Confusion;
pub use self::ranking::{auc, average_precision, precision_recall_curve, roc_curve};
pub use self::scorecard::Scorecard;
pub use self::threshold::Decision;

/// Keeps the loss of a certain but wrong prediction finite, as ABMIL-CAMELYON16 does.
pub const LEAST_PROBABILITY: f64 = 1e-5;

/// What a model said of one slide, and the truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The slide's class.
    pub truth: usize,
    /// One for each class.
    pub probabilities: Vec<f32>,
}

impl Outcome {
    /// The class that the model chose.
    pub fn predicted(&self) -> usize {
        most_probable(&self.probabilities).map_or(0, |(class, _)| class)
    }

    /// Cross-entropy.
    pub fn loss(&self) -> f64 {
        -f64::from(self.probabilities[self.truth])
            .clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY)
            .ln()
    }

    /// The probability of `class`, and whether that is the truth.
    pub fn against_rest(&self, class: usize) -> (f32, bool) {
        (self.probabilities[class], self.truth == class)
    }
}

/// The most probable class and its probability. A tie goes to the later class, so a binary model
/// is positive from 0.5 up.
pub fn most_probable(probabilities: &[f32]) -> Option<(usize, f32)> {
    probabilities.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The classes that are each taken as the positive one in turn.
pub fn positive_classes(classes: usize) -> std::ops::Range<usize> {
    usize::from(classes == 2)..classes
}

/// One figure for a set of outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The area under the ROC curve.
    Auc,
    /// The share of slides that are right.
    Accuracy,
    /// The mean over classes of the share that are right.
    BalancedAccuracy,
    /// The harmonic mean of precision and sensitivity.
    F1,
    /// The share of positives that are found.
    Sensitivity,
    /// The share of negatives that are called so.
    Specificity,
    /// The mean squared error of the probabilities.
    Brier,
    /// The mean gap between probability and frequency, over the bins of [`calibration`].
    CalibrationError,
    /// The mean cross-entropy.
    Loss,
}

impl Metric {
    /// In the order in which they are reported.
    pub const ALL: [Self; 9] = [
        Self::Auc,
        Self::Accuracy,
        Self::BalancedAccuracy,
        Self::F1,
        Self::Sensitivity,
        Self::Specificity,
        Self::Brier,
        Self::CalibrationError,
        Self::Loss,
    ];

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Auc => "AUC",
            Self::Accuracy => "Accuracy",
            Self::BalancedAccuracy => "Balanced accuracy",
            Self::F1 => "F1",
            Self::Sensitivity => "Sensitivity",
            Self::Specificity => "Specificity",
            Self::Brier => "Brier score",
            Self::CalibrationError => "Calibration error",
            Self::Loss => "Loss",
        }
    }

    /// Its value, or `None` where it is undefined, as the AUC of one class alone is.
    pub fn of(self, outcomes: &[&Outcome]) -> Option<f64> {
        let classes = outcomes.first()?.probabilities.len();
        let positives = positive_classes(classes);
        let averaged = |over: std::ops::Range<usize>,
                        rate: fn(&Confusion, usize) -> Option<f64>| {
            let confusion = Confusion::of(outcomes, classes, Decision::MostProbable);
            mean(over.filter_map(|class| rate(&confusion, class)))
        };
        let each = outcomes.iter();
        match self {
            Self::Auc => mean(
                positives.filter_map(|class| auc(outcomes.iter().map(|o| o.against_rest(class)))),
            ),
            Self::Accuracy => mean(each.map(|o| f64::from(o.predicted() == o.truth))),
            Self::BalancedAccuracy => averaged(0..classes, Confusion::sensitivity),
            Self::F1 => averaged(positives, Confusion::f1),
            Self::Sensitivity => averaged(positives, Confusion::sensitivity),
            Self::Specificity => averaged(positives, Confusion::specificity),
            Self::Brier => mean(each.map(|outcome| {
                let pairs = positives.clone().map(|class| outcome.against_rest(class));
                pairs.map(|(p, is_true)| (f64::from(p) - f64::from(is_true)).powi(2)).sum()
            })),
            Self::CalibrationError => {
                let gaps = calibration(outcomes)
                    .into_iter()
                    .map(|bin| bin.slides as f64 * (bin.probability - bin.frequency).abs());
                Some(gaps.sum::<f64>() / outcomes.len() as f64)
            }
            Self::Loss => mean(each.map(|outcome| outcome.loss())),
        }
    }
}

/// The share of the calls of a positive class that are right, unless there are none.
pub fn precision(outcomes: &[&Outcome], classes: usize) -> Option<f64> {
    let confusion = Confusion::of(outcomes, classes, Decision::MostProbable);
    mean(positive_classes(classes).filter_map(|class| confusion.precision(class)))
}

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) =
        values.into_iter().fold((0_u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

/// The mean and the sample's standard deviation, unless there are fewer than two values.
pub fn mean_and_deviation(values: impl Iterator<Item = f32> + Clone) -> Option<(f32, f32)> {
    let (values, count) = (values.clone().map(f64::from), values.count() as f64);
    let mean = mean(values.clone()).filter(|_| count > 1.0)?;
    let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
    Some((mean as f32, (squares / (count - 1.0)).sqrt() as f32))
}
