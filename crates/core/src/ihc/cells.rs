//! From a mask to its cells.
//!
//! A cell is a group of red or blue pixels that touch, if only at a corner, with whatever they enclose.
//! Each row is cut into runs that are all cell or all gap, and runs are then joined, so the work after
//! one pass over the pixels is small.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::gates::automatic_marker_gate;
use super::{Area, Raster};
use crate::geometry::{Rect, Vec2};

/// With more green than this, a pixel is on a boundary.
const BOUNDARY: u8 = 80;
/// A group of no more pixels than this is noise.
const NOISE: u32 = 4;
/// The number of the set that holds all gaps that reach the edge.
const OUTSIDE: usize = 0;

/// Some pixels of one row of the slide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// Which row.
    pub row: u32,
    /// Which of its pixels.
    pub columns: Range<u32>,
}

/// One cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// Its pixels, from the top.
    pub spans: Vec<Span>,
    /// How many they are.
    pub size: u32,
    /// Whether at least as many are red as blue.
    pub is_positive: bool,
    /// The marker's brightest among them, or 0 without one.
    pub marker: u8,
    /// Their mean.
    pub centre: Vec2,
    /// Around them.
    pub bounds: Rect,
}

/// All that a mask shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cells {
    /// In the order of their first pixels.
    pub all: Vec<Cell>,
    /// Where they were looked for.
    pub area: Area,
    /// What a pixel's red and blue had to exceed together.
    pub threshold: u16,
    /// DeepLIIF's choice of a marker gate, if there was a marker.
    pub automatic_marker: Option<u8>,
}

/// A search for [`Cells`] that can be taken a few rows at a time.
pub struct Search<'a> {
    mask: &'a Raster,
    marker: Option<&'a Raster>,
    threshold: u16,
    /// Each has the set whose number is one more than its index.
    runs: Vec<Stretch>,
    /// The indices of those of the last row that was read.
    above: Range<usize>,
    rows_read: u32,
    sets: Sets,
    /// How many of the marker's pixels have each brightness.
    brightnesses: [u32; 256],
}

/// A run of one row.
struct Stretch {
    span: Span,
    is_cell: bool,
    /// Its red pixels less its blue ones.
    balance: i32,
    marker: u8,
}

impl Span {
    /// The same in the slide's coordinates.
    pub fn rect(&self) -> Rect {
        Area { corner: [self.columns.start, self.row], size: [self.columns.len() as u32, 1] }.rect()
    }
}

impl Cell {
    fn of(runs: &[&Stretch]) -> Self {
        let mut spans = Vec::<Span>::new();
        for Stretch { span, .. } in runs {
            match spans.last_mut() {
                Some(last) if (last.row, last.columns.end) == (span.row, span.columns.start) => {
                    last.columns.end = span.columns.end;
                }
                _ => spans.push(span.clone()),
            }
        }
        let size: u32 = spans.iter().map(|span| span.columns.len() as u32).sum();
        let moment = spans.iter().fold(Vec2::default(), |sum, span| {
            sum + span.rect().centre() * span.columns.len() as f64
        });
        Self {
            size,
            is_positive: runs.iter().map(|run| run.balance).sum::<i32>() >= 0,
            marker: runs.iter().map(|run| run.marker).max().unwrap_or(0),
            centre: moment / size.into(),
            bounds: spans.iter().map(Span::rect).reduce(Rect::union).unwrap_or_default(),
            spans,
        }
    }
}

impl Raster {
    /// Whether it could be a mask, in which what is bright is mostly in strong colours.
    pub fn may_be_a_mask(&self) -> bool {
        let ranges = self
            .pixels()
            .iter()
            .map(|&[red, green, blue]| (red.min(green).min(blue), red.max(green).max(blue)));
        ranges
            .filter(|&(_, most)| most > 100)
            .map(|(least, most)| if least > most / 2 { -1 } else { 1 })
            .sum::<i64>()
            >= 0
    }
}

impl Cells {
    /// The whole of a [`Search`].
    pub fn find(mask: &Raster, marker: Option<&Raster>, threshold: u16) -> Self {
        Search::new(mask, marker, threshold).finish()
    }

    /// The index of the one that covers a point.
    pub fn at(&self, point: Vec2) -> Option<usize> {
        self.all.iter().position(|cell| {
            cell.bounds.contains(point) && cell.spans.iter().any(|span| span.rect().contains(point))
        })
    }
}

impl<'a> Search<'a> {
    /// A `marker` covers the same area as the mask.
    pub fn new(mask: &'a Raster, marker: Option<&'a Raster>, threshold: u16) -> Self {
        Self {
            mask,
            marker,
            threshold,
            runs: Vec::new(),
            above: 0..0,
            rows_read: 0,
            sets: Sets(vec![OUTSIDE]),
            brightnesses: [0; 256],
        }
    }

    /// Reads about so many more pixels, and says whether any are left.
    pub fn advance(&mut self, pixels: u32) -> bool {
        let [width, height] = self.mask.area.size;
        for _ in 0..pixels.div_ceil(width).min(height - self.rows_read) {
            let first = self.runs.len();
            self.cut_row();
            self.join_row(first..self.runs.len());
            self.rows_read += 1;
        }
        self.rows_read < height
    }

