//! Attention pooling over a bag that arrives in chunks.
//!
//! The pooled vector is `z = Σᵢ softmax(s)ᵢ hᵢ`. Each chunk is pooled on its own, and chunks are
//! then averaged by their share of `Σᵢ exp(sᵢ)`, which gives the same `z` in constant memory.

use serde::{Deserialize, Serialize};

/// `ln Σ exp(value)`, without overflow.
pub fn log_sum_exp(values: &[f32]) -> f64 {
    let max = f64::from(values.iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let sum: f64 = values.iter().map(|&v| (f64::from(v) - max).exp()).sum();
    max + sum.ln()
}

/// `exp(value) / Σ exp(value)` for each value.
pub fn softmax(values: &[f32]) -> Vec<f32> {
    let max = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut shares = Vec::from_iter(values.iter().map(|value| (value - max).exp()));
    let scale = shares.iter().copied().map(f64::from).sum::<f64>().recip();
    for share in &mut shares {
        *share = (f64::from(*share) * scale) as f32;
    }
    shares
}

/// The score of a patch that is left out. Some shader compilers reject an infinite constant.
pub const MASKED: f32 = -1e30;

/// The scores, with those of patches that are not `kept` made [`MASKED`].
pub fn masked(scores: &[f32], kept: Option<&[bool]>) -> Vec<f32> {
    let scores = scores.iter().enumerate();
    scores
        .map(|(patch, &score)| if kept.is_none_or(|kept| kept[patch]) { score } else { MASKED })
        .collect()
}

/// Which scores are above a `quantile` of them all, as `torch.quantile` has it; `None` if none is.
pub fn above_quantile(scores: &[f32], quantile: f64) -> Option<Vec<bool>> {
    // The quantile lies from this score up to the next, so the same scores are above both.
    let rank = (quantile as f32 * (scores.len().checked_sub(1)?) as f32) as usize;
    let threshold = *scores.to_vec().select_nth_unstable_by(rank, f32::total_cmp).1;
    Some(Vec::from_iter(scores.iter().map(|&score| score > threshold)))
        .filter(|kept| kept.contains(&true))
}

/// One attention branch's pooled vector over the chunks seen so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningPool {
    log_mass: f64,
    mean: Vec<f64>,
}

impl Default for RunningPool {
    fn default() -> Self {
        Self { log_mass: f64::NEG_INFINITY, mean: Vec::new() }
    }
}

impl RunningPool {
    /// Adds a chunk, given its patches' scores and the vector pooled from it alone.
    pub fn add(&mut self, scores: &[f32], pooled: &[f32]) {
        self.absorb(log_sum_exp(scores), pooled);
    }

    /// Adds all the chunks of another.
    pub fn merge(&mut self, other: &Self) {
        self.absorb(other.log_mass, &other.mean);
    }

    /// The vector pooled from all chunks.
    pub fn pooled(&self) -> impl Iterator<Item = f32> {
        self.mean.iter().map(|&value| value as f32)
    }

    fn absorb(&mut self, log_mass: f64, mean: &[impl Copy + Into<f64>]) {
        let gap = (self.log_mass - log_mass).abs();
        self.log_mass = self.log_mass.max(log_mass) + (-gap).exp().ln_1p();
        let share = (log_mass - self.log_mass).exp();
        self.mean.resize(mean.len(), 0.0);
        for (own, &value) in self.mean.iter_mut().zip(mean) {
            *own += share * (value.into() - *own);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The definition, in f64, where these scores cannot overflow.
    fn pool_directly(patches: &[(f32, f32)]) -> f64 {
        let weight = |score: f32| f64::from(score).exp();
        let total: f64 = patches.iter().map(|&(score, _)| weight(score)).sum();
        let terms = patches.iter().map(|&(s, h)| weight(s) * f64::from(h));
        terms.sum::<f64>() / total
    }

    #[test]
    fn softmax_survives_scores_that_overflow_exp() {
        let shares = softmax(&[1000.0, 1000.0 + 3_f32.ln(), -1000.0]);
        for (share, expected) in shares.iter().zip([0.25, 0.75, 0.0]) {
            assert!((share - expected).abs() < 1e-4, "{shares:?}");
        }
    }

    #[test]
    fn a_gate_keeps_what_is_strictly_above_its_quantile() {
        let scores = [4.0, 1.0, 3.0, 2.0, 5.0];
        assert_eq!(above_quantile(&scores, 0.5).unwrap(), [true, false, false, false, true]);
        assert_eq!(above_quantile(&scores, 0.4).unwrap(), [true, false, true, false, true]);
        assert_eq!(above_quantile(&[2.0, 2.0], 0.5), None);
    }

    proptest! {
        #[test]
        fn any_chunking_pools_like_the_whole_bag(
            patches in prop::collection::vec((-200_f32..200.0, -9_f32..9.0), 1..200),
            chunk_size in 1_usize..50,
        ) {
            let mut pool = RunningPool::default();
            for chunk in patches.chunks(chunk_size) {
                let scores: Vec<_> = chunk.iter().map(|&(score, _)| score).collect();
                pool.add(&scores, &[pool_directly(chunk) as f32]);
            }
            let pooled = f64::from(pool.pooled().sum::<f32>());
            prop_assert!((pooled - pool_directly(&patches)).abs() < 1e-5);
        }
    }
}
