//! Outlines on a slide, and the patches that they enclose.

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Vec2};
use crate::layout::Layout;

/// A polygon. A point is inside if an odd number of the rings enclose it, so inner rings are holes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Polygon {
    /// The last vertex of each is joined to its first.
    pub rings: Vec<Vec<Vec2>>,
}

impl Polygon {
    /// All that a disc passes over on its way from one point to another.
    pub fn stroke(from: Vec2, to: Vec2, radius: f64) -> Self {
        const CAP_SEGMENTS: u32 = 16;

        let heading = (to.y - from.y).atan2(to.x - from.x);
        let cap = |centre: Vec2, half_turns: f64| {
            (0..=CAP_SEGMENTS).map(move |step| {
                let half_turns = half_turns + f64::from(step) / f64::from(CAP_SEGMENTS);
                let (sin, cos) = (heading + half_turns * std::f64::consts::PI).sin_cos();
                centre + Vec2::new(cos, sin) * radius
            })
        };
        Self { rings: vec![cap(to, -0.5).chain(cap(from, 0.5)).collect()] }
    }

    /// The two ends of each side.
    fn sides(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let rings = self.rings.iter();
        rings.flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&a, &b)| [a, b]))
    }

    /// Whether a point is inside.
    pub fn contains(&self, Vec2 { x, y }: Vec2) -> bool {
        let is_passed = |[a, b]: &[Vec2; 2]| {
            (a.y <= y) != (b.y <= y) && a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y) <= x
        };
        self.sides().filter(is_passed).count() % 2 == 1
    }

    /// The patches whose centres are inside.
    pub fn patches(&self, layout: &Layout) -> Vec<usize> {
        let mut inside = Vec::new();
        self.probe(layout, &[Vec2::splat(0.5)], |patch, _| inside.push(patch));
        inside
    }

    /// Calls `found(patch, probe)` for each of each patch's `probes` that is inside. A probe is a
    /// point of the unit square, which stands for the patch.
    ///
    /// A line sweeps down the rows of patches, so only the sides that cross a row are compared
    /// with it, and only the patches that are inside are visited.
    pub fn probe(&self, layout: &Layout, probes: &[Vec2], mut found: impl FnMut(usize, usize)) {
        let Some(Rect { min, max }) = Rect::around(self.rings.iter().flatten().copied()) else {
            return;
        };
        let downwards = |[a, b]: [Vec2; 2]| if a.y <= b.y { [a, b] } else { [b, a] };
        let mut sides = Vec::from_iter(self.sides().map(downwards));
        sides.sort_unstable_by(|a, b| a[0].y.total_cmp(&b[0].y));

        for (probe, &place) in probes.iter().enumerate() {
            let offset = place * layout.drawn_size();
            let (mut ahead, mut crossed, mut crossings) =
                (sides.iter().peekable(), Vec::<&[Vec2; 2]>::new(), Vec::new());
            for row in layout.rows(min.y - offset.y..max.y - offset.y) {
                let y = row.top + offset.y;
                crossed.extend(std::iter::from_fn(|| ahead.next_if(|[top, _]| top.y <= y)));
                crossed.retain(|[_, bottom]| bottom.y > y);

                crossings.clear();
                crossings.extend(
                    crossed.iter().map(|[a, b]| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y)),
                );
                crossings.sort_unstable_by(f64::total_cmp);
                for [enter, leave] in crossings.as_chunks().0 {
                    for (patch, _) in row.within(enter - offset.x..leave - offset.x) {
                        found(patch, probe);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::layout::Unit;

    fn points(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Vec2>> {
        prop::collection::vec([0.0..40.0, 0.0..40.0].prop_map(Vec2::from), count)
    }

    /// By the angle that the ring subtends, which shares nothing with a sweep.
    fn winds_oddly(ring: &[Vec2], point: Vec2) -> bool {
        let angles = (0..ring.len()).map(|i| {
            let (a, b) = (ring[i] - point, ring[(i + 1) % ring.len()] - point);
            (a.x * b.y - a.y * b.x).atan2(a.x * b.x + a.y * b.y)
        });
        (angles.sum::<f64>() / std::f64::consts::TAU).round() as i32 % 2 != 0
    }

    proptest! {
        #[test]
        fn the_sweep_finds_the_centres_that_the_rings_wind_around(
            rings in prop::collection::vec(points(3..9), 1..3),
            corners in points(1..80),
        ) {
            let corners = Vec::from_iter(corners.iter().map(|c| Vec2::new(c.x, c.y.round())));
            let layout = Layout::new(corners, Unit::Pixel, Some(3.0));
            let expected = (0..layout.corners().len()).filter(|&patch| {
                let centre = layout.square(patch).centre();
                rings.iter().filter(|ring| winds_oddly(ring, centre)).count() % 2 == 1
            });
            let expected = BTreeSet::from_iter(expected);
            prop_assert_eq!(BTreeSet::from_iter(Polygon { rings }.patches(&layout)), expected);
        }

        #[test]
        fn a_stroke_covers_what_is_within_its_radius(ends in points(2..3), corners in points(1..80)) {
            let layout = Layout::new(corners, Unit::Pixel, Some(2.0));
            let covered = Polygon::stroke(ends[0], ends[1], 6.0).patches(&layout);
            for patch in 0..layout.corners().len() {
                let path = (0..=400).map(|i| ends[0] + (ends[1] - ends[0]) * (f64::from(i) / 400.0));
                let distances = path.map(|point| (point - layout.square(patch).centre()).length());
                let distance = distances.fold(f64::MAX, f64::min);
                prop_assert!((distance - 6.0).abs() < 0.1 || covered.contains(&patch) == (distance < 6.0));
            }
        }
    }
}
