//! All the figures for one set of slides.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Bin, Confusion, Decision, Metric, Outcome, calibration, intervals};

/// How a model did. Scripts depend on these names.
#[derive(Clone, Debug, Serialize)]
pub struct Scorecard {
    /// The number of different patients.
    pub patients: usize,
    /// `None` where one is undefined.
    #[serde(flatten)]
    pub figures: BTreeMap<Metric, Option<f64>>,
    /// See [`intervals`].
    pub intervals: BTreeMap<Metric, [f64; 2]>,
    /// See [`Confusion`].
    pub confusion_matrix: Confusion,
    /// See [`calibration`].
    pub calibration: Vec<Bin>,
}

impl Scorecard {
    /// Scores outcomes, each with its patient. The seed is for the bootstrap.
    pub fn of<'a>(
        slides: impl IntoIterator<Item = (&'a str, &'a Outcome)>,
        classes: usize,
        seed: u64,
    ) -> Self {
        let mut patients: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (patient, outcome) in slides {
            patients.entry(patient).or_default().push(outcome);
        }
        let patients = Vec::from_iter(patients.into_values());
        let outcomes = patients.concat();
        Self {
            patients: patients.len(),
            figures: Metric::ALL.into_iter().map(|metric| (metric, metric.of(&outcomes))).collect(),
            intervals: intervals(&patients, seed),
            confusion_matrix: Confusion::of(&outcomes, classes, Decision::MostProbable),
            calibration: calibration(&outcomes),
        }
    }
}
