//! Reads the weights that a plan names, and checks that each layer fits the one before it.

use milscope_core::model::ModelInfo;
use milscope_formats::{Array, Contents, limits};

use super::ImportError;
use super::plan::{AttentionSlots, Plan, Slot};
use crate::blueprint::{AttentionLayers, Blueprint, HeadLayers, Layer};

type Result<T> = std::result::Result<T, ImportError>;

pub(super) fn load(plan: &Plan, checkpoint: &Contents) -> Result<Blueprint> {
    let reader = Reader { checkpoint };
    let tensors = plan.slots().flat_map(|slot| {
        let (weight, bias) = reader.tensors(slot);
        [weight].into_iter().chain(bias)
    });
    let parameters = tensors.map(Array::count).fold(0, usize::saturating_add);
    if parameters > limits::WEIGHTS {
        return Err(ImportError::TooLarge);
    }

    let first = plan.projection.first().unwrap_or(&plan.attention[0].value);
    let features = reader.tensors(*first).0.shape()[1];
    let (projection, embedding) = reader.stack(&plan.projection, features)?;
    let attention = (plan.attention.iter())
        .map(|slots| reader.attention(slots, embedding))
        .collect::<Result<Vec<_>>>()?;
    let branches = attention.iter().map(|net| net.score.outputs).sum();
    let (head, logits) = reader.head(plan, branches, embedding)?.unzip();

    // A single logit is that of class 1 against class 0.
    let classes = logits.map_or(0, |logits| logits.max(2));
    let info = ModelInfo {
        family: plan.family.name.to_owned(),
        gated: attention[0].gate.is_some(),
        features,
        branches,
        branch_per_class: plan.head_per_branch && branches == classes,
        classes: (0..classes).map(|class| class.to_string()).collect(),
        parameters,
    };
    Ok(Blueprint { info, projection, attention, head })
}

struct Reader<'a> {
    checkpoint: &'a Contents,
}

impl Reader<'_> {
    fn tensors(&self, slot: Slot) -> (&Array, Option<&Array>) {
        let arrays = &self.checkpoint.arrays;
        let key = |part| format!("{}.{part}", slot.name);
        (&arrays[&key("weight")], arrays.get(&key("bias")))
    }

    fn layer(&self, slot: Slot, inputs: usize) -> Result<Layer> {
        let (weight, bias) = self.tensors(slot);
        let [outputs, actual] = weight.dimensions()?;
        expect(slot.name, "inputs", inputs, actual)?;
        expect(slot.name, "biases", outputs, bias.map_or(outputs, Array::count))?;
        Ok(Layer {
            name: slot.name.to_owned(),
            inputs,
            outputs,
            weight: values(slot.name, weight)?,
            bias: bias.map(|bias| values(slot.name, bias)).transpose()?,
            activation: slot.activation,
        })
    }

    /// Layers applied in turn, and the width of what they give.
    fn stack(&self, slots: &[Slot], mut width: usize) -> Result<(Vec<Layer>, usize)> {
        let mut layers = Vec::new();
        for &slot in slots {
            let layer = self.layer(slot, width)?;
            width = layer.outputs;
            layers.push(layer);
        }
        Ok((layers, width))
    }

    fn attention(&self, slots: &AttentionSlots, embedding: usize) -> Result<AttentionLayers> {
        let value = self.layer(slots.value, embedding)?;
        let gate = slots.gate.map(|gate| self.layer(gate, embedding)).transpose()?;
        if let Some(gate) = &gate {
            expect(&gate.name, "outputs", value.outputs, gate.outputs)?;
        }
        let score = self.layer(slots.score, value.outputs)?;
        Ok(AttentionLayers { value, gate, score })
    }

    /// The head, if there is one, and its number of logits.
    fn head(
        &self,
        plan: &Plan,
        branches: usize,
        embedding: usize,
    ) -> Result<Option<(HeadLayers, usize)>> {
        let Some(first) = plan.head.first() else {
            return Ok(None);
        };
        if !plan.head_per_branch {
            let (layers, logits) = self.stack(&plan.head, branches.saturating_mul(embedding))?;
            return Ok(Some((HeadLayers::Joint(layers), logits)));
        }
        expect(first.name, "classes", branches, plan.head.len())?;
        let layers = plan.head.iter().map(|&slot| {
            let layer = self.layer(slot, embedding)?;
            expect(slot.name, "outputs", 1, layer.outputs).map(|()| layer)
        });
        Ok(Some((HeadLayers::PerBranch(layers.collect::<Result<_>>()?), branches)))
    }
}

fn values(layer: &str, array: &Array) -> Result<Vec<f32>> {
    if !array.is_float() {
        return Err(ImportError::NotFloats(layer.to_owned()));
    }
    let values = array.to_f32()?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(ImportError::NotFinite(layer.to_owned()))
    }
}

fn expect(layer: &str, what: &'static str, expected: usize, actual: usize) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    let layer = layer.to_owned();
    Err(ImportError::Misfit { layer, what, expected, actual })
}
