//! One branch's attention over a slide, in each of the forms that people read it in.

use serde::{Deserialize, Serialize};

use crate::pooling::{masked, softmax};
use crate::words;

/// Every patch's attention, indexed in the bag's order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    /// Raw scores, before softmax.
    pub scores: Vec<f32>,
    /// Shares of attention: the softmax of the scores, summing to 1. `None` where the scores
    /// come from another program and need not be attention at all.
    shares: Option<Vec<f32>>,
    /// `100 × rank / patches`, counting up from the lowest score; ties share their average rank.
    pub percentiles: Vec<f32>,
    /// Patch indices, highest score first.
    pub ranking: Vec<usize>,
}

impl Attention {
    /// Derives shares and ranks from finite raw scores.
    pub fn new(scores: Vec<f32>) -> Self {
        Self::among(scores, None)
    }

    /// Likewise, with no share for the patches that are not `kept`, if that is given.
    pub fn among(scores: Vec<f32>, kept: Option<&[bool]>) -> Self {
        Self { shares: Some(softmax(&masked(&scores, kept))), ..Self::without_shares(scores) }
    }

    /// Derives only ranks from finite scores.
    pub fn without_shares(scores: Vec<f32>) -> Self {
        let patches = scores.len();
        let mut ranking: Vec<_> = (0..patches).collect();
        ranking.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]).then(a.cmp(&b)));

        let mut percentiles = vec![0.0; patches];
        let mut at_or_below = patches;
        for tied in ranking.chunk_by(|&a, &b| scores[a] <= scores[b]) {
            let rank = at_or_below as f64 - (tied.len() - 1) as f64 / 2.0;
            for &patch in tied {
                percentiles[patch] = (100.0 * rank / patches as f64) as f32;
            }
            at_or_below -= tied.len();
        }
        Self { scores, shares: None, percentiles, ranking }
    }

    /// Every patch's share of the attention.
    pub fn shares(&self) -> Option<&[f32]> {
        self.shares.as_deref()
    }

    /// A patch's share of the attention.
    pub fn share(&self, patch: usize) -> Option<f32> {
        Some(self.shares.as_ref()?[patch])
    }

    /// A patch's share, or else its score, in words.
    pub fn spell(&self, patch: usize) -> String {
        self.share(patch).map_or_else(|| words::value(self.scores[patch]), words::share)
    }

    /// The largest share that any patch has.
    pub fn top_share(&self) -> Option<f32> {
        self.share(*self.ranking.first()?)
    }

    /// The lowest and the highest score.
    fn score_range(&self) -> [f32; 2] {
        [self.ranking.last(), self.ranking.first()]
            .map(|patch| patch.map_or(0.0, |&patch| self.scores[patch]))
    }

    /// A patch's position in the ranking, 0 being the highest score.
    pub fn position(&self, patch: usize) -> Option<usize> {
        self.ranking.iter().position(|&ranked| ranked == patch)
    }

    /// The fewest patches that together hold `share` of the attention.
    pub fn patches_holding(&self, share: f64) -> Option<usize> {
        let (shares, mut held) = (self.shares.as_ref()?, 0.0);
        let still_short = |&&patch: &&usize| {
            let short = held < share;
            held += f64::from(shares[patch]);
            short
        };
        Some(self.ranking.iter().take_while(still_short).count())
    }

    /// Where a patch falls from 0 to 1: by its share against the top one or, without shares, from
    /// the lowest score to the highest.
    pub fn level(&self, patch: usize) -> f32 {
        match (self.share(patch).zip(self.top_share()), self.score_range().map(f64::from)) {
            (Some((share, top)), _) => share / top,
            (None, [low, high]) if high > low => {
                ((f64::from(self.scores[patch]) - low) / (high - low)) as f32
            }
            _ => 0.5,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn concentration_counts_from_the_top() {
        let attention = Attention::new([0.05_f32, 0.6, 0.1, 0.25].map(f32::ln).to_vec());
        assert_eq!(attention.ranking, [1, 3, 2, 0]);
        assert_eq!(attention.position(2), Some(2));
        let counts = [0.5, 0.8, 0.9, 1.5].map(|share| attention.patches_holding(share));
        assert_eq!(counts, [1, 2, 3, 4].map(Some));
        assert!((attention.level(3) - 0.25 / 0.6).abs() < 1e-6);
    }

    #[test]
    fn foreign_scores_span_the_linear_scale_and_have_no_shares() {
        let attention = Attention::without_shares(vec![-2.0, 6.0, 0.0]);
        let levels = [0, 1, 2].map(|patch| attention.level(patch).to_string());
        assert_eq!(levels, ["0", "1", "0.25"]);
        assert_eq!(attention.patches_holding(0.9), None);
    }

    proptest! {
        #[test]
        fn percentiles_are_average_ranks(scores in prop::collection::vec(-4_i8..4, 1..60)) {
            let attention = Attention::new(scores.iter().copied().map(f32::from).collect());
            for (score, percentile) in scores.iter().zip(attention.percentiles) {
                let below = scores.iter().filter(|&other| other < score).count() as f32;
                let tied = scores.iter().filter(|&other| other == score).count() as f32;
                let rank = below + f32::midpoint(1.0, tied);
                prop_assert!((percentile - 100.0 * rank / scores.len() as f32).abs() < 1e-4);
            }
        }
    }
}
