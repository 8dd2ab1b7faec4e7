//! What is known about a model without running it.

use serde::{Deserialize, Serialize};

use crate::file::FileRef;
use crate::metrics::most_probable;
use crate::pooling::softmax;
use crate::settings::{Choices, Key, Setting};
use crate::words;

/// A model file, and the settings to read it with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModelRef {
    /// The checkpoint.
    pub file: FileRef,
    /// What the user has chosen.
    pub choices: Choices,
}

/// What a model's outputs mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    /// Logits of classes. A single one is that of class 1 against class 0.
    Classes,
    /// The last output is a risk score, as in Cox models and CHIEF's survival model.
    Risk,
    /// Logits of the hazard in each interval of time. The risk is `-Σₜ Πₛ≤ₜ (1 - σ(yₛ))`.
    Hazards,
    /// Regression values.
    Values,
}

impl Reading {
    /// Its name as a value of [`Key::Output`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Classes => "classes",
            Self::Risk => "risk",
            Self::Hazards => "hazards",
            Self::Values => "value",
        }
    }

    /// The result in two parts, `Class 1` and `97.6%` or `Risk` and `0.4200`, from what
    /// [`apply`](Self::apply) gave.
    pub fn verdict(self, figures: &[f32], classes: &[String]) -> Option<(String, String)> {
        if self == Self::Classes {
            let (class, probability) = most_probable(figures)?;
            return Some((words::class(classes.get(class)?), words::probability(probability)));
        }
        let title = if self == Self::Values { "Value" } else { "Risk" };
        Some((title.to_owned(), words::first_few(figures.iter().copied().map(words::value))))
    }

    /// The probabilities, the risk or the values that `outputs` stand for.
    pub fn apply(self, outputs: &[f32]) -> Vec<f32> {
        match (self, outputs) {
            (Self::Classes, &[logit]) => softmax(&[0.0, logit]),
            (Self::Classes, _) => softmax(outputs),
            (Self::Risk, _) => Vec::from_iter(outputs.last().copied()),
            (Self::Hazards, _) => {
                let survival = outputs.iter().scan(1.0, |survival, logit| {
                    *survival /= 1.0 + logit.exp();
                    Some(*survival)
                });
                vec![-survival.sum::<f32>()]
            }
            (Self::Values, _) => outputs.to_vec(),
        }
    }
}

/// A model, as described to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// The tool or paper whose layout the weights follow.
    pub family: String,
    /// Whether the attention has a sigmoid gate.
    pub gated: bool,
    /// The number of features that each patch must have.
    pub features: usize,
    /// The encoder that those features must come from, if the file says.
    pub encoder: Option<String>,
    /// The number of attention maps that it gives for a slide.
    pub branches: usize,
    /// Whether branch `c` is the attention used for class `c`.
    pub branch_per_class: bool,
    /// What its outputs mean; `None` if it has no head.
    pub reading: Option<Reading>,
    /// The names of its classes; none unless it classifies.
    pub classes: Vec<String>,
    /// The number of weights in use.
    pub parameters: usize,
    /// The settings that apply to it, with the values in use.
    pub settings: Vec<Setting>,
    /// The quantile of a slide's scores up to which patches are left out of the pooling, if any are.
    pub attention_gate: Option<f64>,
    /// Tells it from models with other weights, whatever file it is in.
    pub fingerprint: String,
}

impl ModelInfo {
    /// One line that says what kind of model it is.
    pub fn summary(&self) -> String {
        let gated = if self.gated { ", gated" } else { "" };
        let encoder = self.encoder.as_ref().map_or_default(|name| format!(" {name}"));
        let output = match self.reading {
            None => "attention only".to_owned(),
            Some(Reading::Classes) => format!("{} classes", self.classes.len()),
            Some(Reading::Risk | Reading::Hazards) => "risk".to_owned(),
            Some(Reading::Values) => "regression".to_owned(),
        };
        format!("{}{gated} · {}{encoder} features · {output}", self.family, self.features)
    }

    /// The value of a setting, if it applies.
    pub fn setting(&self, key: Key) -> Option<&str> {
        self.settings.iter().find(|setting| setting.key == key)?.value.as_deref()
    }

    /// Whether it differs from another in nothing but its weights, as folds do.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { fingerprint: self.fingerprint.clone(), ..other.clone() }
    }

    /// What to call a class on its own.
    pub fn class_title(&self, class: usize) -> String {
        words::class(&self.classes[class])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_are_read_as_asked() {
        // Hazards of 1/2 and 3/4 leave 1/2 and then 1/8 alive.
        let outputs = [0.0, 3_f32.ln()];
        for (reading, expected) in [
            (Reading::Classes, vec![0.25, 0.75]),
            (Reading::Risk, vec![outputs[1]]),
            (Reading::Hazards, vec![-0.625]),
            (Reading::Values, outputs.to_vec()),
        ] {
            let actual = reading.apply(&outputs);
            assert_eq!(actual.len(), expected.len());
            assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{actual:?}");
        }
    }
}
