//! What a model needs that its weights do not record.
//!
//! Each such setting starts at its tool's default, is shown, and can be changed. One that has no
//! default must be given.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Names a setting. Model files store these names, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    /// Which of several models in one checkpoint to use.
    Weights,
    /// The activation within torchmil's attention.
    Activation,
    /// The anatomical site that CHIEF is told.
    Site,
    /// What Slideflow divides scores by before softmax.
    Temperature,
    /// The quantile of scores up to which Slideflow gives patches no attention.
    AttentionGate,
    /// What the model's outputs mean; see [`Reading`](crate::model::Reading).
    Output,
    /// Whether to accept bags from another encoder than the model's.
    OtherEncoders,
    /// Which of an encoder's outputs are the features.
    Embedding,
    /// How a patch is made the size that an encoder takes.
    Fit,
    /// The number of a ViT's attention heads.
    Heads,
    /// The mean and the deviation that an encoder's pixels are standardised with.
    Normalisation,
    /// That at which a picture of IHC was taken.
    Magnification,
}

impl Key {
    /// The setting's name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Weights => "Weights",
            Self::Activation => "Activation",
            Self::Site => "Site",
            Self::Temperature => "Temperature",
            Self::AttentionGate => "Attention gate",
            Self::Output => "Output",
            Self::OtherEncoders => "Other encoders",
            Self::Embedding => "Embedding",
            Self::Fit => "Fit",
            Self::Heads => "Heads",
            Self::Normalisation => "Normalisation",
            Self::Magnification => "Magnification",
        }
    }

    /// What the setting is, in a sentence.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Weights => "Which of the checkpoint's models to use",
            Self::Activation => "The activation in torchmil's attention, as in training",
            Self::Site => "The anatomical site of the slides, which CHIEF is told",
            Self::Temperature => "What Slideflow divides scores by, as in training",
            Self::AttentionGate => "The quantile of scores up to which Slideflow ignores patches",
            Self::Output => {
                "Whether the outputs are classes, a risk, hazards or a regression value"
            }
            Self::OtherEncoders => "What to do with features from another encoder than the model's",
            Self::Embedding => "Which of the encoder's outputs are the features",
            Self::Fit => "Resize the whole patch, resize and crop it as published, or leave it",
            Self::Heads => "The number of attention heads, as in training",
            Self::Normalisation => "ImageNet's mean and deviation, or a half for both",
            Self::Magnification => "That at which the picture was taken",
        }
    }

    /// Whether it is an encoder's rather than a model's.
    pub fn is_of_encoder(self) -> bool {
        matches!(self, Self::Embedding | Self::Fit | Self::Heads | Self::Normalisation)
    }

    /// The setting's option on the command line.
    pub fn flag(self) -> String {
        format!("--{}", self.title().to_lowercase().replace(' ', "-"))
    }
}

/// The value of [`Key::OtherEncoders`] by which the user insists.
pub const ACCEPT: &str = "accept";

/// The values that the user has chosen.
pub type Choices = BTreeMap<Key, String>;

/// A setting that applies to a model, as it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setting {
    /// Which one.
    pub key: Key,
    /// Its value, or `None` while it must still be chosen.
    pub value: Option<String>,
    /// The values that it can have; none if it is a number.
    pub options: Vec<String>,
}
