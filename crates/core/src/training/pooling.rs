//! The ways in which a model that is trained here makes one answer of many patches.

use serde::{Deserialize, Serialize};

/// Links store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// Every patch counts the same.
    Mean,
    /// Each patch is classified, and the most positive one decides. For two classes only.
    Max,
    /// Attention with tanh.
    Attention,
    /// Attention with tanh and a sigmoid gate.
    Gated,
}

impl Pooling {
    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Mean => "Mean",
            Self::Max => "Max",
            Self::Attention => "Attention",
            Self::Gated => "Gated",
        }
    }

    /// Its name on the command line, and that of its model's folder or file.
    pub fn model_name(self) -> &'static str {
        match self {
            Self::Mean => "mean_pooling",
            Self::Max => "max_pooling",
            Self::Attention => "attention",
            Self::Gated => "gated_attention",
        }
    }
}
