//! How well scores put positives above negatives.

/// The corners of the ROC curve, as `[false positive rate, true positive rate]` from `[0, 0]` to
/// `[1, 1]`. Tied scores give a slope. `None` unless there are positives and negatives.
pub fn roc_curve(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<Vec<[f64; 2]>> {
    let (counts, [negatives, positives]) = counts_from_the_top(scored)?;
    let rates = counts.iter().map(|[x, y]| [x / negatives, y / positives]);
    Some([[0.0; 2]].into_iter().chain(rates).collect())
}

/// The area under [`roc_curve`]: the chance that a positive outscores a negative, with ties
/// counting half.
pub fn auc(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<f64> {
    Some(roc_curve(scored)?.array_windows().map(|[a, b]| (b[0] - a[0]) * a[1].midpoint(b[1])).sum())
}

/// The corners of the precision-recall curve, as `[recall, precision]`. It goes in steps, since
/// precision is not linear between thresholds.
pub fn precision_recall_curve(
    scored: impl IntoIterator<Item = (f32, bool)>,
) -> Option<Vec<[f64; 2]>> {
    let (counts, [_, positives]) = counts_from_the_top(scored)?;
    let mut recall = 0.0;
    let steps = counts.iter().flat_map(|[wrong, found]| {
        let before = std::mem::replace(&mut recall, found / positives);
        [before, recall].map(|recall| [recall, found / (found + wrong)])
    });
    Some(steps.collect())
}

/// The area under [`precision_recall_curve`].
pub fn average_precision(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<f64> {
    Some(precision_recall_curve(scored)?.array_windows().map(|[a, b]| (b[0] - a[0]) * b[1]).sum())
}

/// `[negatives, positives]` at or above each different score, and in all, if there are both.
fn counts_from_the_top(
    scored: impl IntoIterator<Item = (f32, bool)>,
) -> Option<(Vec<[f64; 2]>, [f64; 2])> {
    let mut scored = Vec::from_iter(scored);
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut counts, mut so_far) = (Vec::new(), [0.0; 2]);
    for tied in scored.chunk_by(|a, b| a.0 <= b.0) {
        for &(_, is_positive) in tied {
            so_far[usize::from(is_positive)] += 1.0;
        }
        counts.push(so_far);
    }
    so_far.iter().all(|&count| count > 0.0).then_some((counts, so_far))
}
