//! Whether things that are given a probability happen that often.

use serde::Serialize;

use super::Outcome;

const BINS: usize = 10;

/// The slides whose probability falls in one tenth of the range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bin {
    /// How many there are.
    pub slides: usize,
    /// Their mean probability.
    pub probability: f64,
    /// The share of them for which it came true.
    pub frequency: f64,
}

/// The bins that are not empty. The probability is that of class 1 if there are two classes, and
/// that of the predicted class if there are more.
pub fn calibration(outcomes: &[&Outcome]) -> Vec<Bin> {
    let mut bins = [Bin::default(); BINS];
    for outcome in outcomes {
        let class = if outcome.probabilities.len() == 2 { 1 } else { outcome.predicted() };
        let (probability, is_true) = outcome.against_rest(class);
        let probability = f64::from(probability);
        let bin = &mut bins[((probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1];
        bin.slides += 1;
        bin.probability += (probability - bin.probability) / bin.slides as f64;
        bin.frequency += (f64::from(is_true) - bin.frequency) / bin.slides as f64;
    }
    bins.into_iter().filter(|bin| bin.slides > 0).collect()
}
