//! Builds the model that a plan describes, and checks that each layer fits the one before it.

use milscope_core::model::{ModelInfo, Reading};
use milscope_core::settings::{ACCEPT, Key};
use milscope_formats::{Contents, limits};
use milscope_kernels::Activation;

use super::model_file::Card;
use super::plan::{AttentionSlots, Plan, Slot};
use super::settings::Settings;
use super::weights::{Weights, expect};
use super::{ImportError, Result, pickled};
use crate::blueprint::{AttentionLayers, Blueprint, HeadLayers};
use crate::layer::Layer;

pub(super) fn load(
    checkpoint: &Contents,
    plan: &Plan,
    card: &Card,
    mut settings: Settings,
) -> Result<Blueprint> {
    let counts = plan.tensors.iter().map(|&name| checkpoint.arrays[name].count());
    let parameters = counts.fold(0, usize::saturating_add);
    if parameters > limits::WEIGHTS {
        return Err(ImportError::TooLarge { what: "weights", limit: limits::WEIGHTS });
    }
    settings.recorded.extend(pickled::settings(checkpoint, plan));
    let loader = Loader { weights: Weights(checkpoint), plan, card };

    let projection = loader.stack(&plan.projection, None)?;
    let mut attention = loader.attention(projection.last().map(|layer| layer.outputs))?;
    let attention_gate = apply_settings(plan, &mut attention, &mut settings)?;
    let embedding = attention[0].value.inputs;
    let branches = attention.iter().map(|net| net.score.outputs).sum();
    let (head, outputs) = loader.head(branches, embedding, &mut settings)?.unzip();

    let reading = outputs.map(|outputs| reading(outputs, &mut settings)).transpose()?;
    // A single logit is that of class 1 against class 0.
    let classes =
        outputs.filter(|_| reading == Some(Reading::Classes)).map_or(0, |logits| logits.max(2));
    if card.encoder.is_some() {
        settings.choice(Key::OtherEncoders, &["refuse", ACCEPT], Some("refuse"))?;
    }
    let info = ModelInfo {
        family: plan.family.name.to_owned(),
        gated: attention[0].gate.is_some(),
        features: projection.first().map_or(embedding, |layer| layer.inputs),
        encoder: card.encoder.clone(),
        branches,
        branch_per_class: plan.head_per_branch && branches == classes,
        reading,
        classes: card.class_names(classes)?,
        parameters,
        settings: settings.finish()?,
        attention_gate,
        fingerprint: String::new(),
    };
    let (provenance, profile) = (card.training.clone(), card.profile.clone());
    if profile
        .as_ref()
        .is_some_and(|profile| [profile.mean.len(), profile.deviation.len()] != [info.features; 2])
    {
        return Err(ImportError::Card("its profile has the wrong width".to_owned()));
    }
    let mut blueprint = Blueprint { info, projection, attention, head, provenance, profile };
    blueprint.info.fingerprint = blueprint.fingerprint();
    Ok(blueprint)
}

/// Applies the family's settings to its attention, and gives the attention gate.
fn apply_settings(
    plan: &Plan,
    attention: &mut [AttentionLayers],
    settings: &mut Settings,
) -> Result<Option<f64>> {
    let applies = |key| plan.family.settings.iter().any(|&(own, _)| own == key);
    if applies(Key::Activation) {
        let chosen = settings.choice(Key::Activation, &["tanh", "relu", "gelu"], Some("tanh"))?;
        for net in &mut *attention {
            net.value.activation = [Activation::Tanh, Activation::Relu, Activation::Gelu][chosen];
        }
    }
    if applies(Key::Temperature) {
        let temperature = settings.number(Key::Temperature, 1e-3..1e6, 1.0)?;
        for Layer { weight, bias, .. } in attention.iter_mut().map(|net| &mut net.score) {
            weight
                .iter_mut()
                .chain(bias.iter_mut().flatten())
                .for_each(|value| *value /= temperature as f32);
        }
    }
    let gate =
        applies(Key::AttentionGate).then(|| settings.number(Key::AttentionGate, 0.0..1.0, 0.0));
    Ok(gate.transpose()?.filter(|&quantile| quantile > 0.0))
}

fn reading(outputs: usize, settings: &mut Settings) -> Result<Reading> {
    let mut readings = vec![Reading::Classes, Reading::Risk, Reading::Values];
    readings.extend((outputs > 1).then_some(Reading::Hazards));
    let names: Vec<_> = readings.iter().map(|reading| reading.name()).collect();
    Ok(readings[settings.choice(Key::Output, &names, Some(names[0]))?])
}

struct Loader<'a> {
    weights: Weights<'a>,
    plan: &'a Plan<'a>,
    card: &'a Card,
}

impl Loader<'_> {
    fn layer(&self, slot: Slot, inputs: Option<usize>) -> Result<Layer> {
        let stored = self.card.activations.get(&slot.name[self.plan.root().len()..]).copied();
        let activation =
            stored.or(pickled::activation(self.weights.0, slot)?).unwrap_or(slot.activation);
        Ok(Layer { activation, ..self.weights.layer(slot.name, inputs)? })
    }

    /// Layers that are applied in turn.
    fn stack(&self, slots: &[Slot], mut width: Option<usize>) -> Result<Vec<Layer>> {
        let layers = slots
            .iter()
            .map(|&slot| self.layer(slot, width).inspect(|layer| width = Some(layer.outputs)));
        layers.collect()
    }

    fn attention(&self, mut embedding: Option<usize>) -> Result<Vec<AttentionLayers>> {
        let net = |slots: &AttentionSlots| {
            let value = self.layer(slots.value, embedding)?;
            embedding = Some(value.inputs);
            let gate = slots.gate.map(|gate| self.layer(gate, embedding)).transpose()?;
            if let Some(gate) = &gate {
                expect(&gate.name, "outputs", value.outputs, gate.outputs)?;
            }
            let score = self.layer(slots.score, Some(value.outputs))?;
            Ok(AttentionLayers { value, gate, score })
        };
        self.plan.attention.iter().map(net).collect()
    }

    /// The head, if there is one, and its number of outputs.
    fn head(
        &self,
        branches: usize,
        embedding: usize,
        settings: &mut Settings,
    ) -> Result<Option<(HeadLayers, usize)>> {
        let Plan { neck, head, adjustment, prefix, .. } = self.plan;
        let Some(first) = head.first() else { return Ok(None) };
        if self.plan.head_per_branch {
            expect(first.name, "classes", branches, head.len())?;
            let mut layers = Vec::new();
            for &slot in head {
                let layer = self.layer(slot, Some(embedding))?;
                expect(slot.name, "outputs", 1, layer.outputs)?;
                layers.push(layer);
            }
            return Ok(Some((HeadLayers::PerBranch(layers), branches)));
        }

        let mut layers =
            self.stack(&[&neck[..], head].concat(), Some(branches.saturating_mul(embedding)))?;
        if let Some(adjustment) = adjustment {
            adjustment.fold_into(&mut layers[neck.len()], &self.weights, prefix, settings)?;
        }
        let outputs = layers[layers.len() - 1].outputs;
        Ok(Some((HeadLayers::Joint(layers), outputs)))
    }
}
