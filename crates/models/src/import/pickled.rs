//! What a model that was saved whole tells beyond its weights.

use milscope_core::settings::Choices;
use milscope_formats::{Attribute, Contents};
use milscope_kernels::Activation;

use super::plan::{Plan, Slot};
use super::{ImportError, Result};

/// The values of the family's settings, as far as they were saved.
pub(super) fn settings(checkpoint: &Contents, plan: &Plan) -> Choices {
    let value = |name| match checkpoint.attributes.get(&format!("{}{name}", plan.prefix))? {
        Attribute::Text(text) => Some(text.clone()),
        Attribute::Number(number) => Some(number.to_string()),
    };
    plan.family.settings.iter().filter_map(|&(key, name)| Some((key, value(name)?))).collect()
}

/// Layers that do nothing to a prediction.
const INERT: [&str; 3] = ["Dropout", "Flatten", "Identity"];

/// The activation that follows a layer in its `Sequential`, if that is on record. Any other layer
/// without weights there is refused, since no tensor would give it away.
pub(super) fn activation(checkpoint: &Contents, slot: Slot) -> Result<Option<Activation>> {
    let Some((sequence, Ok(index))) =
        slot.name.rsplit_once('.').map(|(sequence, index)| (sequence, index.parse::<u16>()))
    else {
        return Ok(None);
    };
    if checkpoint.text(&format!("{sequence}.__class__")) != Some("Sequential") {
        return Ok(None);
    }
    // The class of a layer, unless it has weights and so is accounted for elsewhere.
    let weightless = |index: u32| {
        let prefix = format!("{sequence}.{index}.");
        let next_tensor = checkpoint.arrays.range(prefix.clone()..).next();
        checkpoint
            .text(&format!("{prefix}__class__"))
            .filter(|_| next_tensor.is_none_or(|(name, _)| !name.starts_with(&prefix)))
    };
    let is_active = |class: &&str| !INERT.contains(class);
    let index = u32::from(index);
    let leading: Option<Vec<_>> = (0..index).map(weightless).collect();
    let before: Vec<_> = leading.into_iter().flatten().filter(is_active).collect();
    let after: Vec<_> = (index + 1..).map_while(weightless).filter(is_active).collect();

    Ok(Some(match (slot.activation, &before[..], &after[..]) {
        (Activation::Identity, [], [] | ["Sigmoid" | "Softmax" | "LogSoftmax"]) => {
            Activation::Identity
        }
        (_, [], ["ReLU"]) => Activation::Relu,
        (_, [], ["GELU"]) => Activation::Gelu,
        (_, [], ["Tanh"]) => Activation::Tanh,
        (_, [], ["Sigmoid"]) => Activation::Sigmoid,
        _ => {
            let found =
                Some([before, after].concat().join(" and ")).filter(|found| !found.is_empty());
            return Err(ImportError::Activation {
                layer: slot.name.to_owned(),
                found: found.unwrap_or_else(|| "no activation".to_owned()),
            });
        }
    }))
}
