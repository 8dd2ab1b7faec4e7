//! All that a map can show about each patch, before it is given colours.

mod attention;
mod categories;
mod evidence;
mod field;

use serde::{Deserialize, Serialize};

pub use self::categories::Categories;
pub use self::field::{Field, Notation};
use crate::look::Look;
use crate::model::Reading;
use crate::prediction::Prediction;

/// A number or a category for each patch.
#[derive(Clone, Debug, PartialEq)]
pub enum Shading {
    /// Numbers.
    Field(Field),
    /// Categories.
    Categories(Categories),
}

/// The layers that follow from a prediction. Links and saved work store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Attention, by rank within the slide. Shows structure, but every slide has hot patches.
    #[default]
    Percentile,
    /// The share of attention. Faithful, but often nearly blank.
    Share,
    /// The score before softmax.
    Score,
    /// What each patch adds to the log-odds of a class against its rival.
    Evidence,
    /// What the model would say of each patch alone.
    Prediction,
    /// The true label.
    Truth,
    /// Where each patch's own prediction and its label differ.
    Errors,
}

impl Measure {
    /// In the order in which they are offered.
    pub const ALL: [Self; 7] = [
        Self::Percentile,
        Self::Share,
        Self::Score,
        Self::Evidence,
        Self::Prediction,
        Self::Truth,
        Self::Errors,
    ];

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Percentile => "Attention percentile",
            Self::Share => "Share of attention",
            Self::Score => "Raw score",
            Self::Evidence => "Evidence",
            Self::Prediction => "Patch prediction",
            Self::Truth => "Ground truth",
            Self::Errors => "Errors",
        }
    }

    /// What its figure is named for.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Percentile | Self::Share | Self::Score => "attention",
            Self::Evidence => "evidence",
            Self::Prediction => "prediction",
            Self::Truth => "truth",
            Self::Errors => "errors",
        }
    }

    /// Whether it is one branch's attention, in one form or another.
    pub fn is_attention(self) -> bool {
        matches!(self, Self::Percentile | Self::Share | Self::Score)
    }

    /// Why a prediction does not have it, if it does not.
    pub fn obstacle(self, prediction: &Prediction) -> Option<&'static str> {
        let reading = prediction.model().and_then(|model| model.reading);
        match self {
            Self::Percentile | Self::Score => None,
            Self::Share => (prediction.branches[0].shares().is_none())
                .then_some("These scores are not known to be attention, so they have no shares."),
            Self::Evidence | Self::Prediction => match (reading, &prediction.terms) {
                (None, _) => Some("Only a model with a classifier gives evidence or predictions."),
                (Some(Reading::Hazards), _) => Some(
                    "A risk from hazards is not a sum over patches, so none has a part of its own in it.",
                ),
                (_, None) => Some(
                    "This model's classifier is not one linear layer, so no patch has an exact part \
                     of its own in the result. What if is still exact.",
                ),
                _ => None,
            },
            Self::Truth => (prediction.truth.is_none())
                .then_some("This slide has no patch labels, nor annotations that give any."),
            Self::Errors => (Self::Truth.obstacle(prediction))
                .or_else(|| Self::Prediction.obstacle(prediction))
                .or_else(|| {
                    categories::meanings(prediction).iter().all(Option::is_none).then_some(
                        "No label is known to stand for a class of this model; name its classes as \
                         the annotations are named.",
                    )
                }),
        }
    }
}

impl Shading {
    /// The layer that `look` asks for, if the prediction has it. [`Measure::obstacle`] says why not.
    pub fn of(prediction: &Prediction, look: Look) -> Option<Self> {
        if look.layer.obstacle(prediction).is_some() {
            return None;
        }
        let class = look.class_of(prediction);
        match look.layer {
            Measure::Percentile => Some(Self::Field(attention::percentiles(prediction, look))),
            Measure::Share => attention::shares(prediction, look).map(Self::Field),
            Measure::Score => Some(Self::Field(attention::scores(prediction, look))),
            Measure::Evidence => evidence::evidence(prediction, class).map(Self::Field),
            Measure::Prediction => evidence::alone(prediction, class).map(Self::Field),
            Measure::Truth => {
                prediction.truth.as_ref().map(categories::truth).map(Self::Categories)
            }
            Measure::Errors => categories::errors(prediction).map(Self::Categories),
        }
    }

    /// The numbers, if that is what it has.
    pub fn field(&self) -> Option<&Field> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }

    /// What it says of one patch.
    pub fn describe(&self, patch: usize) -> String {
        match self {
            Self::Field(field) => {
                format!("{} {}", field.name, field.notation.spell(field.values[patch]))
            }
            Self::Categories(all) => all.kinds[usize::from(all.members[patch])].1.clone(),
        }
    }
}
