//! The vision transformer (Dosovitskiy et al., 2021), with timm's names or those that transformers
//! gives DINOv2. It may have LayerScale, which is folded into the layer before it, register tokens
//! and SwiGLU.

use burn::tensor::Tensor;
use burn::tensor::activation::silu;
use milscope_core::resample::Filter;
use milscope_core::settings::Key;
use milscope_kernels::Activation::{Gelu, Identity};
use milscope_kernels::Window;

use super::config::Config;
use crate::ImportError;
use crate::blocks::{Convolution, Filters, LayerNorm, Reader, Result, Tensors};
use crate::import::{Settings, expect};
use crate::ops::attend;

/// What one library calls each part. Those from `projections` on are within a block.
struct Names {
    patches: &'static str,
    class: &'static str,
    registers: &'static str,
    positions: &'static str,
    norm: &'static str,
    /// What has no part in the features.
    unused: &'static str,
    blocks: &'static str,
    projections: &'static [&'static str],
    mixing: &'static str,
    /// The two layers of the MLP, by each name that they may have.
    mlps: &'static [[&'static str; 2]],
    scales: [&'static str; 2],
}

const TIMM: Names = Names {
    patches: "patch_embed.proj",
    class: "cls_token",
    registers: "reg_token",
    positions: "pos_embed",
    norm: "norm",
    unused: "head.",
    blocks: "blocks",
    projections: &["attn.qkv"],
    mixing: "attn.proj",
    mlps: &[["mlp.fc1", "mlp.fc2"]],
    scales: ["ls1.gamma", "ls2.gamma"],
};

