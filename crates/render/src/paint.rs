//! Paints patches as squares, in time proportional to patches plus pixels however they overlap.
//!
//! A line sweeps down the image. Where a square starts or ends, it changes two entries of a row
//! of differences, whose running sum is the count and the total level of the squares over each
//! pixel. Rows in which nothing starts or ends repeat the row above.

use std::collections::BTreeSet;
use std::ops::Range;

use milscope_core::geometry::Transform;
use milscope_core::layout::Layout;

use crate::layer::Overlap;
use crate::pixmap::Rgba;
use crate::{Layer, Pixmap};

/// Squares at least this many pixels wide are parted by a one-pixel gap, unless they overlap.
const GAP_FROM: f64 = 10.0;

/// Paints `layer` over `image`, leaving the pixels between patches as they are.
pub fn paint(image: &mut Pixmap, layout: &Layout, layer: &Layer, image_from_slide: Transform) {
    let mut sweep = |keep: &dyn Fn(u8) -> bool| {
        let edges = edges(image, layout, layer, image_from_slide, keep);
        fill(image, &edges, layer);
    };
    match layer.overlap {
        Overlap::Average => sweep(&|_| true),
        Overlap::Highest => {
            for category in layer.levels.iter().copied().collect::<BTreeSet<_>>() {
                sweep(&|level| level == category);
            }
        }
    }
}

/// The top or bottom side of a square.
#[derive(Clone)]
struct Edge {
    columns: Range<u32>,
    level: u8,
    /// 1 for a top, -1 for a bottom.
    sign: i8,
}

/// For each row of the image and one below it, the edges there.
fn edges(
    image: &Pixmap,
    layout: &Layout,
    layer: &Layer,
    image_from_slide: Transform,
    keep: impl Fn(u8) -> bool,
) -> Vec<Vec<Edge>> {
    let side = layout.drawn_size() * image_from_slide.scale;
    let gap = if side >= GAP_FROM && !layout.overlaps() { 1.0 } else { 0.0 };
    // Both ends snap to pixels, so neighbours meet exactly. A square is never thinner than one.
    let span = |start: f64, limit: f64| {
        let first = (start + 0.5).floor();
        let end = ((start + side + 0.5).floor() - gap).max(first + 1.0);
        first.clamp(0.0, limit) as u32..end.clamp(0.0, limit) as u32
    };

    let size = image.size();
    let mut edges = vec![Vec::new(); image.height() + 1];
    for (&corner, &level) in layout.corners().iter().zip(&layer.levels) {
        let corner = image_from_slide.point(corner);
        let (columns, rows) = (span(corner.x, size.x), span(corner.y, size.y));
        if !columns.is_empty() && !rows.is_empty() && keep(level) {
            for (row, sign) in [(rows.start, 1), (rows.end, -1)] {
                let columns = columns.clone();
                edges[row as usize].push(Edge { columns, level, sign });
            }
        }
    }
    edges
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

    fn colour(self, layer: &Layer) -> Option<Rgba> {
        let mean = (self.levels + self.count / 2).checked_div(self.count)?;
        Some(layer.palette[mean as usize].to_rgba())
    }
}

fn fill(image: &mut Pixmap, edges: &[Vec<Edge>], layer: &Layer) {
    let mut differences = vec![Cover::default(); image.width() + 1];
    let mut runs: Vec<(Range<usize>, Rgba)> = Vec::new();
    for (row, edges) in image.rows_mut().zip(edges) {
        for Edge { columns, level, sign } in edges {
            let (count, levels) = (i32::from(*sign), i32::from(*sign) * i32::from(*level));
            differences[columns.start as usize].add(count, levels);
            differences[columns.end as usize].add(-count, -levels);
        }
        if !edges.is_empty() {
            runs.clear();
            let (mut start, mut cover) = (0, Cover::default());
            for (column, change) in differences.iter().enumerate() {
                if *change != Cover::default() {
                    runs.extend(cover.colour(layer).map(|colour| (start..column, colour)));
                    cover.add(change.count, change.levels);
                    start = column;
                }
            }
        }
        for (columns, colour) in &runs {
            row[columns.clone()].fill(*colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use milscope_core::geometry::Vec2;
    use milscope_core::layout::Unit;
    use proptest::prelude::*;

    use super::*;

    /// The grey of each pixel, or `None` where nothing was painted.
    fn painted(
        squares: &[(i8, i8, u8)],
        side: f64,
        overlap: Overlap,
        scale: f64,
    ) -> Vec<Option<u8>> {
        let corners = squares.iter().map(|&(x, y, _)| Vec2::new(x.into(), y.into()));
        let layout = Layout::new(corners.collect(), Unit::Pixel, Some(side));
        let layer = Layer::greys(squares.iter().map(|square| square.2).collect(), overlap);
        let mut image = Pixmap::filled(24, 16, [0; 4]);
        paint(&mut image, &layout, &layer, Transform::scaling(scale));
        let pixels = image.as_bytes().as_chunks().0.iter();
        pixels.map(|&[grey, _, _, alpha]| (alpha > 0).then_some(grey)).collect()
    }

    #[test]
    fn a_patch_smaller_than_a_pixel_is_still_seen() {
        let pixels = painted(&[(100, 0, 7)], 1.0, Overlap::Average, 0.05);
        assert_eq!(pixels.iter().flatten().count(), 1);
        assert_eq!(pixels[5], Some(7));
    }

    #[test]
    fn large_neighbours_are_parted_by_one_pixel() {
        let pixels = painted(&[(0, 0, 1), (1, 0, 2)], 1.0, Overlap::Average, 12.0);
        assert_eq!(pixels[10..13], [Some(1), None, Some(2)]);
    }

    proptest! {
        #[test]
        fn the_sweep_paints_what_asking_each_pixel_would(
            squares in prop::collection::vec((-8_i8..28, -8_i8..20, any::<u8>()), 1..40),
            side in 1_i8..10,
            overlap in prop_oneof![Just(Overlap::Average), Just(Overlap::Highest)],
        ) {
            let expected = (0..16).flat_map(|y| (0..24).map(move |x| (x, y))).map(|(x, y)| {
                let over: Vec<_> = (squares.iter())
                    .filter(|s| (s.0..s.0 + side).contains(&x) && (s.1..s.1 + side).contains(&y))
                    .map(|s| f64::from(s.2))
                    .collect();
                let highest = over.iter().copied().reduce(f64::max)?;
                Some(match overlap {
                    Overlap::Average => (over.iter().sum::<f64>() / over.len() as f64).round(),
                    Overlap::Highest => highest,
                } as u8)
            });
            prop_assert_eq!(painted(&squares, side.into(), overlap, 1.0), Vec::from_iter(expected));
        }
    }
}
