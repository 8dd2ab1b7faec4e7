//! The part of a classifier that is trained, in each architecture.

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::cnn::Cnn;
use super::compact::Compact;
use super::mlp::Mlp;
use super::transformer::{Sizes, Transformer};
use super::{Card, Pass};
use crate::ImportError;
use crate::blocks::{Parts, Reader, Result};

/// A body's kind and sizes. Model files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase", deny_unknown_fields)]
#[expect(missing_docs, reason = "each architecture's file explains its sizes")]
pub enum Architecture {
    Compact { widths: [usize; 4] },
    Cnn { widths: [usize; 4], hidden: usize },
    Mlp { hidden: usize },
    Transformer(Sizes),
}

impl Architecture {
    /// The most that fits in a file of 3 MB.
    pub const COMPACT: Self = Self::Compact { widths: [32, 64, 128, 160] };
    /// The paper gives 18,432 features from 96 pixels, and 2.1 million weights.
    pub const CNN: Self = Self::Cnn { widths: [64, 128, 256, 512], hidden: 32 };
    /// The head of that, and of each frozen network.
    pub const MLP: Self = Self::Mlp { hidden: 32 };
    /// The paper gives 196 tokens of 5 x 5 from 32 pixels, and 15 million weights.
    pub const TRANSFORMER: Self = Self::Transformer(Sizes::PAPER);
    /// The same over squares of 2 x 2 of VGG's map.
    pub const HYBRID: Self = Self::Transformer(Sizes { token: 2, ..Sizes::PAPER });

    /// The same with each width multiplied by a factor.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        let scale = |width: usize| ((width as f64 * factor / 8.0).round() as usize).max(1) * 8;
        match self {
            Self::Compact { widths } => Self::Compact { widths: widths.map(scale) },
            Self::Cnn { widths, hidden } => {
                Self::Cnn { widths: widths.map(scale), hidden: scale(hidden) }
            }
            Self::Mlp { hidden } => Self::Mlp { hidden: scale(hidden) },
            Self::Transformer(own) => Self::Transformer(Sizes {
                width: scale(own.width),
                hidden: scale(own.hidden),
                ..own
            }),
        }
    }

    /// What to call a classifier of it and of a `base` of some kind.
    pub(crate) fn kind(self, base: Option<&str>) -> String {
        let own = match self {
            Self::Compact { .. } => "Compact CNN",
            Self::Cnn { .. } => "Four-block CNN",
            Self::Mlp { .. } => "MLP",
            Self::Transformer(_) => "Transformer",
        };
        base.map_or(own.to_owned(), |base| format!("{own} on {base}"))
    }

    /// The mean and the deviation that its pixels are standardised with, where it has no base.
    pub(crate) fn standard(self) -> [[f32; 3]; 2] {
        if let Self::Compact { .. } = self { [[0.5; 3]; 2] } else { [[0.0; 3], [1.0; 3]] }
    }

    /// The width of its features, if it can serve as an encoder.
    pub(crate) fn features(self) -> Option<usize> {
        if let Self::Compact { widths: [.., last] } = self { Some(last) } else { None }
    }
}

/// From pixels, or from a base's maps, to a logit for each class.
#[derive(Module, Debug)]
pub struct Body {
    kind: Kind,
}

#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
enum Kind {
    Compact(Compact),
    Cnn(Cnn),
    Mlp(Mlp),
    Transformer(Transformer),
}

impl Body {
    /// For inputs of these rows, columns and channels.
    pub(super) fn new(card: &Card, input: [usize; 3], parts: &mut Parts) -> Result<Self> {
        let classes = card.subject.classes.len();
        let least = match card.architecture {
            Architecture::Compact { .. } => 24,
            Architecture::Cnn { .. } => 16,
            _ => 1,
        };
        if input[0] < least {
            return Err(ImportError::TooSmall {
                kind: card.architecture.kind(None),
                least,
                given: input[0],
            });
        }
        let kind = match card.architecture {
            Architecture::Compact { widths } => {
                Kind::Compact(Compact::new(input, widths, classes, parts)?)
            }
            Architecture::Cnn { widths, hidden } => {
                Kind::Cnn(Cnn::new(input, widths, hidden, classes, parts)?)
            }
            Architecture::Mlp { hidden } => Kind::Mlp(Mlp::new(input, hidden, classes, parts)?),
            Architecture::Transformer(sizes) => {
                Kind::Transformer(Transformer::new(input, sizes, classes, parts)?)
            }
        };
        Ok(Self { kind })
    }

    pub(crate) fn load(card: &Card, input: [usize; 3], reader: &mut Reader) -> Result<Self> {
        Self::new(card, input, &mut Parts::saved(reader))
    }

    /// To the last layer whose pixels each stand for a place in the patch.
    pub fn maps(&self, input: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        match &self.kind {
            Kind::Compact(network) => network.maps(input, pass),
            Kind::Cnn(network) => network.maps(input, pass),
            Kind::Mlp(_) => input,
            Kind::Transformer(network) => network.maps(input),
        }
    }

    /// From there to `[patches, classes]`.
    pub fn logits(&self, maps: Tensor<4>, pass: &mut Pass) -> Tensor<2> {
        let logits = match &self.kind {
            Kind::Compact(network) => network.logits(maps, pass),
            Kind::Cnn(Cnn { head, .. }) | Kind::Mlp(head) => head.logits(maps, pass),
            Kind::Transformer(network) => network.logits(maps, pass),
        };
        logits.squeeze_dims(&[1, 2])
    }

    /// All the way.
    pub fn forward(&self, input: Tensor<4>, pass: &mut Pass) -> Tensor<2> {
        self.logits(self.maps(input, pass), pass)
    }
}