const TRANSFORMERS: Names = Names {
    patches: "embeddings.patch_embeddings.projection",
    class: "embeddings.cls_token",
    registers: "embeddings.register_tokens",
    positions: "embeddings.position_embeddings",
    norm: "layernorm",
    unused: "embeddings.mask_token",
    blocks: "encoder.layer",
    projections: &[
        "attention.attention.query",
        "attention.attention.key",
        "attention.attention.value",
    ],
    mixing: "attention.output.dense",
    mlps: &[["mlp.fc1", "mlp.fc2"], ["mlp.weights_in", "mlp.weights_out"]],
    scales: ["layer_scale1.lambda1", "layer_scale2.lambda1"],
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Embedding {
    Class,
    /// Of the patches' tokens.
    Mean,
    Both,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    names: &'static Names,
    is_timm: bool,
    width: usize,
    depth: usize,
    heads: usize,
    patch: usize,
    /// The class token and the registers.
    extra_tokens: usize,
    /// How many of those have a row in the table of positions.
    placed_tokens: usize,
    /// The side of the rest of that table.
    grid: usize,
    epsilon: f64,
    embedding: Embedding,
}

impl Plan {
    pub fn read(tensors: &Tensors, config: &Config, settings: &mut Settings) -> Result<Self> {
        let is_timm = tensors.has("patch_embed.proj.weight");
        let names = if is_timm { &TIMM } else { &TRANSFORMERS };
        let [width, _, patch, _] = tensors.shape(&format!("{}.weight", names.patches))?;
        let registers = tensors.has(names.registers).then(|| tensors.shape(names.registers));
        let extra_tokens = 1 + registers.transpose()?.map_or(0, |[_, count, _]| count);

        let shape @ [_, positions, _] = tensors.shape(names.positions)?;
        let candidates = match config.places_class() {
            _ if !is_timm => [1, 1],
            Some(false) => [0, 0],
            _ => [extra_tokens, 0],
        };
        let grid_after = |placed| {
            let rest = positions.checked_sub(placed)?;
            (rest > 0 && rest.isqrt().pow(2) == rest).then_some((placed, rest.isqrt()))
        };
        let (placed_tokens, grid) = (candidates.into_iter().find_map(grid_after))
            .ok_or_else(|| ImportError::Misshapen(names.positions.to_owned(), shape.to_vec()))?;

        let divisors = Vec::from_iter((1..=64).filter(|&heads| width.is_multiple_of(heads)));
        let heads = match config.heads_of_vit(is_timm, width)? {
            Some(heads) if divisors.contains(&heads) => heads,
            Some(heads) => return Err(ImportError::Config(format!("{heads} heads"))),
            None => {
                let options = Vec::from_iter(divisors.iter().map(ToString::to_string));
                divisors[settings.choice(Key::Heads, &options, None)?]
            }
        };
        let embedding =
            settings.choice(Key::Embedding, &["class", "mean", "class-mean"], Some("class"))?;
        Ok(Self {
            depth: tensors.count(|index| format!("{}.{index}.norm1.weight", names.blocks)),
            embedding: [Embedding::Class, Embedding::Mean, Embedding::Both][embedding],
            epsilon: config.epsilon(),
            names,
            is_timm,
            width,
            heads,
            patch,
            extra_tokens,
            placed_tokens,
            grid,
        })
    }

    pub fn kind(&self) -> String {
        format!("ViT/{} of {} blocks", self.patch, self.depth)
    }

    pub fn features(&self) -> usize {
        self.width * if self.embedding == Embedding::Both { 2 } else { 1 }
    }

    /// The side of a picture that fits the table of positions. DINOv2 is used at 224, whatever its table.
    pub fn usual_size(&self) -> usize {
        if self.is_timm { self.grid * self.patch } else { 224 }
    }

    /// The extra tokens and then one for each patch of a `grid`, before any pixels are added.
    fn start(&self, grid: usize, reader: &mut Reader) -> Result<[Tensor<4>; 2]> {
        let Self { names, width, extra_tokens, placed_tokens, .. } = *self;
        let mut extra = reader.take(names.class, [1, 1, width])?;
        if extra_tokens > 1 {
            extra.extend(reader.take(names.registers, [1, extra_tokens - 1, width])?);
        }
        let positions =
            reader.take(names.positions, [1, placed_tokens + self.grid.pow(2), width])?;
        let (of_extra, table) = positions.split_at(placed_tokens * width);
        extra.iter_mut().zip(of_extra).for_each(|(token, position)| *token += position);

        // Each library's own choice.
        let filter =
            if self.is_timm || extra_tokens > 1 { Filter::Bicubic } else { Filter::SharpBicubic };
        let table = filter.resize_square(table, [self.grid, grid]);
        Ok([
            reader.upload(extra, [1, 1, extra_tokens, width]),
            reader.upload(table, [1, grid, grid, width]),
        ])
    }
}

pub(super) struct Vit {
    plan: Plan,
    patches: Convolution,
    extra_tokens: Tensor<4>,
    positions: Tensor<4>,
    blocks: Vec<Block>,
    norm: LayerNorm,
}

impl Vit {
    /// For pictures of this `size`.
    pub fn load(plan: &Plan, size: usize, reader: &mut Reader) -> Result<Self> {
        let Plan { names, patch, .. } = *plan;
        expect(names.patches, "rows", patch.min(size), patch)?;
        let window = Window::square(patch, patch, 0);
        let patches =
            Filters::of(reader, names.patches, 3, window)?.sliding(reader, window, Identity);
        let [extra_tokens, positions] = plan.start(size / patch, reader)?;
        let block = |index| Block::load(plan, &format!("{}.{index}", names.blocks), reader);
        let blocks = (0..plan.depth.max(1)).map(block).collect::<Result<_>>()?;
        reader.skip(names.unused);
        Ok(Self {
            plan: *plan,
            patches,
            extra_tokens,
            positions,
            blocks,
            norm: LayerNorm::load(reader, names.norm, plan.width, plan.epsilon)?,
        })
    }

    pub fn forward(&self, pixels: Tensor<4>) -> Tensor<2> {
        let Plan { extra_tokens, embedding, heads, depth, .. } = self.plan;
        let patches = self.patches.forward(pixels) + self.positions.clone();
        let [count, rows, columns, width] = patches.dims();
        let extra = self.extra_tokens.clone().repeat_dim(0, count);
        let mut tokens =
            Tensor::cat(vec![extra, patches.reshape([count, 1, rows * columns, width])], 2);
        for (number, block) in (1..).zip(&self.blocks) {
            tokens = block.forward(tokens, heads, number == depth && embedding == Embedding::Class);
        }
        let tokens = self.norm.forward(tokens);
        let class = || tokens.clone().narrow(2, 0, 1);
        let mean = || tokens.clone().narrow(2, extra_tokens, rows * columns).mean_dim(2);
        let features = match embedding {
            Embedding::Class => class(),
            Embedding::Mean => mean(),
            Embedding::Both => Tensor::cat(vec![class(), mean()], 3),
        };
        features.reshape([count, self.plan.features()])
    }
}

struct Block {
    norms: [LayerNorm; 2],
    projection: Convolution,
    mixing: Convolution,
    hidden: Convolution,
    /// SwiGLU's.
    gate: Option<Convolution>,
    output: Convolution,
}

impl Block {
    fn load(plan: &Plan, block: &str, reader: &mut Reader) -> Result<Self> {
        let (Plan { names, width, .. }, name) = (*plan, |part: &str| format!("{block}.{part}"));
        let scaled = |reader: &mut Reader, layer, inputs, scale| -> Result<_> {
            let filters = Filters::linear(reader, &name(layer), inputs, width)?;
            let scales = reader.take_any(&name(scale), width)?.into_iter().flatten();
            Ok(filters.followed_by(scales.map(|scale| (scale, 0.0))).pointwise(reader, Identity))
        };

        let mut part =
            |part| Filters::linear(reader, &name(part), width, 3 * width / names.projections.len());
        let projection = part(names.projections[0])?;
        let projection = names.projections[1..]
            .iter()
            .try_fold(projection, |all, next| part(next).map(|next| all.joined(next)))?;

        let weight = |layer: &str| name(&format!("{layer}.weight"));
        let own = names.mlps.iter().find(|[first, _]| reader.tensors.has(&weight(first)));
        let [first, second] = *own.unwrap_or(&names.mlps[0]);
        let ([wide, _], [_, narrow]) =
            (reader.tensors.shape(&weight(first))?, reader.tensors.shape(&weight(second))?);
        let (hidden, gate) = if wide == 2 * narrow {
            let halves = Filters::linear(reader, &name(first), width, wide)?.halves();
            let [gate, hidden] = halves.map(|half| half.pointwise(reader, Identity));
            (hidden, Some(gate))
        } else {
            (Filters::linear(reader, &name(first), width, narrow)?.pointwise(reader, Gelu), None)
        };
        Ok(Self {
            norms: [
                LayerNorm::load(reader, &name("norm1"), width, plan.epsilon)?,
                LayerNorm::load(reader, &name("norm2"), width, plan.epsilon)?,
            ],
            projection: projection.pointwise(reader, Identity),
            mixing: scaled(reader, names.mixing, width, names.scales[0])?,
            output: scaled(reader, second, narrow, names.scales[1])?,
            hidden,
            gate,
        })
    }

    /// Once the tokens have been mixed for the last time, all but the class token may be dropped.
    fn forward(&self, tokens: Tensor<4>, heads: usize, class_alone: bool) -> Tensor<4> {
        let mixed = attend(self.projection.forward(self.norms[0].forward(tokens.clone())), heads);
        let [mixed, tokens] =
            [mixed, tokens].map(|all| if class_alone { all.narrow(2, 0, 1) } else { all });
        let tokens = self.mixing.onto(mixed, Some(tokens));
        let normal = self.norms[1].forward(tokens.clone());
        let hidden = self.hidden.forward(normal.clone());
        let hidden = self
            .gate
            .iter()
            .fold(hidden, |hidden, gate| hidden * silu(gate.forward(normal.clone())));
        self.output.onto(hidden, Some(tokens))
    }
}
