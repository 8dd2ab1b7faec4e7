//! Milscope's own model file: a family's tensors as safetensors, under their own names, and a card
//! in the metadata with all that the weights do not say.

use std::collections::BTreeMap;

use milscope_core::cohort::distinct_names;
use milscope_core::profile::Profile;
use milscope_core::recipe::Provenance;
use milscope_core::settings::{Choices, Key};
use milscope_formats::{Contents, safetensors};
use milscope_kernels::Activation;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::families::FAMILIES;
use super::family::Family;
use super::plan::Plan;
use super::{ImportError, Result};
use crate::Blueprint;

/// The key of the metadata under which the card is, as JSON.
const KEY: &str = "milscope";

/// Raise this for any change that an earlier release would misread.
const FORMAT: u32 = 1;

/// What a model file says about its model. Other checkpoints have the empty one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Card {
    format: u32,
    family: Option<String>,
    /// For other programs; Milscope takes it from the weights.
    features: usize,
    pub encoder: Option<String>,
    pub classes: Option<Vec<String>>,
    pub settings: Choices,
    /// By layer.
    pub activations: BTreeMap<String, Activation>,
    pub training: Option<Provenance>,
    pub profile: Option<Profile>,
}

impl Card {
    pub fn read(checkpoint: &Contents) -> Result<Self> {
        if checkpoint.text(Contents::CLASSIFIER).is_some() {
            return Err(ImportError::Classifier);
        }
        checkpoint.text(KEY).map_or_else(|| Ok(Self::default()), |json| read_card(json, FORMAT))
    }

    /// The families that the model can be of.
    pub fn families(&self) -> Result<&'static [Family]> {
        let Some(name) = &self.family else { return Ok(FAMILIES) };
        FAMILIES
            .iter()
            .find(|family| family.name == name)
            .map(std::slice::from_ref)
            .ok_or(ImportError::Newer)
    }

    /// The names of a model's classes, which are their numbers unless it has others.
    pub fn class_names(&self, count: usize) -> Result<Vec<String>> {
        let Some(names) = self.classes.as_ref().filter(|_| count > 0) else {
            return Ok((0..count).map(|class| class.to_string()).collect());
        };
        let distinct = distinct_names(names);
        if names.len() == count && distinct == count {
            Ok(names.clone())
        } else {
            Err(ImportError::ClassNames { classes: count, names: distinct })
        }
    }
}

/// Reads any kind of card, unless its format is later than the `latest` that is known.
pub(crate) fn read_card<T: DeserializeOwned>(json: &str, latest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }

    let damaged = |cause: serde_json::Error| ImportError::Card(cause.to_string());
    if serde_json::from_str::<Version>(json).map_err(damaged)?.format > latest {
        return Err(ImportError::Newer);
    }
    serde_json::from_str(json).map_err(damaged)
}

/// Encodes the model that `plan` found in `checkpoint`, and that was loaded as `blueprint`.
pub(super) fn encode(
    checkpoint: &Contents,
    plan: &Plan,
    blueprint: &Blueprint,
    card: Card,
) -> Result<Vec<u8>> {
    let (info, root) = (blueprint.info(), plan.root().len());
    let settings = info
        .settings
        .iter()
        .filter(|setting| !matches!(setting.key, Key::Weights | Key::OtherEncoders));
    let card = Card {
        format: FORMAT,
        family: Some(info.family.clone()),
        features: info.features,
        settings: settings
            .filter_map(|setting| Some((setting.key, setting.value.clone()?)))
            .collect(),
        activations: blueprint
            .layers()
            .map(|layer| (layer.name[root..].to_owned(), layer.activation))
            .collect(),
        ..card
    };
    let json =
        serde_json::to_string(&card).map_err(|cause| ImportError::Card(cause.to_string()))?;
    let tensors = plan.tensors.iter().map(|&name| (&name[root..], &checkpoint.arrays[name]));
    Ok(safetensors::encode(tensors, (KEY, json))?)
}
