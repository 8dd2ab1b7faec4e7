//! Results as CSV. Scripts depend on the columns: add more at the end, but do not rename them.

use std::io::Write;

use milscope_core::cohort::{Digest, class_of};
use milscope_core::look::Look;
use milscope_core::metrics::Decision;
use milscope_core::prediction::Prediction;
use milscope_render::Table;

use crate::Error;
use crate::measurements::{self, Measurement};

/// Writes a row for each patch, in the bag's order.
pub fn write_patches(prediction: &Prediction, look: Look, out: impl Write) -> Result<(), Error> {
    let Prediction { layout, truth, .. } = prediction;
    let annotated = truth.as_ref().filter(|truth| truth.annotated.is_some());
    let (attention, evidence) =
        (measurements::attention(prediction), measurements::evidence(prediction, look));
    let mut writer = csv::Writer::from_writer(out);

    let mut header = vec!["patch"];
    header.extend(layout.iter().flat_map(|_| ["x", "y"]));
    header.extend(attention.iter().map(|column| &*column.header));
    header.extend(truth.iter().map(|_| "label"));
    header.extend(evidence.iter().map(|column| &*column.header));
    header.extend(annotated.map(|_| "annotation"));
    writer.write_record(header)?;

    for patch in 0..prediction.patches() {
        let corner = layout.iter().map(|layout| layout.corners()[patch]);
        let cells = |columns: &[Measurement]| {
            Vec::from_iter(columns.iter().map(|column| column.values.get(patch).copied()))
        };
        writer.serialize((
            patch,
            Vec::from_iter(corner.flat_map(|corner| [corner.x.to_string(), corner.y.to_string()])),
            cells(&attention),
            Vec::from_iter(truth.iter().map(|truth| truth.labels[patch])),
            cells(&evidence),
            Vec::from_iter(annotated.map(|truth| as_text(&truth.title_of(patch)))),
        ))?;
    }
    Ok(writer.flush()?)
}

/// Writes a row for each slide.
///
/// No column is headed `label` or `split`, or a copy within a dataset would be taken for its own.
pub fn write_slides(
    Table { classes, decision, slides }: &Table,
    out: impl Write,
) -> Result<(), Error> {
    let mut writer = csv::Writer::from_writer(out);
    let values = slides.iter().map(|(slide, _)| slide.values.len()).max().unwrap_or(0);
    let threshold = match *decision {
        Decision::MostProbable => None,
        Decision::Threshold { class, probability } => {
            classes.get(class).map(|name| format!("p_{name} >= {probability}"))
        }
    };

    let named = [
        "slide_id",
        "patches",
        "truth",
        "in_split",
        "predicted",
        "threshold",
        "patches_with_90_percent",
        "attention_auc",
        "warning",
        "note",
    ];
    let figures = classes
        .iter()
        .map(|class| format!("p_{class}"))
        .chain((0..values).map(|index| format!("value_{index}")));
    writer.write_record(named.map(String::from).into_iter().chain(figures))?;

    for (slide, note) in slides {
        let Digest { name, patches, probabilities, focus, attention_auc, facts, doubt, .. } = slide;
        let predicted = decision.call(probabilities).and_then(|class| classes.get(class));
        let truth = facts
            .label
            .as_ref()
            .map(|label| class_of(label, classes).map_or(label, |class| &classes[class]));
        let texts = [truth, facts.split.as_ref(), predicted, threshold.as_ref()];
        let padded = |figures: &[f32], count| {
            Vec::from_iter((0..count).map(|index| figures.get(index).copied()))
        };
        writer.serialize((
            (as_text(name), patches, texts.map(|text| text.map(|text| as_text(text)))),
            (focus, attention_auc, doubt, as_text(note)),
            (padded(probabilities, classes.len()), padded(&slide.values, values)),
        ))?;
    }
    Ok(writer.flush()?)
}

/// A cell that a spreadsheet will show as it is, rather than run as a formula.
pub fn as_text(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
