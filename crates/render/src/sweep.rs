//! Finds what covers each pixel, in time proportional to patches plus pixels however they overlap.
//!
//! A line sweeps down the image. Where a square starts or ends, it changes two entries of a row
//! of differences, whose running sum is the count and the total level of the squares over each
//! pixel. Rows in which nothing starts or ends repeat the row above.

use std::ops::Range;

use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::layout::{Layout, Row};

/// A little more, since the middle of a centred map falls on half a pixel, where rounding errors
/// would send one square's end and the next one's start different ways.
const HALF: f64 = 0.500_001;

/// Columns of one row of pixels, and the mean level of the patches over them.
pub(crate) type Run = (Range<usize>, u8);

/// Patches as squares on an image.
#[derive(Clone, Copy)]
pub(crate) struct Squares<'a> {
    pub layout: &'a Layout,
    pub image_from_slide: Transform,
    /// The pixels left off the right and the bottom of each.
    pub gap: f64,
}

impl Squares<'_> {
    /// Gives `emit` each row's number and runs. Patches whose `level` is `None` are left out.
    pub fn sweep(
        self,
        [width, height]: [usize; 2],
        level: impl Fn(usize) -> Option<u8>,
        mut emit: impl FnMut(usize, &[Run]),
    ) {
        let Transform { scale, offset } = self.image_from_slide;
        let side = self.layout.drawn_size() * scale;
        // Both ends snap to pixels, so neighbours meet exactly. A square is never thinner than one.
        let span = |start: f64| {
            let first = (start + HALF).floor();
            [first, ((start + side + HALF).floor() - self.gap).max(first + 1.0)]
        };
        let corners = Rect { min: Vec2::splat(-side), max: Vec2::new(width as f64, height as f64) };
        let Rect { min, max } = self.image_from_slide.inverse().rect(corners.grown(1.0));

        let rows = self.layout.rows(min.y..max.y).peekable();
        let mut edges = [(rows.clone(), 1), (rows, -1)];
        let (mut differences, mut runs) = (vec![Cover::default(); width + 1], Vec::new());
        for y in 0..height {
            let mut has_changed = false;
            for (end, (rows, sign)) in edges.iter_mut().enumerate() {
                let is_reached = |row: &Row| span(row.top * scale + offset.y)[end] <= y as f64;
                while let Some(row) = rows.next_if(is_reached) {
                    for (patch, left) in row.within(min.x..max.x) {
                        let Some(level) = level(patch) else { continue };
                        let [first, last] =
                            span(left * scale + offset.x).map(|x| (x as usize).min(width));
                        differences[first].add(*sign, *sign * i32::from(level));
                        differences[last].add(-*sign, -*sign * i32::from(level));
                        has_changed = true;
                    }
                }
            }
            if has_changed {
                find_runs(&differences, &mut runs);
            }
            emit(y, &runs);
        }
    }
}

/// The squares over a pixel, or the difference in them between one pixel and the next.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cover {
    count: i32,
    /// At most 255 times the limit on patches, which fits.
    levels: i32,
}

impl Cover {
    fn add(&mut self, count: i32, levels: i32) {
        self.count += count;
        self.levels += levels;
    }

    fn mean(self) -> Option<u8> {
        Some((self.levels + self.count / 2).checked_div(self.count)? as u8)
    }
}

fn find_runs(differences: &[Cover], runs: &mut Vec<Run>) {
    runs.clear();
    let (mut start, mut cover) = (0, Cover::default());
    for (column, change) in differences.iter().enumerate() {
        if *change != Cover::default() {
            runs.extend(cover.mean().map(|level| (start..column, level)));
            cover.add(change.count, change.levels);
            start = column;
        }
    }
}
