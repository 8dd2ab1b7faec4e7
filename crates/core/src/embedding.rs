//! How patches lie relative to one another in a model's embedding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Vec2};
use crate::layout::{Layout, Unit};

/// The cosine of the angle between two vectors, or 0 if either is all zeros.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if lengths > 0.0 { (dot(a, b) / lengths) as f32 } else { 0.0 }
}

/// The plane in which some vectors vary most: their first two principal components.
pub struct Plane {
    axes: [Vec<f32>; 2],
    explained: [f32; 2],
}

/// A slide's patches as points in their [`Plane`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    /// Each patch as a small square, so that it is drawn and picked as on a map.
    pub layout: Arc<Layout>,
    /// The share of the variance along each axis.
    pub explained: [f32; 2],
}

impl Plane {
    /// Finds the plane of `rows`, each `width` long, by power iteration.
    pub fn of(mut rows: Vec<f32>, width: usize) -> Self {
        let count = (rows.len() / width) as f32;
        let mut mean = vec![0.0; width];
        rows.chunks(width).for_each(|row| add(&mut mean, row, count.recip()));
        rows.chunks_mut(width).for_each(|row| add(row, &mean, -1.0));

        let total = dot(&rows, &rows).max(f64::MIN_POSITIVE);
        let [(first, along_first), (second, along_second)] = [(); 2].map(|()| {
            let axis = main_axis(&rows, width);
            let mut variance = 0.0;
            for row in rows.chunks_mut(width) {
                let along = dot(row, &axis);
                variance += along * along;
                add(row, &axis, -along as f32);
            }
            (axis, (variance / total) as f32)
        });
        Self { axes: [first, second], explained: [along_first, along_second] }
    }

    /// Where a vector falls.
    pub fn project(&self, vector: &[f32]) -> Vec2 {
        self.axes.each_ref().map(|axis| dot(vector, axis)).into()
    }

    /// Lays out [projected](Self::project) patches, smaller the more there are.
    pub fn scatter(&self, points: &[Vec2]) -> Scatter {
        let extent = Rect::around(points.iter().copied()).unwrap_or_default().size();
        let across = (4.0 * (points.len() as f64).sqrt()).clamp(50.0, 400.0);
        let side = Some(extent.x.max(extent.y) / across).filter(|&side| side > 0.0).unwrap_or(1.0);
        let corners = points.iter().map(|&point| point - Vec2::splat(side / 2.0)).collect();
        Scatter {
            layout: Arc::new(Layout::new(corners, Unit::Grid, Some(side))),
            explained: self.explained,
        }
    }
}

/// The unit vector along which centred rows vary most, or zeros if they do not vary.
fn main_axis(rows: &[f32], width: usize) -> Vec<f32> {
    const MOST_STEPS: usize = 200;
    const SETTLED: f64 = 1e-4;

    let mut random = fastrand::Rng::with_seed(1);
    let mut axis = Vec::from_iter((0..width).map(|_| random.f32() - 0.5));
    for _ in 0..MOST_STEPS {
        let mut next = vec![0.0; width];
        rows.chunks(width).for_each(|row| add(&mut next, row, dot(row, &axis) as f32));
        let length = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
        for value in &mut next {
            *value = (f64::from(*value) / length) as f32;
        }

        let mut change = std::mem::replace(&mut axis, next);
        add(&mut change, &axis, -1.0);
        if dot(&change, &change).sqrt() < SETTLED {
            break;
        }
    }
    axis
}

/// In f64, so that squares of finite values stay finite, and in lanes, so that it is vectorised.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let product = |(&a, &b): (&f32, &f32)| f64::from(a) * f64::from(b);
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        lanes.iter_mut().zip(a.iter().zip(b)).for_each(|(lane, pair)| *lane += product(pair));
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(product)).sum()
}

fn add(sum: &mut [f32], vector: &[f32], factor: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn patches_that_are_all_alike_fall_on_one_point() {
        let plane = Plane::of([1.0, 2.0, 3.0].repeat(4), 3);
        let scatter = plane.scatter(&[plane.project(&[1.0, 2.0, 3.0]); 4]);
        assert_eq!(scatter.layout.bounds(), Rect::square(Vec2::splat(-0.5), 1.0));
        assert_eq!(scatter.explained.map(f32::to_bits), [0; 2]);
    }

    proptest! {
        #[test]
        fn a_turned_box_is_seen_along_its_two_longest_sides(turn in 0_f32..6.0, shift in -9_f32..9.0) {
            // The corners of a box with half-sides 3, 2 and 1, among 11 dimensions.
            let sign = |corner: usize, bit: usize| [-1.0, 1.0][corner >> bit & 1];
            let rows = Vec::from_iter((0..8).map(|corner| {
                let [x, y, z] = [3.0 * sign(corner, 0), 2.0 * sign(corner, 1), sign(corner, 2)];
                let (mut row, (sin, cos)) = ([shift; 11], turn.sin_cos());
                (row[1], row[9], row[4]) = (x * cos - z * sin, x * sin + z * cos, y + shift);
                row
            }));
            let plane = Plane::of(rows.concat(), 11);
            let diagonal = plane.project(&rows[7]) - plane.project(&rows[0]);
            prop_assert!((diagonal.x.abs() - 6.0).abs() < 1e-2 && (diagonal.y.abs() - 4.0).abs() < 1e-2);
            prop_assert!((plane.explained[0] - 9.0 / 14.0).abs() < 1e-4);
            prop_assert!((plane.explained[1] - 4.0 / 14.0).abs() < 1e-4);
        }
    }
}
