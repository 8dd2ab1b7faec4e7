//! ResNet (He et al., 2016), with torchvision's and timm's names. As in those, a bottleneck takes
//! its stride in its 3 x 3 layer. Each BatchNorm is folded into the layer before it.

use burn::tensor::Tensor;
use milscope_core::settings::Key;
use milscope_kernels::Activation::{self, Identity, Relu};
use milscope_kernels::{BatchNorm, Window};

use super::config::Config;
use crate::ImportError;
use crate::blocks::{Convolution, Filters, Reader, Result, Tensors};
use crate::import::{Settings, expect};
use crate::ops::max_pool;

/// Those of timm's that differ only in their sizes.
const RESNETS: &str =
    "resnet18 resnet34 resnet50 resnet101 resnet152 wide_resnet50_2 wide_resnet101_2";

pub(super) struct Plan {
    /// The number of blocks in each stage that the checkpoint has.
    blocks: Vec<usize>,
    /// In each block.
    layers: usize,
    /// How many of the stages are run. CLAM stops after the third.
    stages: usize,
    pub features: usize,
}

impl Plan {
    pub fn read(tensors: &Tensors, config: &Config, settings: &mut Settings) -> Result<Self> {
        config.check_convolutional(RESNETS)?;
        let blocks = (1..=4)
            .map(|stage| tensors.count(|block| format!("layer{stage}.{block}.conv1.weight")));
        let blocks = Vec::from_iter(blocks.take_while(|&count| count > 0));
        let layers = if tensors.has("layer1.0.conv3.weight") { 3 } else { 2 };
        let options =
            ["layer3", "layer4"].get(..blocks.len().saturating_sub(2)).unwrap_or_default();
        let usual = options.last().ok_or_else(|| ImportError::Lacks("layer3".to_owned()))?;
        let stages = 3 + settings.choice(Key::Embedding, options, Some(usual))?;
        let [features, _, _, _] = tensors.shape(&format!("layer{stages}.0.conv{layers}.weight"))?;
        Ok(Self { blocks, layers, stages, features })
    }

    pub fn kind(&self) -> String {
        match self.blocks.len() {
            4 => format!("ResNet-{}", 2 + self.layers * self.blocks.iter().sum::<usize>()),
            _ => "ResNet of three stages".to_owned(),
        }
    }
}

pub(super) struct ResNet {
    stem: Convolution,
    blocks: Vec<Block>,
}

struct Block {
    first: Vec<Convolution>,
    last: Convolution,
    /// Takes the input to the shape of the output, if that is another.
    downsample: Option<Convolution>,
}

impl ResNet {
    pub fn load(plan: &Plan, reader: &mut Reader) -> Result<Self> {
        let (stem, mut channels) = normalised(reader, ["conv1", "bn1"], 3, [7, 2], Relu)?;
        let mut blocks = Vec::new();
        for (stage, &count) in (1..=plan.stages).zip(&plan.blocks) {
            for index in 0..count {
                let stride = if index == 0 && stage > 1 { 2 } else { 1 };
                let name = format!("layer{stage}.{index}");
                blocks.push(Block::load(reader, &name, plan.layers, stride, &mut channels)?);
            }
        }
        expect("that is last", "outputs", plan.features, channels)?;
        reader.skip("fc.");
        if plan.stages == 3 {
            reader.skip("layer4.");
        }
        Ok(Self { stem, blocks })
    }

    pub fn maps(&self, pixels: Tensor<4>) -> Tensor<4> {
        let stem = max_pool(self.stem.forward(pixels), Window::square(3, 2, 1));
        self.blocks.iter().fold(stem, |input, block| block.forward(input))
    }
}

impl Block {
    fn load(
        reader: &mut Reader,
        name: &str,
        layers: usize,
        stride: usize,
        channels: &mut usize,
    ) -> Result<Self> {
        let inputs = *channels;
        let mut layer = |number: usize, shape| -> Result<_> {
            let names = ["conv", "bn"].map(|kind| format!("{name}.{kind}{number}"));
            let layer;
            (layer, *channels) = normalised(reader, names, *channels, shape, Relu)?;
            Ok(layer)
        };
        let (first, last) = match layers {
            2 => (vec![layer(1, [3, stride])?], layer(2, [3, 1])?),
            _ => (vec![layer(1, [1, 1])?, layer(2, [3, stride])?], layer(3, [1, 1])?),
        };
        let names = [0, 1].map(|index| format!("{name}.downsample.{index}"));
        let is_needed = stride > 1 || inputs != *channels;
        let downsample =
            is_needed.then(|| normalised(reader, names, inputs, [1, stride], Identity));
        let (downsample, outputs) = downsample.transpose()?.unzip();
        expect(name, "outputs", outputs.unwrap_or(inputs), *channels)?;
        Ok(Self { first, last, downsample })
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let hidden = self.first.iter().fold(input.clone(), |hidden, layer| layer.forward(hidden));
        let shortcut = self.downsample.iter().fold(input, |input, layer| layer.forward(input));
        self.last.onto(hidden, Some(shortcut))
    }
}

/// A convolution with the BatchNorm that follows it, and the number of its outputs.
fn normalised(
    reader: &mut Reader,
    [layer, norm]: [impl AsRef<str>; 2],
    inputs: usize,
    [size, stride]: [usize; 2],
    activation: Activation,
) -> Result<(Convolution, usize)> {
    let window = Window::square(size, stride, size / 2);
    let filters = Filters::of(reader, layer.as_ref(), inputs, window)?;
    let filters = filters.normalised(reader, norm.as_ref(), BatchNorm::EPSILON)?;
    let outputs = filters.outputs();
    Ok((filters.sliding(reader, window, activation), outputs))
}
