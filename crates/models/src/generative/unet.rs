//! The U-Net (Ronneberger et al., 2015) as pix2pix has it: each level halves on the way down, and
//! doubles on the way up, where it is joined by what it was given.
//!
//! PyTorch nests each level within the last, and puts an activation before a layer. Here it ends the
//! layer before.

use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use fastrand::Rng;
use milscope_core::ihc::design::{Design, Form, Norm};
use milscope_kernels::Activation::{LeakyRelu, Relu, Tanh};
use milscope_kernels::Window;

use super::layer::Method;
use super::{Layer, Spec, norm_between};
use crate::blocks::Tensors;
use crate::dropout::dropout;

const STEP: Window = Window::square(4, 2, 1);
/// The levels above this one each double the channels.
const WIDEST: usize = 3;

fn prefix(level: usize) -> String {
    level.checked_sub(1).map_or("model.model".to_owned(), |inner| {
        format!("model.model.1.model{}", ".3.model".repeat(inner))
    })
}

pub(super) fn read(tensors: &Tensors) -> Option<Design> {
    let [width, inputs, 4, 4] = tensors.shape("model.model.0.weight").ok()? else { return None };
    let levels = 1 + tensors.count(|inner| format!("{}.1.weight", prefix(inner + 1)));
    let norm = norm_between(tensors, "model.model.0", &format!("{}.2", prefix(1)));
    (5..=12).contains(&levels).then_some(Design {
        form: Form::UNet { levels },
        inputs,
        width,
        norm,
    })
}

/// All those on the way down, and then all those on the way up.
pub(super) fn layers(Design { inputs, width, norm, .. }: Design, levels: usize) -> Vec<Spec> {
    let (channels, innermost) = (|level: usize| width << level.min(WIDEST), levels - 1);
    let layer = |level, number, channels| Spec::new(&prefix(level), number, channels, STEP, norm);
    let down = (0..levels).map(|level| Spec {
        activation: if level == innermost { Relu } else { LeakyRelu },
        is_normalised: norm != Norm::None && 0 < level && level < innermost,
        ..layer(
            level,
            level.min(1),
            [level.checked_sub(1).map_or(inputs, channels), channels(level)],
        )
    });
    let up = (0..levels).rev().map(|level| Spec {
        method: Method::Transposed,
        ..match level {
            0 => layer(0, 3, [2 * width, 3]).outermost(Tanh),
            _ if level == innermost => layer(level, 3, [channels(level), channels(level - 1)]),
            _ => layer(level, 5, [2 * channels(level), channels(level - 1)]),
        }
    });
    down.chain(up).collect()
}

pub(super) fn forward(
    layers: &[Layer],
    pictures: Tensor<4>,
    mut random: Option<&mut Rng>,
) -> Tensor<4> {
    let ((down, up), mut skipped) = (layers.split_at(layers.len() / 2), Vec::new());
    let mut maps =
        down.iter().fold(pictures, |maps, layer| skipped.push_mut(layer.forward(maps)).clone());
    skipped.pop();
    for (level, layer) in (0..up.len()).rev().zip(up) {
        maps = layer.forward(maps);
        if let Some(random) =
            random.as_deref_mut().filter(|_| WIDEST < level && level < up.len() - 1)
        {
            maps = dropout(maps, 0.5, random);
        }
        if let Some(given) = skipped.pop() {
            maps = Tensor::cat(vec![relu(given), maps], 3);
        }
    }
    maps
}
