//! What a classifier's file says beside its weights, as JSON in the metadata.

use milscope_core::cohort::are_class_names;
use milscope_core::patches::{Input, Provenance, SIDES, Subject};
use milscope_core::settings::Choices;
use milscope_formats::Contents;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Architecture;
use crate::ImportError;
use crate::blocks::Result;
use crate::import::read_card;

/// Raise this for any change that an earlier release would misread.
const FORMAT: u32 = 1;

/// A classifier without its weights. Model files store these names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    /// Of the body.
    pub architecture: Architecture,
    /// How to read the frozen encoder, if there is one.
    pub base: Option<Base>,
    /// What it tells apart.
    #[serde(flatten)]
    pub subject: Subject,
    /// How it came about.
    pub training: Option<Provenance>,
}

/// What an encoder's weights do not say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// The JSON files that were published with it.
    pub configs: Vec<Value>,
    /// Its settings.
    pub choices: Choices,
}

impl Card {
    /// That of a model file.
    pub fn read(file: &Contents) -> Result<Self> {
        let json = file.text(Contents::CLASSIFIER).ok_or(ImportError::NoClassifier)?;
        let card: Self = read_card(json, FORMAT)?;
        card.check().map(|()| card)
    }

    pub(super) fn to_json(&self) -> Result<String> {
        let mut json =
            serde_json::to_value(self).map_err(|cause| ImportError::Card(cause.to_string()))?;
        json["format"] = FORMAT.into();
        Ok(json.to_string())
    }

    pub(super) fn check(&self) -> Result<()> {
        let Subject { classes, input: Input { size, crop, labelled, microns_per_px }, .. } =
            &self.subject;
        let faults = [
            (
                classes.len() < 2 || !are_class_names(classes),
                "fewer than two classes, or two of one name",
            ),
            (!SIDES.contains(size), "patches of fewer than 16 or more than 512 pixels a side"),
            (
                !(*SIDES.start()..=*size).contains(crop),
                "a crop of fewer than 16 pixels, or wider than its patches",
            ),
            (!(1..=*size).contains(labelled), "a labelled centre wider than its patches"),
            (microns_per_px.is_some_and(|own| !(1e-3..1e3).contains(&own)), "pixels of that size"),
        ];
        faults
            .into_iter()
            .find(|(is_there, _)| *is_there)
            .map_or(Ok(()), |(_, what)| Err(ImportError::Unsound(what)))
    }
}
