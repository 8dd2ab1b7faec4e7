//! What a model's training features were like, and whether a bag is anything like them.

use serde::{Deserialize, Serialize};

use crate::words;

/// A bag is odd when it is this many times beyond the most unusual training bag.
const MARGIN: f64 = 2.0;

/// The sums of each feature and of its square over some patches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    patches: usize,
    sums: Vec<[f64; 2]>,
}

impl Moments {
    /// Of no patches yet.
    pub fn new(features: usize) -> Self {
        Self { patches: 0, sums: vec![[0.0; 2]; features] }
    }

    /// Adds every `step`th patch of some rows of features.
    pub fn add(&mut self, rows: &[f32], step: usize) {
        for row in rows.chunks(self.sums.len()).step_by(step) {
            self.patches += 1;
            for ([sum, squares], value) in
                self.sums.iter_mut().zip(row.iter().copied().map(f64::from))
            {
                *sum += value;
                *squares += value * value;
            }
        }
    }

    /// Adds all the patches of another.
    pub fn merge(&mut self, other: &Self) {
        self.patches += other.patches;
        for (own, other) in self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened()) {
            *own += other;
        }
    }

    /// The number of patches added.
    pub fn patches(&self) -> usize {
        self.patches
    }

    /// The number of features of each.
    pub fn features(&self) -> usize {
        self.sums.len()
    }

    /// The root mean square of all values.
    fn magnitude(&self) -> f64 {
        let squares: f64 = self.sums.iter().map(|[_, squares]| squares).sum();
        (squares / self.patches as f64 / self.sums.len() as f64).sqrt()
    }
}

/// Statistics of the training features. Model files store these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Of each feature, over all patches.
    pub mean: Vec<f32>,
    /// Likewise, but kept above a tenth of the typical one, so that it can be divided by.
    pub deviation: Vec<f32>,
    /// The greatest [distance](Self::distance) of any bag.
    farthest: f64,
    /// The least and the greatest root mean square of any bag.
    magnitudes: [f64; 2],
}

impl Profile {
    /// The profile of some bags of one width; there must be at least one.
    pub fn of(bags: &[&Moments]) -> Self {
        let patches = bags.iter().map(|bag| bag.patches).sum::<usize>() as f64;
        let (mean, variance): (Vec<_>, Vec<_>) = (0..bags[0].features())
            .map(|feature| {
                let [mean, square] = [0, 1].map(|power| {
                    bags.iter().map(|bag| bag.sums[feature][power]).sum::<f64>() / patches
                });
                (mean as f32, (square - mean * mean).max(0.0))
            })
            .unzip();
        let floor = (0.01 * variance.iter().sum::<f64>() / variance.len() as f64).max(1e-30);
        let deviation = variance.iter().map(|variance| variance.max(floor).sqrt() as f32).collect();

        let magnitudes = || bags.iter().map(|bag| bag.magnitude());
        let magnitudes = [magnitudes().fold(f64::MAX, f64::min), magnitudes().fold(0.0, f64::max)];
        let profile = Self { mean, deviation, farthest: 0.0, magnitudes };
        Self {
            farthest: bags.iter().map(|bag| profile.distance(bag)).fold(0.0, f64::max),
            ..profile
        }
    }

    /// A warning, if a bag looks nothing like the training features.
    pub fn doubt(&self, bag: &Moments) -> Option<String> {
        let ([least, greatest], magnitude) = (self.magnitudes, bag.magnitude());
        let sign = if !(least / MARGIN..=greatest * MARGIN).contains(&magnitude) {
            let [least, greatest, magnitude] =
                [least, greatest, magnitude].map(|value| words::value(value as f32));
            format!("their typical size is {magnitude}, against {least} to {greatest}")
        } else if self.distance(bag) > (MARGIN * self.farthest).max(0.5) + 4.0 / bag.patches as f64
        {
            // The mean of a few patches strays by chance, hence the last term.
            "their average is far from that of any training slide".to_owned()
        } else {
            return None;
        };
        Some(format!(
            "These features look nothing like those that the model was trained on ({sign}), so the \
             result cannot be trusted; check the encoder and any normalisation."
        ))
    }

    /// The mean square, over features, of how many deviations a bag's mean is from the overall one.
    fn distance(&self, bag: &Moments) -> f64 {
        let features = bag.sums.iter().zip(&self.mean).zip(&self.deviation);
        let gaps = features.map(|(([sum, _], &mean), &deviation)| {
            (sum / bag.patches as f64 - f64::from(mean)) / f64::from(deviation)
        });
        gaps.map(|gap| gap * gap).sum::<f64>() / bag.sums.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A bag from an encoder whose 32 features each have a mean of their own.
    fn bag(encoder: u64, seed: u64, patches: usize, scale: f32) -> Moments {
        let (mut means, mut noise) =
            (fastrand::Rng::with_seed(encoder), fastrand::Rng::with_seed(seed));
        let means: Vec<_> = (0..32).map(|_| means.f32() - 0.5).collect();
        let rows: Vec<_> = means
            .iter()
            .cycle()
            .take(32 * patches)
            .map(|mean| scale * (mean + noise.f32() - 0.5))
            .collect();
        let mut moments = Moments::new(32);
        moments.add(&rows, 1);
        moments
    }

    #[test]
    fn the_statistics_are_over_patches_and_a_constant_feature_can_be_divided_by() {
        let [mut a, mut b] = [Moments::new(2), Moments::new(2)];
        a.add(&[1.0, 7.0, 1.0, 7.0, 1.0, 7.0], 1);
        b.add(&[5.0, 7.0], 1);
        let Profile { mean, deviation, .. } = Profile::of(&[&a, &b]);
        assert_eq!(mean, [2.0, 7.0]);
        assert_eq!(deviation, [3_f32.sqrt(), 0.015_f64.sqrt() as f32]);
    }

    proptest! {
        #[test]
        fn another_encoder_or_scale_is_doubted_and_a_fresh_bag_is_not(seed in 100_u64.., patches in 1_usize..80) {
            let training: Vec<_> = (0..10).map(|seed| bag(1, seed, 50, 1.0)).collect();
            let profile = Profile::of(&Vec::from_iter(&training));
            let bags = [bag(1, seed, patches, 1.0), bag(2, seed, 50, 1.0), bag(1, seed, patches, 0.1)];
            prop_assert_eq!(bags.map(|bag| profile.doubt(&bag).is_some()), [false, true, true]);
        }
    }
}
