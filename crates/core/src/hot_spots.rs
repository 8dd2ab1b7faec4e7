//! Connected regions of high attention.

use crate::attention::Attention;
use crate::geometry::Rect;
use crate::layout::Layout;
use crate::what_if::selection;

/// Hot patches that touch one another, if only at a corner.
#[derive(Clone, Debug, PartialEq)]
pub struct HotSpot {
    /// The most attended of them is first.
    pub patches: Vec<usize>,
    /// Their share of the attention, if the scores are attention.
    pub share: Option<f32>,
    /// The rectangle around them.
    pub bounds: Rect,
}

/// A slide's hot spots, those with the most attention first.
///
/// A patch is hot if it is in the top tenth and has more than an even share of the attention.
pub fn hot_spots(attention: &Attention, layout: &Layout) -> Vec<HotSpot> {
    let count = attention.ranking.len();
    let is_hot = |&patch: &usize| attention.share(patch).is_none_or(|own| own * count as f32 > 1.0);
    let hot = attention.ranking[..count.div_ceil(10)].iter().copied().take_while(is_hot);

    let (mut unclaimed, mut spots) = (selection(count, hot.clone()), Vec::new());
    for peak in hot {
        let mut patches = Vec::from_iter(Some(peak).filter(|&peak| unclaimed[peak]));
        unclaimed.remove(peak);
        let mut visited = 0;
        while let Some(&patch) = patches.get(visited) {
            for neighbour in layout.touching(layout.square(patch)) {
                if unclaimed[neighbour] {
                    unclaimed.remove(neighbour);
                    patches.push(neighbour);
                }
            }
            visited += 1;
        }
        if let Some(bounds) = layout.bounds_of(patches.iter().copied()) {
            let share = patches.iter().map(|&patch| attention.share(patch)).sum();
            spots.push(HotSpot { patches, share, bounds });
        }
    }
    let weight = |spot: &HotSpot| spot.share.unwrap_or(spot.patches.len() as f32);
    spots.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    spots
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Vec2;
    use crate::layout::Unit;

    fn spots(peaks: &[(usize, f32)]) -> Vec<HotSpot> {
        let corners = (0..100).map(|i| Vec2::new(f64::from(i % 10), f64::from(i / 10)) * 50.0);
        let mut scores = vec![0.0; 100];
        for &(patch, weight) in peaks {
            scores[patch] = weight.ln();
        }
        hot_spots(&Attention::new(scores), &Layout::new(corners.collect(), Unit::Pixel, None))
    }

    #[test]
    fn corners_connect_and_the_total_share_decides_the_order() {
        // 29 and 30 are at opposite sides of the grid.
        let found = spots(&[(29, 50.0), (30, 14.0), (0, 10.0), (11, 20.0), (12, 15.0)]);
        let patches = Vec::from_iter(found.iter().map(|spot| &spot.patches[..]));
        assert_eq!(patches, [&[29][..], &[11, 0, 12], &[30]]);
        assert!((found[1].share.unwrap() - 45.0 / 204.0).abs() < 1e-6);
        assert_eq!(found[1].bounds.max, Vec2::new(150.0, 100.0));
    }

    #[test]
    fn even_attention_has_none() {
        assert_eq!(spots(&[]), []);
    }
}
