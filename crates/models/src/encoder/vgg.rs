//! VGG (Simonyan and Zisserman, 2015) without its fully connected layers, with torchvision's and
//! timm's names. Each layer is numbered, ReLUs and pooling too, so the numbers tell where it pools.

use burn::module::Module;
use burn::tensor::Tensor;
use milscope_core::settings::Key;
use milscope_kernels::Activation::Relu;
use milscope_kernels::Window;

use super::config::Config;
use crate::ImportError;
use crate::blocks::{Convolution, Filters, Reader, Result, Tensors};
use crate::import::Settings;
use crate::ops::max_pool;

const STAGES: usize = 5;

pub(super) struct Plan {
    /// The numbers of each stage's convolutions, as far as the checkpoint goes.
    stages: Vec<Vec<usize>>,
    /// Whether it stops after the second stage's convolutions, as the hybrid classifier does.
    is_cut_short: bool,
    /// Whether the last map is flattened, rather than averaged.
    pub is_flat: bool,
    pub channels: usize,
}

impl Plan {
    pub fn read(tensors: &Tensors, config: &Config, settings: &mut Settings) -> Result<Self> {
        config.check_convolutional("vgg11 vgg13 vgg16 vgg19")?;
        let stages = stages(tensors);
        let options: &[_] = match stages.len() {
            STAGES => &["pool5", "pool5-map", "conv2"],
            2 => &["conv2"],
            _ => return Err(ImportError::Lacks("the five stages of a VGG".to_owned())),
        };
        let output = options[settings.choice(Key::Embedding, options, Some(options[0]))?];
        let (is_cut_short, is_flat) = (output == "conv2", output == "pool5-map");
        let last = stages[if is_cut_short { 1 } else { STAGES - 1 }].iter().max();
        let [channels, _, _, _] = tensors.shape(&weight(last.copied().unwrap_or_default()))?;
        Ok(Self { stages, is_cut_short, is_flat, channels })
    }

    pub fn kind(&self) -> String {
        if self.is_cut_short {
            "VGG's first two stages".to_owned()
        } else {
            format!("VGG{}", 3 + self.stages.concat().len())
        }
    }

    /// The pixels across a cell of the last map.
    pub fn stride(&self) -> usize {
        if self.is_cut_short { 2 } else { 1 << STAGES }
    }
}

pub(crate) struct Vgg {
    /// Each with whether pooling follows it.
    layers: Vec<(Convolution, bool)>,
}

impl Vgg {
    pub(super) fn load(plan: &Plan, reader: &mut Reader) -> Result<Self> {
        let (used, unused) = plan.stages.split_at(if plan.is_cut_short { 2 } else { STAGES });
        let (mut layers, mut channels) = (Vec::new(), 3);
        for (stage, numbers) in used.iter().enumerate() {
            for number in numbers {
                let filters =
                    Filters::of(reader, &format!("features.{number}"), channels, Window::AROUND)?;
                channels = filters.outputs();
                let pools = numbers.last() == Some(number) && !(plan.is_cut_short && stage == 1);
                layers.push((filters.sliding(reader, Window::AROUND, Relu), pools));
            }
        }
        for number in unused.concat() {
            reader.skip(&format!("features.{number}."));
        }
        for head in ["pre_logits.", "head.", "classifier."] {
            reader.skip(head);
        }
        Ok(Self { layers })
    }

    /// All five stages, which are not to be trained.
    pub fn frozen(reader: &mut Reader) -> Result<Self> {
        let stages = stages(reader.tensors);
        (stages.len() == STAGES).then_some(()).ok_or(ImportError::NoVgg)?;
        let plan = Plan { stages, is_cut_short: false, is_flat: false, channels: 0 };
        let layers = Self::load(&plan, reader)?.layers.into_iter();
        Ok(Self { layers: layers.map(|(layer, pools)| (layer.no_grad(), pools)).collect() })
    }

    pub fn maps(&self, pixels: Tensor<4>) -> Tensor<4> {
        self.layers.iter().fold(pixels, |input, (layer, pools)| {
            let output = layer.forward(input);
            if *pools { max_pool(output, Window::HALVING) } else { output }
        })
    }

    /// What the first layer of each stage gives.
    pub fn openings(&self, pixels: Tensor<4>) -> Vec<Tensor<4>> {
        let (mut maps, mut found, mut rest) = (pixels, Vec::new(), &[][..]);
        for stage in self.layers.split_inclusive(|&(_, pools)| pools) {
            if !found.is_empty() {
                maps = max_pool(
                    rest.iter()
                        .fold(maps, |maps, (layer, _): &(Convolution, _)| layer.forward(maps)),
                    Window::HALVING,
                );
            }
            (maps, rest) = (stage[0].0.forward(maps), &stage[1..]);
            found.push(maps.clone());
        }
        found
    }
}

/// The numbers of each stage's convolutions.
fn stages(tensors: &Tensors) -> Vec<Vec<usize>> {
    let (mut stages, mut first) = (Vec::new(), 0);
    while tensors.has(&weight(first)) {
        let count = tensors.count(|index| weight(first + 2 * index));
        stages.push(Vec::from_iter((first..).step_by(2).take(count)));
        first += 2 * count + 1;
    }
    stages
}

fn weight(number: usize) -> String {
    format!("features.{number}.weight")
}
