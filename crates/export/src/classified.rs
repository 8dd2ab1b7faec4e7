//! What a patch classifier made of patches and slides, as CSV.

use std::io::Write;

use milscope_core::metrics::most_probable;
use milscope_core::patches::{MapReport, PatchReport, Report};

use crate::Error;
use crate::tables::as_text;

/// A row for each patch.
pub fn write_patches(
    Report { classes, patches, .. }: &Report,
    out: impl Write,
) -> Result<(), Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.serialize((["patch", "label", "split", "prediction"], columns(classes)))?;
    for PatchReport { name, label, split, probabilities } in patches {
        let called = most_probable(probabilities).map(|(class, _)| as_text(&classes[class]));
        writer.serialize((
            as_text(name),
            label.as_deref().map(as_text),
            split,
            called,
            probabilities,
        ))?;
    }
    Ok(writer.flush()?)
}

/// A row for each cell. Its `probability` is that of the last class, so that it opens as scores.
pub fn write_map(map: &MapReport, classes: &[String], out: impl Write) -> Result<(), Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.serialize((["x", "y", "size", "probability"], columns(classes)))?;
    for (corner, probabilities) in map.coords.iter().zip(&map.probabilities) {
        writer.serialize((corner, map.patch_size, probabilities.last(), probabilities))?;
    }
    Ok(writer.flush()?)
}

fn columns(classes: &[String]) -> Vec<String> {
    classes.iter().map(|class| format!("probability_{class}")).collect()
}