    fn cut_row(&mut self) {
        let (Area { corner: [mut start, top], .. }, threshold) = (self.mask.area, self.threshold);
        let [pixels, mut markers] = [Some(self.mask), self.marker].map(|picture| {
            picture.and_then(|own| own.rows().nth(self.rows_read as usize)).unwrap_or_default()
        });
        let is_cell = |&[red, green, blue]: &[u8; 3]| {
            u16::from(red) + u16::from(blue) > threshold && green <= BOUNDARY
        };
        for run in pixels.chunk_by(|a, b| is_cell(a) == is_cell(b)) {
            let (is_cell, mut marker) = (is_cell(&run[0]), 0);
            for &[red, green, blue] in markers.split_off(..run.len()).unwrap_or_default() {
                let brightness = red.max(green).max(blue);
                self.brightnesses[usize::from(brightness)] += 1;
                marker = marker.max(brightness);
            }
            let balance = if is_cell {
                run.iter().map(|[red, _, blue]| if red >= blue { 1 } else { -1 }).sum()
            } else {
                0
            };
            let span = Span { row: top + self.rows_read, columns: start..start + run.len() as u32 };
            start = span.columns.end;
            self.runs.push(Stretch { span, is_cell, balance, marker });
            self.sets.0.push(self.runs.len());
        }
    }

    /// Cells are joined at corners too, and gaps only along sides.
    fn join_row(&mut self, row: Range<usize>) {
        let is_outermost = [0, self.mask.area.size[1] - 1].contains(&self.rows_read);
        for index in row.clone() {
            let Stretch { span: Span { ref columns, .. }, is_cell, .. } = self.runs[index];
            if !is_cell && (is_outermost || index == row.start || index + 1 == row.end) {
                self.sets.join(index + 1, OUTSIDE);
            }
            self.above.start += self.runs[self.above.clone()]
                .iter()
                .take_while(|other| other.span.columns.end < columns.start)
                .count();
            let reach = u32::from(is_cell);
            for other in self
                .above
                .clone()
                .take_while(|&other| self.runs[other].span.columns.start < columns.end + reach)
            {
                if self.runs[other].is_cell == is_cell
                    && columns.start < self.runs[other].span.columns.end + reach
                {
                    self.sets.join(index + 1, other + 1);
                }
            }
        }
        self.above = row;
    }

    /// Reads whatever is left.
    pub fn finish(mut self) -> Cells {
        while self.advance(u32::MAX) {}
        let Self { runs, mut sets, .. } = self;
        // A gap that does not reach the edge is a hole, and has a run of a cell on each side.
        for index in (0..runs.len()).filter(|&index| !runs[index].is_cell) {
            if sets.find(index + 1) != OUTSIDE {
                sets.join(index + 1, index);
                sets.join(index + 1, index + 2);
            }
        }
        let mut members = Vec::from_iter(
            (1..)
                .zip(&runs)
                .map(|(own, run)| (sets.find(own), run))
                .filter(|&(set, _)| set != OUTSIDE),
        );
        members.sort_by_key(|&(set, _)| set);
        let groups = members
            .chunk_by(|a, b| a.0 == b.0)
            .map(|group| Cell::of(&Vec::from_iter(group.iter().map(|&(_, run)| run))));
        Cells {
            all: groups.filter(|cell| cell.size > NOISE).collect(),
            area: self.mask.area,
            threshold: self.threshold,
            automatic_marker: self.marker.map(|_| automatic_marker_gate(&self.brightnesses)),
        }
    }
}

/// Disjoint sets, each of which is known by its lowest member.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|member| self.find(member));
        self.0[a.max(b)] = a.min(b);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The pixels that a flood from `seeds` reaches among those that are `open`, which it closes.
    fn flood(open: &mut Vec<[i32; 2]>, seeds: Vec<[i32; 2]>, reach: i32) -> Vec<[i32; 2]> {
        let (mut reached, mut next) = (seeds, 0);
        while let Some(&[x, y]) = reached.get(next) {
            reached
                .extend(open.extract_if(.., |[u, v]| (*u - x).pow(2) + (*v - y).pow(2) <= reach));
            next += 1;
        }
        reached
    }

    proptest! {
        #[test]
        fn runs_give_the_cells_that_flooding_gives([width, height] in [1_i32..22, 1..22], density in 0.2_f32..0.7, seed: u64) {
            let mut random = fastrand::Rng::with_seed(seed);
            let places = Vec::from_iter((0..height).flat_map(|y| (0..width).map(move |x| [x, y])));
            let votes = Vec::from_iter(places.iter().map(|_| i32::from(random.f32() < density) * if random.bool() { 1 } else { -1 }));
            let vote = |&[x, y]: &[i32; 2]| votes[(y * width + x) as usize];
            let bytes = votes.iter().flat_map(|vote| [[0, 0, 200], [200, 90, 0], [200, 0, 0]][(vote + 1) as usize]).collect();
            let mask = Raster { area: Area::of_size([width, height].map(i32::cast_unsigned)), bytes };

            let mut gaps = Vec::from_iter(places.iter().copied().filter(|place| vote(place) == 0));
            let edge = gaps.extract_if(.., |[x, y]| [0, width - 1].contains(x) || [0, height - 1].contains(y)).collect();
            let background = flood(&mut gaps, edge, 1);
            let (mut open, mut expected) = (Vec::from_iter(places.into_iter().filter(|place| !background.contains(place))), Vec::new());
            while !open.is_empty() {
                let first = open.remove(0);
                let cell = flood(&mut open, vec![first], 2);
                expected.extend((cell.len() > 4).then(|| (cell.len() as u32, cell.iter().map(vote).sum::<i32>() >= 0)));
            }
            let found = Cells::find(&mask, None, 120).all;
            prop_assert_eq!(Vec::from_iter(found.iter().map(|cell| (cell.size, cell.is_positive))), expected);
        }
    }
}
