//! Results as tables.

use std::io::Write;

use milscope_core::prediction::Prediction;

/// Writes one CSV row for each patch, in the bag's order. Only numbers are written.
///
/// The columns are `patch`; `x` and `y` if known; `score`, `attention` and `percentile`, with the
/// branch's number after each if there are several; and `label` if known.
pub fn write_patches(prediction: &Prediction, out: impl Write) -> csv::Result<()> {
    let Prediction { layout, branches, patch_labels, .. } = prediction;
    let mut writer = csv::Writer::from_writer(out);

    let mut header = vec!["patch".to_owned()];
    header.extend(layout.iter().flat_map(|_| ["x", "y"]).map(str::to_owned));
    for branch in 0..branches.len() {
        header.extend(["score", "attention", "percentile"].map(|name| match branches.len() {
            1 => name.to_owned(),
            _ => format!("{name}_{branch}"),
        }));
    }
    header.extend(patch_labels.iter().map(|_| "label".to_owned()));
    writer.write_record(header)?;

    for patch in 0..prediction.patches() {
        let corner = layout.iter().map(|layout| layout.corners()[patch]);
        let position = corner.flat_map(|corner| [corner.x.to_string(), corner.y.to_string()]);
        let attention = branches
            .iter()
            .map(|branch| (branch.scores[patch], branch.share(patch), branch.percentiles[patch]));
        let label = patch_labels.iter().map(|labels| labels[patch]);
        let columns = (Vec::from_iter(position), Vec::from_iter(attention), Vec::from_iter(label));
        writer.serialize((patch, columns))?;
    }
    Ok(writer.flush()?)
}

/// A cell that a spreadsheet will show as it is, rather than run as a formula.
pub fn as_text(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
