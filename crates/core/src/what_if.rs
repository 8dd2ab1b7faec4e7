//! What a model would say of part of a slide.

use fastrand::Rng;

use crate::pooling::above_quantile;
use crate::prediction::Prediction;

/// Some of a slide's patches, as a bit for each.
pub type Selection = fixedbitset::FixedBitSet;

/// A model's outputs for some patches, or `None` if there were no patches.
pub type Outputs = Option<Vec<f32>>;

/// These of a slide's `count` patches.
pub fn selection(count: usize, patches: impl IntoIterator<Item = usize>) -> Selection {
    let mut selection = Selection::with_capacity(count);
    selection.extend(patches);
    selection
}

/// The patches that are not selected.
pub fn rest(selection: &Selection) -> Selection {
    let mut rest = selection.clone();
    rest.toggle_range(..);
    rest
}

impl Prediction {
    /// The patches that the model would pool if its bag held only these. An attention gate is a
    /// quantile of the bag, so it moves.
    pub fn pooled_among(&self, mut bag: Selection) -> Selection {
        if let Some(quantile) = self.model().and_then(|model| model.attention_gate) {
            let (patches, scores): (Vec<_>, Vec<_>) =
                bag.ones().map(|patch| (patch, self.branches[0].scores[patch])).unzip();
            for (patch, passes) in
                patches.into_iter().zip(above_quantile(&scores, quantile).unwrap_or_default())
            {
                bag.set(patch, passes);
            }
        }
        bag
    }
}

/// How a prediction changes as patches are taken away, most attended first and at random. A
/// faithful map changes it sooner than chance does.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    /// The numbers of patches taken away, from none.
    pub removed: Vec<usize>,
    /// For each of those, the figure after the most attended are gone.
    pub top_first: Vec<f32>,
    /// For each of those, the mean figure over random choices.
    pub at_random: Vec<f32>,
}

impl Deletion {
    const PERCENTAGES: [usize; 13] = [0, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90];
    const RANDOM_ORDERS: u64 = 5;

    /// The bags whose figures make the curves, given the patches from most attended to least.
    pub fn trials(ranking: &[usize]) -> impl Iterator<Item = Selection> {
        let shuffled = (0..Self::RANDOM_ORDERS).map(|seed| {
            let mut order = ranking.to_vec();
            Rng::with_seed(seed).shuffle(&mut order);
            order
        });
        std::iter::once(ranking.to_vec()).chain(shuffled).flat_map(|order| {
            let counts = Self::counts(order.len()).into_iter();
            counts.map(move |gone| selection(order.len(), order[gone..].iter().copied()))
        })
    }

    /// The curves for a bag of `patches`, given a figure for each of its [trials](Self::trials).
    pub fn of(patches: usize, figures: &[f32]) -> Self {
        let removed = Self::counts(patches);
        let (top_first, random) = figures.split_at(removed.len());
        let mean = |step| {
            random[step..].iter().step_by(removed.len()).sum::<f32>() / Self::RANDOM_ORDERS as f32
        };
        let at_random = (0..removed.len()).map(mean).collect();
        Self { top_first: top_first.to_vec(), at_random, removed }
    }

    fn counts(patches: usize) -> Vec<usize> {
        let count = |percent: usize| (patches * percent).div_ceil(100).min(patches - 1);
        let mut counts = Self::PERCENTAGES.map(count).to_vec();
        counts.dedup();
        counts
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_lone_culprit_goes_at_once_by_rank_and_seldom_by_chance() {
        let ranking = Vec::from_iter((0..200).rev());
        let holds_culprit = Deletion::trials(&ranking).map(|bag| f32::from(bag[199]));
        let curves = Deletion::of(200, &Vec::from_iter(holds_culprit));
        assert_eq!(curves.removed[..3], [0, 2, 4]);
        assert_eq!(curves.top_first[..3], [1.0, 0.0, 0.0]);
        assert!(curves.at_random[2] > 0.7 && curves.at_random[12] < 0.5, "{curves:?}");
    }

    proptest! {
        #[test]
        fn no_trial_is_empty_and_both_curves_take_away_as_many(patches in 1_usize..300) {
            let ranking = Vec::from_iter(0..patches);
            let gone = Deletion::trials(&ranking).map(|bag| bag.count_zeroes(..) as f32);
            let Deletion { removed, top_first, at_random } = Deletion::of(patches, &Vec::from_iter(gone));
            prop_assert!(removed.iter().all(|&gone| gone < patches));
            prop_assert_eq!(&top_first, &Vec::from_iter(removed.iter().map(|&gone| gone as f32)));
            prop_assert_eq!(top_first, at_random);
        }
    }
}
