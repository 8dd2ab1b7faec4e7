//! The spacing of patches, for files that do not state their size.

use crate::geometry::Vec2;

/// The commonest gap between neighbours in a row or a column; the smaller one on a tie.
///
/// CLAM starts a new grid for each piece of tissue, so the smallest gap or a common divisor would
/// measure the offset between two grids.
pub fn commonest_step(corners: &[Vec2]) -> Option<f64> {
    /// Fractional coordinates are rounded when stored, so equal steps differ slightly.
    const SAME_STEP: f64 = 1.0 + 2e-4;

    let mut gaps = gaps_along_lines(corners.iter().map(|corner| (corner.y, corner.x)));
    gaps.extend(gaps_along_lines(corners.iter().map(|corner| (corner.x, corner.y))));
    gaps.sort_unstable_by(f64::total_cmp);
    gaps.chunk_by(|smaller, larger| *larger <= smaller * SAME_STEP)
        .rev()
        .max_by_key(|run| run.len())
        .map(|run| run[run.len() / 2])
}

/// The gaps between consecutive points of each line, given `(line, position)` pairs.
fn gaps_along_lines(points: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut points: Vec<_> = points.collect();
    points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    points
        .array_windows()
        .filter(|[a, b]| a.0.total_cmp(&b.0).is_eq() && b.1 > a.1)
        .map(|[a, b]| b.1 - a.1)
        .collect()
}
