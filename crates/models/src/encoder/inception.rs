//! Inception v3 (Szegedy et al., 2016), with torchvision's and timm's names. Each BatchNorm is folded
//! into the layer before it.

use burn::tensor::Tensor;
use milscope_core::settings::Key;
use milscope_kernels::Activation::Relu;
use milscope_kernels::Window;

use self::Step::{Filter, Fork, MaxPool, MeanPool};
use super::config::Config;
use crate::blocks::{Convolution, Filters, Reader, Result, Tensors};
use crate::import::Settings;
use crate::ops::{max_pool, mean_pool};

/// TensorFlow's, in which it was first trained.
const BATCH_NORM_EPSILON: f32 = 1e-3;
/// The side of the smallest picture that leaves a pixel at the end.
pub const LEAST_SIZE: usize = 75;

/// A step of the network: a name and a window before its weights are read, and a layer after.
enum Step<T> {
    Filter(T),
    MaxPool,
    MeanPool,
    /// Branches whose channels are joined.
    Fork(Vec<Vec<Self>>),
}

type Named = Step<(&'static str, Window)>;

const POINT: Window = Window::POINT;
const AROUND: Window = Window::AROUND;
const WITHIN: Window = Window::square(3, 1, 0);
const REDUCING: Window = Window::square(3, 2, 0);

const fn across(length: usize) -> Window {
    Window { size: [1, length], stride: 1, padding: [0, length / 2] }
}

const fn down(length: usize) -> Window {
    Window { size: [length, 1], stride: 1, padding: [length / 2, 0] }
}

fn chain<const N: usize>(layers: [(&'static str, Window); N]) -> Vec<Named> {
    layers.map(Filter).into()
}

/// Each block's name, and its steps.
fn blocks() -> Vec<(&'static str, Vec<Named>)> {
    let (plain, pooled) =
        (|| chain([("branch1x1", POINT)]), || vec![MeanPool, Filter(("branch_pool", POINT))]);
    let double = |last| {
        chain([("branch3x3dbl_1", POINT), ("branch3x3dbl_2", AROUND), ("branch3x3dbl_3", last)])
    };
    let fifth = || {
        let wide = chain([("branch5x5_1", POINT), ("branch5x5_2", Window::square(5, 1, 2))]);
        vec![Fork(vec![plain(), wide, double(AROUND), pooled()])]
    };
    let sixth = || {
        let once =
            chain([("branch7x7_1", POINT), ("branch7x7_2", across(7)), ("branch7x7_3", down(7))]);
        let twice = chain([
            ("branch7x7dbl_1", POINT),
            ("branch7x7dbl_2", down(7)),
            ("branch7x7dbl_3", across(7)),
            ("branch7x7dbl_4", down(7)),
            ("branch7x7dbl_5", across(7)),
        ]);
        vec![Fork(vec![plain(), once, twice, pooled()])]
    };
    let seventh = || {
        let both = |a, b| Fork(vec![chain([(a, across(3))]), chain([(b, down(3))])]);
        let once = vec![Filter(("branch3x3_1", POINT)), both("branch3x3_2a", "branch3x3_2b")];
        let mut twice = chain([("branch3x3dbl_1", POINT), ("branch3x3dbl_2", AROUND)]);
        twice.push(both("branch3x3dbl_3a", "branch3x3dbl_3b"));
        vec![Fork(vec![plain(), once, twice, pooled()])]
    };
    let stem = vec![
        Filter(("Conv2d_1a_3x3", REDUCING)),
        Filter(("Conv2d_2a_3x3", WITHIN)),
        Filter(("Conv2d_2b_3x3", AROUND)),
        MaxPool,
        Filter(("Conv2d_3b_1x1", POINT)),
        Filter(("Conv2d_4a_3x3", WITHIN)),
        MaxPool,
    ];
    let reducing = |first, second| vec![Fork(vec![first, second, vec![MaxPool]])];
    let long = chain([
        ("branch7x7x3_1", POINT),
        ("branch7x7x3_2", across(7)),
        ("branch7x7x3_3", down(7)),
        ("branch7x7x3_4", REDUCING),
    ]);

    let mut blocks = vec![("", stem)];
    blocks.extend(["Mixed_5b.", "Mixed_5c.", "Mixed_5d."].map(|name| (name, fifth())));
    blocks.push(("Mixed_6a.", reducing(chain([("branch3x3", REDUCING)]), double(REDUCING))));
    blocks.extend(["Mixed_6b.", "Mixed_6c.", "Mixed_6d.", "Mixed_6e."].map(|name| (name, sixth())));
    blocks.push((
        "Mixed_7a.",
        reducing(chain([("branch3x3_1", POINT), ("branch3x3_2", REDUCING)]), long),
    ));
    blocks.extend(["Mixed_7b.", "Mixed_7c."].map(|name| (name, seventh())));
    blocks
}

pub(super) struct Plan {
    /// How many of the blocks are run.
    depth: usize,
    pub channels: usize,
}

impl Plan {
    pub fn read(tensors: &Tensors, config: &Config, settings: &mut Settings) -> Result<Self> {
        config.check_convolutional("inception_v3")?;
        let options = ["mixed_7c", "mixed_7b", "mixed_7a", "mixed_6e"];
        let (blocks, left_out) =
            (blocks(), settings.choice(Key::Embedding, &options, Some(options[0]))?);
        let depth = blocks.len() - left_out;
        let channels = blocks[..depth].iter().try_fold(3, |inputs, (name, steps)| {
            let mut outputs = |layer: &str, _, _| {
                let [outputs, _, _, _] = tensors.shape(&format!("{name}{layer}.conv.weight"))?;
                Ok(((), outputs))
            };
            build(steps, inputs, &mut outputs).map(|(_, outputs)| outputs)
        })?;
        Ok(Self { depth, channels })
    }
}

pub(super) struct Inception(Vec<Step<Convolution>>);

impl Inception {
    pub fn load(plan: &Plan, reader: &mut Reader) -> Result<Self> {
        let (blocks, mut all, mut channels) = (blocks(), Vec::new(), 3);
        for (name, steps) in &blocks[..plan.depth] {
            let mut read = |layer: &str, window, inputs| {
                let filters = Filters::of(reader, &format!("{name}{layer}.conv"), inputs, window)?;
                let filters =
                    filters.normalised(reader, &format!("{name}{layer}.bn"), BATCH_NORM_EPSILON)?;
                let outputs = filters.outputs();
                Ok((filters.sliding(reader, window, Relu), outputs))
            };
            let layers;
            (layers, channels) = build(steps, channels, &mut read)?;
            all.extend(layers);
        }
        for name in blocks[plan.depth..].iter().map(|(name, _)| *name).chain(["fc.", "AuxLogits."])
        {
            reader.skip(name);
        }
        Ok(Self(all))
    }

    pub fn maps(&self, pixels: Tensor<4>) -> Tensor<4> {
        through(&self.0, pixels)
    }
}

/// Makes a layer of each name, given its window and its inputs, and counts the channels at the end.
fn build<T>(
    steps: &[Named],
    mut channels: usize,
    make: &mut impl FnMut(&str, Window, usize) -> Result<(T, usize)>,
) -> Result<(Vec<Step<T>>, usize)> {
    let mut built = Vec::new();
    for step in steps {
        built.push(match step {
            &Filter((name, window)) => {
                let layer;
                (layer, channels) = make(name, window, channels)?;
                Filter(layer)
            }
            MaxPool => MaxPool,
            MeanPool => MeanPool,
            Fork(branches) => {
                let each = branches.iter().map(|branch| build(branch, channels, make));
                let (branches, widths): (_, Vec<_>) = each.collect::<Result<_>>()?;
                channels = widths.iter().sum();
                Fork(branches)
            }
        });
    }
    Ok((built, channels))
}

fn through(steps: &[Step<Convolution>], input: Tensor<4>) -> Tensor<4> {
    steps.iter().fold(input, |input, step| match step {
        Filter(layer) => layer.forward(input),
        MaxPool => max_pool(input, REDUCING),
        MeanPool => mean_pool(input, AROUND),
        Fork(branches) => {
            Tensor::cat(branches.iter().map(|branch| through(branch, input.clone())).collect(), 3)
        }
    })
}
