//! The field in which most cells are positive, which is where Ki-67 is often scored.

use serde::Serialize;

use super::{Call, Census, Count};
use crate::geometry::Vec2;

/// The steps to a radius by which a field is moved in the search.
const STEPS: f64 = 8.0;

/// A circle, and the cells whose centres are in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct HotSpot {
    /// In the slide's pixels.
    pub centre: Vec2,
    /// Likewise.
    pub radius: f64,
    /// Those cells.
    #[serde(flatten)]
    pub count: Count,
}

impl HotSpot {
    /// The field with the highest share of positive cells, if any has one. Only those with at least half as
    /// many cells as the fullest take part, since a few cells at the tissue's edge can have any share.
    pub fn find(census: &Census, radius: f64) -> Option<Self> {
        let (area, step) = (census.cells.area.rect(), radius / STEPS);
        let [columns, rows] =
            <[f64; 2]>::from(area.size() / step).map(|length| length as usize + 1);
        let centre =
            |column: usize, row: usize| area.min + Vec2::new(column as f64, row as f64) * step;
        let mut fields = vec![[0_u32; 2]; columns * rows];
        for (cell, call, _) in census.each().filter(|&(_, call, _)| call != Call::Ignored) {
            let Vec2 { x, y } = (cell.centre - area.min) / step;
            for row in (y - STEPS).ceil() as usize..rows.min((y + STEPS) as usize + 1) {
                let reach = (STEPS * STEPS - (row as f64 - y).powi(2)).max(0.0).sqrt();
                let line = fields[row * columns..][..columns].iter_mut();
                for field in line.take((x + reach) as usize + 1).skip((x - reach).ceil() as usize) {
                    field[usize::from(call == Call::Negative)] += 1;
                }
            }
        }
        // A field lies within the area, or as nearly so as it can.
        let is_within = |at: usize, count: usize| {
            at.min(count - 1 - at) >= ((count - 1) / 2).min(STEPS as usize)
        };
        let fields = fields.iter().copied().enumerate().filter(|&(index, _)| {
            is_within(index % columns, columns) && is_within(index / columns, rows)
        });
        let fullest = fields.clone().map(|(_, [positive, negative])| positive + negative).max()?;
        let share = |[positive, negative]: [u32; 2]| {
            (f64::from(positive) / f64::from(positive + negative), positive)
        };
        let eligible = fields.filter(|&(_, [positive, negative])| {
            positive > 0 && 2 * (positive + negative) >= fullest
        });
        let (index, [positive, negative]) = eligible
            .reduce(|best, next| if share(next.1) > share(best.1) { next } else { best })?;
        Some(Self {
            centre: centre(index % columns, index / columns),
            radius,
            count: Count::new(positive as usize, negative as usize),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::ihc::{Area, Cell, Cells, Gates, Resolution};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn a_crowd_of_positive_cells_is_found_and_a_stray_one_is_not(place in [200.0..400.0, 200.0..400.0], seed: u64) {
            let (mut random, crowd) = (fastrand::Rng::with_seed(seed), Vec2::from(place));
            let cell = |centre, is_positive| Cell { size: 9, is_positive, centre, ..Cell::default() };
            let mut all = Vec::from_iter((0..2000).map(|_| {
                let centre = Vec2::new(random.f64(), random.f64()) * 400.0 + Vec2::splat(100.0);
                cell(centre, random.f64() < if (centre - crowd).length() < 50.0 { 0.8 } else { 0.1 })
            }));
            all.push(cell(Vec2::splat(620.0), true));
            let cells = Cells { all, area: Area { corner: [100; 2], size: [600; 2] }, threshold: 0, automatic_marker: None };
            let census = Census::new(Arc::new(cells), Gates { least: Some(0), ..Gates::default() }, Resolution::X40);
            let spot = HotSpot::find(&census, 50.0).unwrap();
            prop_assert!((spot.centre - crowd).length() < 20.0);
            prop_assert_eq!(spot.count, census.count(|centre| (centre - spot.centre).length() <= 50.0));
        }
    }
}
