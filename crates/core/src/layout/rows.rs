//! Finds the patches in a part of a slide without looking at the others.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::geometry::Vec2;

/// Patches sorted into rows whose corners have one `y`, from the top left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rows {
    patches: Vec<u32>,
    /// The left side of each of `patches`.
    lefts: Vec<f64>,
    /// Each row's top, and its part of `patches`.
    parts: Vec<(f64, Range<u32>)>,
}

/// Patches whose tops are level, from left to right.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The `y` of their corners.
    pub top: f64,
    patches: &'a [u32],
    lefts: &'a [f64],
}

impl Rows {
    pub fn new(corners: &[Vec2]) -> Self {
        let mut sorted = Vec::from_iter(corners.iter().zip(0_u32..));
        sorted.sort_unstable_by(|(a, _), (b, _)| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
        let mut end = 0;
        let rows = sorted.chunk_by(|(a, _), (b, _)| a.y.total_cmp(&b.y).is_eq()).map(|row| {
            let start = end;
            end += row.len() as u32;
            (row[0].0.y, start..end)
        });
        let (lefts, patches) = sorted.iter().map(|&(corner, patch)| (corner.x, patch)).unzip();
        Self { patches, lefts, parts: rows.collect() }
    }

    pub fn within(&self, tops: Range<f64>) -> impl Iterator<Item = Row<'_>> + Clone {
        self.parts[span(&self.parts, |row| row.0, tops)].iter().map(|(top, part)| {
            let part = part.start as usize..part.end as usize;
            Row { top: *top, patches: &self.patches[part.clone()], lefts: &self.lefts[part] }
        })
    }
}

impl<'a> Row<'a> {
    /// Each patch whose left side is within `lefts`, and that side.
    pub fn within(self, lefts: Range<f64>) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        span(self.lefts, |&left| left, lefts)
            .map(move |place| (self.patches[place] as usize, self.lefts[place]))
    }
}

/// The part of `sorted` whose keys are within `keys`.
fn span<T>(sorted: &[T], key: impl Fn(&T) -> f64, keys: Range<f64>) -> Range<usize> {
    let start = sorted.partition_point(|item| key(item) < keys.start);
    start..start + sorted[start..].partition_point(|item| key(item) < keys.end)
}
