//! From probabilities to a class.

use serde::{Deserialize, Serialize};

use super::most_probable;

/// The rule by which slides are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    /// The [most probable](most_probable) class.
    #[default]
    MostProbable,
    /// One class from a probability up, and below that the most probable of the others.
    Threshold {
        /// The positive class.
        class: usize,
        /// The least that it must have.
        probability: f32,
    },
}

impl Decision {
    /// The class for these probabilities, unless there are none.
    pub fn call(self, probabilities: &[f32]) -> Option<usize> {
        let mut weighed = probabilities.to_vec();
        if let Self::Threshold { class, probability } = self {
            let own = weighed.get_mut(class)?;
            *own = if *own >= probability { f32::MAX } else { f32::MIN };
        }
        Some(most_probable(&weighed)?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_overrules_the_most_probable_class_either_way() {
        let call =
            |class, probability| Decision::Threshold { class, probability }.call(&[0.5, 0.3, 0.2]);
        assert_eq!(
            [call(2, 0.2), call(2, 0.21), call(0, 0.6), call(3, 0.1)],
            [Some(2), Some(0), Some(1), None]
        );
    }
}
