//! The generator of Johnson et al. (2016): down twice, residual blocks, and up twice.
//!
//! PyTorch numbers paddings and dropouts too, so the layers' numbers tell which options it had.

use burn::tensor::Tensor;
use fastrand::Rng;
use milscope_core::ihc::design::{Design, Form, Residual};
use milscope_kernels::{Activation, Window};

use super::layer::Method;
use super::{Layer, Spec, norm_between};
use crate::blocks::Tensors;
use crate::dropout::dropout;

const WIDE: Window = Window::square(7, 1, 3);
const STEP: Window = Window::square(3, 2, 1);
/// The number of the first block.
const BLOCKS: usize = 10;

pub(super) fn read(tensors: &Tensors) -> Option<Design> {
    let [width, inputs, 7, 7] = tensors.shape("model.1.weight").ok()? else { return None };
    let convolves = |name: String| tensors.shape::<4>(&format!("model.{name}.weight")).is_ok();
    let reflects = !convolves(format!("{BLOCKS}.conv_block.0"));
    let blocks = tensors.count(|block| {
        format!("model.{}.conv_block.{}.weight", BLOCKS + block, usize::from(reflects))
    });
    let options = Residual {
        blocks,
        reflects,
        has_dropout: convolves(format!("{BLOCKS}.conv_block.{}", if reflects { 6 } else { 4 })),
        doubles: !convolves((BLOCKS + blocks).to_string()),
    };
    let norm = norm_between(tensors, "model.1", "model.2");
    (blocks > 0).then_some(Design { form: Form::ResNet(options), inputs, width, norm })
}

pub(super) fn layers(Design { inputs, width, norm, .. }: Design, options: Residual) -> Vec<Spec> {
    let Residual { blocks, reflects, has_dropout, doubles } = options;
    let method = if reflects { Method::Reflecting } else { Method::Plain };
    let layer = |number, channels, window| Spec::new("model", number, channels, window, norm);
    let mut layers = vec![
        Spec { method, ..layer(1, [inputs, width], WIDE) },
        layer(4, [width, 2 * width], STEP),
        layer(7, [2 * width, 4 * width], STEP),
    ];
    for block in BLOCKS..BLOCKS + blocks {
        let (prefix, first) = (format!("model.{block}.conv_block"), usize::from(reflects));
        let layer = |number| Spec {
            method,
            ..Spec::new(&prefix, number, [4 * width; 2], Window::AROUND, norm)
        };
        let second = 2 * first + 3 + usize::from(has_dropout);
        layers.extend([layer(first), Spec { activation: Activation::Identity, ..layer(second) }]);
    }
    let mut number = BLOCKS + blocks;
    for channels in [[4 * width, 2 * width], [2 * width, width]] {
        let up = layers.push_mut(if doubles {
            Spec {
                method: Method::Doubling,
                has_bias: true,
                ..layer(number + 2, channels, Window::AROUND)
            }
        } else {
            Spec { method: Method::Transposed, ..layer(number, channels, STEP) }
        });
        number = up.number + 3;
    }
    layers.push(Spec { method, ..layer(number + 1, [width, 3], WIDE).outermost(Activation::Tanh) });
    layers
}

pub(super) fn forward(
    layers: &[Layer],
    pictures: Tensor<4>,
    mut random: Option<&mut Rng>,
) -> Tensor<4> {
    let through =
        |layers: &[Layer], maps| layers.iter().fold(maps, |maps, layer| layer.forward(maps));
    let (down, rest) = layers.split_at(3);
    let (blocks, up) = rest.split_at(rest.len() - 3);
    let maps =
        blocks.as_chunks().0.iter().fold(through(down, pictures), |maps, [first, second]| {
            let mut inner = first.forward(maps.clone());
            if let Some(random) = &mut random {
                inner = dropout(inner, 0.5, random);
            }
            second.forward(inner) + maps
        });
    through(up, maps)
}
