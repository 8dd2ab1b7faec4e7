//! One branch's attention over a slide, in each of the forms that people read it in.

use serde::{Deserialize, Serialize};

use crate::pooling::softmax;

/// How attention is turned into colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// By rank within the slide. Shows structure, but every slide has hot patches.
    #[default]
    Percentile,
    /// In proportion to the share of attention. Faithful, but often nearly blank.
    Linear,
}

/// Every patch's attention, indexed in the bag's order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    /// Raw scores, before softmax.
    pub scores: Vec<f32>,
    /// Shares of attention: the softmax of the scores, summing to 1.
    pub shares: Vec<f32>,
    /// `100 × rank / patches`, counting up from the lowest score; ties share their average rank.
    pub percentiles: Vec<f32>,
    /// Patch indices, highest score first.
    pub ranking: Vec<usize>,
}

impl Attention {
    /// Derives shares and ranks from finite raw scores.
    pub fn new(scores: Vec<f32>) -> Self {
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
        Self { shares: softmax(&scores), scores, percentiles, ranking }
    }

    /// The largest share that any patch has.
    pub fn top_share(&self) -> f32 {
        self.ranking.first().map_or(0.0, |&top| self.shares[top])
    }

    /// A patch's position in the ranking, 0 being the highest score.
    pub fn position(&self, patch: usize) -> Option<usize> {
        self.ranking.iter().position(|&ranked| ranked == patch)
    }

    /// The fewest patches that together hold `share` of the attention.
    pub fn patches_holding(&self, share: f64) -> usize {
        let mut held = 0.0;
        let still_short = |&&patch: &&usize| {
            let short = held < share;
            held += f64::from(self.shares[patch]);
            short
        };
        self.ranking.iter().take_while(still_short).count()
    }

    /// Where a patch falls on `scale`, from 0 to 1.
    pub fn level(&self, patch: usize, scale: Scale) -> f32 {
        match scale {
            Scale::Percentile => self.percentiles[patch] / 100.0,
            Scale::Linear => self.shares[patch] / self.top_share(),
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
        assert_eq!(counts, [1, 2, 3, 4]);
        assert!((attention.level(3, Scale::Linear) - 0.25 / 0.6).abs() < 1e-6);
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
