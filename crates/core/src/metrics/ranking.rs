//! How well scores put positives above negatives.

/// The corners of the ROC curve, as `[false positive rate, true positive rate]` from `[0, 0]` to
/// `[1, 1]`. Tied scores give a slope. `None` unless there are positives and negatives.
pub fn roc_curve(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<Vec<[f64; 2]>> {
    let mut scored = Vec::from_iter(scored);
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut counts = vec![[0.0; 2]];
    let mut so_far = [0.0; 2];
    for tied in scored.chunk_by(|a, b| a.0 <= b.0) {
        for &(_, is_positive) in tied {
            so_far[usize::from(is_positive)] += 1.0;
        }
        counts.push(so_far);
    }
    let [negatives, positives] = so_far;
    (negatives > 0.0 && positives > 0.0)
        .then(|| counts.iter().map(|[x, y]| [x / negatives, y / positives]).collect())
}

/// The area under [`roc_curve`]: the chance that a positive outscores a negative, with ties
/// counting half.
pub fn auc(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<f64> {
    Some(roc_curve(scored)?.array_windows().map(|[a, b]| (b[0] - a[0]) * a[1].midpoint(b[1])).sum())
}
