//! The PatchGAN discriminator, which gives a logit for each of a picture's overlapping parts.

use milscope_core::ihc::design::{Design, Form};
use milscope_kernels::Activation::{Identity, LeakyRelu};
use milscope_kernels::Window;

use super::{Spec, norm_between};
use crate::blocks::Tensors;

pub(super) fn read(tensors: &Tensors) -> Option<Design> {
    let [width, inputs, 4, 4] = tensors.shape("model.0.weight").ok()? else { return None };
    let halvings =
        tensors.count(|index| format!("model.{}.weight", 2 + 3 * index)).checked_sub(1)?;
    let norm = norm_between(tensors, "model.2", "model.3");
    (halvings > 0).then_some(Design { form: Form::PatchGan { halvings }, inputs, width, norm })
}

pub(super) fn layers(Design { inputs, width, norm, .. }: Design, halvings: usize) -> Vec<Spec> {
    let channels = |index: usize| width << index.min(3);
    let layer = |index: usize, channels| {
        let window = Window::square(4, if index < halvings { 2 } else { 1 }, 1);
        Spec::new("model", (3 * index).saturating_sub(1), channels, window, norm)
    };
    let mut layers = vec![layer(0, [inputs, width]).outermost(LeakyRelu)];
    layers.extend((1..=halvings).map(|index| Spec {
        activation: LeakyRelu,
        ..layer(index, [channels(index - 1), channels(index)])
    }));
    layers.push(layer(halvings + 1, [channels(halvings), 1]).outermost(Identity));
    layers
}
