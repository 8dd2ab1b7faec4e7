//! How much a metric would vary with other patients.

use std::collections::BTreeMap;

use super::{Metric, Outcome};

const RESAMPLES: usize = 2000;

/// The 95% percentile interval of each metric, given the outcomes of each patient.
///
/// Whole patients are drawn, since their slides are not independent. Draws in which a metric is
/// undefined do not count for it.
pub fn intervals(patients: &[Vec<&Outcome>], seed: u64) -> BTreeMap<Metric, [f64; 2]> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for _ in 0..RESAMPLES {
        let drawn =
            patients.iter().flat_map(|_| &patients[random.u32(..patients.len() as u32) as usize]);
        let outcomes: Vec<_> = drawn.copied().collect();
        for metric in Metric::ALL {
            if let Some(value) = metric.of(&outcomes) {
                values.entry(metric).or_default().push(value);
            }
        }
    }
    let interval = |(metric, mut values): (_, Vec<f64>)| {
        values.sort_unstable_by(f64::total_cmp);
        (
            metric,
            [0.025, 0.975]
                .map(|share| values[(share * (values.len() - 1) as f64).round() as usize]),
        )
    };
    values.into_iter().map(interval).collect()
}
