//! Work as a file.

use serde::{Deserialize, Serialize};

use super::{Sheet, Work};
use crate::cohort::are_class_names;

/// The key that such a file starts with. Its value is the version of the format.
pub const MARK: &str = "milscope_work";
const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Saved<'a> {
    milscope_work: u32,
    #[serde(flatten)]
    work: &'a Work,
}

#[derive(Deserialize)]
struct Version {
    milscope_work: u32,
}

/// Why saved work cannot be opened.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum WorkError {
    #[error("This work was saved by a later Milscope (format {0}); update, and open it again.")]
    Later(u32),

    #[error("This saved work is cut short or damaged ({0}); open another copy of it.")]
    Damaged(#[from] serde_json::Error),

    #[error("This saved work has impossible values for {0}; open another copy of it.")]
    Impossible(String),
}

impl Work {
    /// The text of its file.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&Saved { milscope_work: FORMAT, work: self })
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Self, WorkError> {
        let Version { milscope_work: format } = serde_json::from_str(text)?;
        if format > FORMAT {
            return Err(WorkError::Later(format));
        }
        let work: Self = serde_json::from_str(text)?;
        if let Some(sheet) = work.slides.iter().find(|sheet| !is_sound(sheet)) {
            Err(WorkError::Impossible(sheet.name.clone()))
        } else if work.models.iter().all(|model| are_class_names(&model.classes)) {
            Ok(work)
        } else {
            Err(WorkError::Impossible("the names of classes".to_owned()))
        }
    }
}

fn is_sound(Sheet { patches, regions, calibration, picture, .. }: &Sheet) -> bool {
    let scales = [calibration.microns_per_px, picture.map(|picture| picture.scale)];
    scales.into_iter().flatten().all(|scale| scale > 0.0)
        && regions.iter().flat_map(|region| &region.patches).all(|patch| patch < patches)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str =
        include_str!("../../../../tests/fixtures/saved-work/format-1.milscope.json");

    #[test]
    fn every_field_of_format_1_is_read_and_written_again() {
        assert_eq!(Work::from_json(FORMAT_1).unwrap().to_json().unwrap(), FORMAT_1);
    }

    #[test]
    fn values_that_would_mislead_are_refused() {
        for (sound, unsound) in [("11,12]", "11,42]"), ("16.0", "0"), ("Tumeur", "benign")] {
            let outcome = Work::from_json(&FORMAT_1.replace(sound, unsound));
            assert!(matches!(outcome, Err(WorkError::Impossible(_))), "{unsound}");
        }
    }
}
