//! The numbers that are exported for each patch.

use std::borrow::Cow;

use milscope_core::look::Look;
use milscope_core::prediction::Prediction;

/// One number for each patch.
pub(crate) struct Measurement<'a> {
    /// Its column in a table.
    pub header: String,
    /// Its name in QuPath.
    pub title: String,
    /// Empty where scores have no shares.
    pub values: Cow<'a, [f32]>,
}

/// The score, share and percentile of each branch.
pub(crate) fn attention(prediction: &Prediction) -> Vec<Measurement<'_>> {
    let of_branches = prediction.branches.iter().enumerate().flat_map(|(branch, attention)| {
        let forms = [
            ("score", prediction.score_title(), &attention.scores[..]),
            ("attention", "Attention", attention.shares().unwrap_or_default()),
            ("percentile", "Percentile", &attention.percentiles[..]),
        ];
        forms.map(|(header, title, values)| {
            let (header, title) = match prediction.branches.len() {
                1 => (header.to_owned(), title.to_owned()),
                _ => (
                    format!("{header}_{branch}"),
                    format!("{title} ({})", prediction.branch_title(branch)),
                ),
            };
            Measurement { header, title, values: values.into() }
        })
    });
    of_branches.collect()
}

/// The evidence for the class that `look` is about, and the prediction from each patch alone.
pub(crate) fn evidence(prediction: &Prediction, look: Look) -> Vec<Measurement<'static>> {
    let classes = prediction.model().map_or_default(|model| &model.classes[..]);
    let measurement = |header: &str, title: &str, target: usize, values: Vec<f32>| Measurement {
        header: format!(
            "{header}_{}",
            classes.get(target).cloned().unwrap_or_else(|| target.to_string())
        ),
        title: format!("{title} {}", prediction.target_title(target)),
        values: values.into(),
    };
    let class = look.class_of(prediction);
    let evidence = prediction
        .evidence(class)
        .map(|values| measurement("evidence", "Evidence for", class, values));
    let alone = prediction.patch_figures().into_iter().flatten().enumerate();
    let alone =
        alone.map(|(target, values)| measurement("alone", "Patch prediction:", target, values));
    evidence.into_iter().chain(alone).collect()
}
