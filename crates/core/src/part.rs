//! What a model makes of some consecutive rows of a bag.
//!
//! Parts are computed apart, by chunks, threads or workers, and joined in the order of their rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::pooling::RunningPool;
use crate::profile::Moments;

/// A share of fewer rows is not worth the messages that it takes.
const LEAST_ROWS: usize = 384;
/// A larger share would keep a worker from stopping soon, and from evening out a slower one.
const MOST_ROWS: usize = 8192;

/// The results for some patches. The default is that of none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// `[branches][patches]`, before softmax.
    pub scores: Vec<Vec<f32>>,
    /// One for each branch.
    pub pools: Vec<RunningPool>,
    /// `[columns][patches]`, for the [terms](crate::evidence::Terms) of a linear head.
    pub terms: Vec<Vec<f32>>,
    /// Of a sample of their features, if the model has a profile to compare them with.
    pub moments: Option<Moments>,
}

impl Part {
    /// The number of patches.
    pub fn patches(&self) -> usize {
        self.scores.first().map_or(0, Vec::len)
    }

    /// Takes in the part that comes next.
    pub fn append(&mut self, next: Self) {
        fn pairwise<T: Default>(own: &mut Vec<T>, next: Vec<T>, join: impl Fn(&mut T, T)) {
            own.resize_with(own.len().max(next.len()), T::default);
            own.iter_mut().zip(next).for_each(|(own, next)| join(own, next));
        }

        pairwise(&mut self.scores, next.scores, Vec::extend);
        pairwise(&mut self.terms, next.terms, Vec::extend);
        pairwise(&mut self.pools, next.pools, |own, next| own.merge(&next));
        match (&mut self.moments, next.moments) {
            (Some(own), Some(next)) => own.merge(&next),
            (own, next) => *own = own.take().or(next),
        }
    }
}

/// Divides a bag's rows into shares, for `workers` that each take the next when they are free.
///
/// Each round of shares is half of what is left, so that all finish at about the same time
/// however their speeds differ.
pub fn shares(rows: usize, workers: usize) -> Vec<Range<usize>> {
    let (mut shares, mut start) = (Vec::new(), 0);
    while start < rows {
        let left = rows - start;
        let count = workers.min(left / LEAST_ROWS).max(1);
        let is_last = left < 2 * workers * LEAST_ROWS;
        let size = if is_last { left.div_ceil(count) } else { left / (2 * count) };
        for _ in 0..count {
            let end = rows.min(start + size.min(MOST_ROWS));
            shares.push(std::mem::replace(&mut start, end)..end);
        }
    }
    shares
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn shares_shrink_towards_the_end_and_a_small_bag_is_one() {
        let sizes = |rows| Vec::from_iter(shares(rows, 2).iter().map(Range::len));
        assert_eq!(sizes(10_000), [2500, 2500, 1250, 1250, 625, 625, 625, 625]);
        assert_eq!(sizes(700), [700]);
    }

    proptest! {
        #[test]
        fn shares_cover_each_row_once_and_in_order(rows in 1_usize..300_000, workers in 1_usize..20) {
            let shares = shares(rows, workers);
            prop_assert!(shares.iter().all(|share| (1..=MOST_ROWS).contains(&share.len())));
            prop_assert!(shares.into_iter().flatten().eq(0..rows));
        }
    }
}
