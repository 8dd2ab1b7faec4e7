//! What a model that was saved whole tells beyond its weights.

use milscope_core::settings::Choices;
use milscope_formats::{Attribute, Contents};

use super::plan::{Plan, Slot};
use super::{ImportError, Result};
use crate::layer::Activation;

/// The values of the family's settings, as far as they were saved.
pub(super) fn settings(checkpoint: &Contents, plan: &Plan) -> Choices {
    let value = |name| match checkpoint.attributes.get(&format!("{}{name}", plan.prefix))? {
        Attribute::Text(text) => Some(text.clone()),
        Attribute::Number(number) => Some(number.to_string()),
    };
    plan.family.settings.iter().filter_map(|&(key, name)| Some((key, value(name)?))).collect()
}

/// The activation that follows a hidden layer in its `Sequential`, if there is one on record.
pub(super) fn activation(checkpoint: &Contents, slot: Slot) -> Result<Option<Activation>> {
    let place = slot.name.rsplit_once('.').filter(|_| slot.activation != Activation::Identity);
    let Some((sequence, Ok(index))) =
        place.map(|(sequence, index)| (sequence, index.parse::<u16>()))
    else {
        return Ok(None);
    };
    let class = |index| checkpoint.text(&format!("{sequence}.{index}.__class__"));
    let mut following = (u32::from(index) + 1..).map_while(class);
    Ok(match following.find(|&class| !matches!(class, "Dropout" | "Identity")) {
        None => None,
        Some("Linear") => Some(Activation::Identity),
        Some("ReLU") => Some(Activation::Relu),
        Some("GELU") => Some(Activation::Gelu),
        Some("Tanh") => Some(Activation::Tanh),
        Some("Sigmoid") => Some(Activation::Sigmoid),
        Some(other) => {
            return Err(ImportError::Activation {
                layer: slot.name.to_owned(),
                class: other.to_owned(),
            });
        }
    })
}
