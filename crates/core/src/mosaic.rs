//! The squares in which a slide is fetched for the screen, whatever its own tiles and levels are.

use crate::geometry::{Rect, Vec2};

/// The side of a piece in its own pixels.
const SIDE: f64 = 512.0;

/// One square of a slide, reduced by a power of two. Coarser ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    /// 0 for the slide's own pixels, -1 for half as many across, and so on.
    zoom: i32,
    row: u32,
    column: u32,
}

impl Piece {
    /// The slide's pixels across one of its own.
    pub fn scale(self) -> f64 {
        0.5_f64.powi(self.zoom)
    }

    /// In the slide's pixels.
    pub fn area(self) -> Rect {
        let side = SIDE * self.scale();
        Rect::square(Vec2::new(self.column.into(), self.row.into()) * side, side)
    }

    /// Those that show a `window` of a slide of this `size`, where a pixel of the screen is `scale`
    /// of the slide's wide, more sharply than an overview of the scale `coarsest` does.
    ///
    /// They are in the order in which to fetch them: a few coarse ones, and then from the middle out.
    pub fn showing(window: Rect, scale: f64, size: Vec2, coarsest: f64) -> Vec<Self> {
        let zoom = -(scale.log2() + 0.3).floor().max(0.0) as i32;
        let covering = |zoom| {
            let side = Self { zoom, row: 0, column: 0 }.area().size().x;
            let span = |min: f64, max: f64, end: f64| {
                (min / side) as u32..(max.min(end) / side).ceil() as u32
            };
            let (columns, rows) = (
                span(window.min.x, window.max.x, size.x),
                span(window.min.y, window.max.y, size.y),
            );
            rows.flat_map(move |row| columns.clone().map(move |column| Self { zoom, row, column }))
        };
        let is_of_use = |piece: &Self| piece.scale() < coarsest && piece.area().meets(window);
        let mut pieces = Vec::from_iter(covering(zoom - 2).chain(covering(zoom)).filter(is_of_use));
        pieces.sort_by_key(|piece| {
            (piece.zoom, (piece.area().centre() - window.centre()).length() as u64)
        });
        pieces
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_few_pieces_cover_the_screen_sharply(
            corner in [-5e3..1e5, -5e3..1e5],
            zoom in -3.0..7.0_f64,
            probe in [0.0..1.0, 0.0..1.0],
        ) {
            let (scale, size) = (zoom.exp2(), Vec2::splat(1e5));
            let window = Rect::square(corner.into(), 1500.0 * scale);
            let pieces = Piece::showing(window, scale, size, 1000.0);
            prop_assert!(pieces.len() <= 49 + 9);
            prop_assert!(pieces.is_sorted_by_key(|piece| piece.zoom));

            let point = window.min + Vec2::from(probe) * window.size().x;
            let is_sharp = |piece: &Piece| piece.area().contains(point) && piece.scale() <= (1.24 * scale).max(1.0);
            prop_assert!(!Rect::of_size(size).contains(point) || pieces.iter().any(is_sharp));
        }
    }

    #[test]
    fn none_is_fetched_that_the_overview_is_as_good_as() {
        let size = Vec2::splat(1e5);
        assert_eq!(Piece::showing(Rect::of_size(size), 100.0, size, 64.0), []);
    }
}
