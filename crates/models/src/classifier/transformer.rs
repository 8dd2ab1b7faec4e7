//! The paper's transformer (after Vaswani et al., 2017): one encoder layer and one decoder layer
//! over squares of the input, and the mean of the decoder's tokens.
//!
//! ```text
//! x = embedding + positions
//! m = feed(attend(x, x))                    encoder
//! y = feed(attend(attend(x, x), m))         decoder
//! ```
//!
//! Each step adds its input to its result, and normalises the sum.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use milscope_kernels::Activation::{Identity, Relu};
use milscope_kernels::Window;
use serde::{Deserialize, Serialize};

use super::Pass;
use crate::ImportError;
use crate::blocks::{Convolution, LayerNorm, Parts, Result, Start};
use crate::ops::attend;

/// Attention takes memory for each pair of them.
const MOST_TOKENS: usize = 1024;

/// Model files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sizes {
    /// The side of the square that a token is made of.
    pub token: usize,
    /// From one square to the next.
    pub stride: usize,
    /// Of a token.
    pub width: usize,
    /// Within the feed-forward networks.
    pub hidden: usize,
    /// Of each attention.
    pub heads: usize,
}

impl Sizes {
    pub(super) const PAPER: Self = Self { token: 5, stride: 2, width: 512, hidden: 1984, heads: 8 };
}

#[derive(Module, Debug)]
pub(super) struct Transformer {
    embedding: Convolution,
    /// `[rows, columns, width]`.
    positions: Param<Tensor<3>>,
    encoder: (Attention, FeedForward),
    decoder: (Attention, Attention, FeedForward),
    output: Convolution,
}

impl Transformer {
    pub fn new(
        [side, _, channels]: [usize; 3],
        sizes: Sizes,
        classes: usize,
        parts: &mut Parts,
    ) -> Result<Self> {
        let Sizes { token, stride, width, heads, .. } = sizes;
        if !(1..=side).contains(&token) || stride == 0 || heads == 0 || !width.is_multiple_of(heads)
        {
            return Err(ImportError::Unsound(
                "tokens wider than its input, or heads that do not divide them",
            ));
        }
        let grid = (side - token) / stride + 1;
        if grid * grid > MOST_TOKENS {
            return Err(ImportError::Unsound("more than 1,024 tokens; crop its patches"));
        }
        Ok(Self {
            embedding: parts.convolution(
                "embedding",
                [channels, width],
                Window::square(token, stride, 0),
                Identity,
            )?,
            positions: parts.values("positions", [grid, grid, width], Start::ForInputs(width))?,
            encoder: (
                Attention::new("encoder.own", sizes, parts)?,
                FeedForward::new("encoder.feed", sizes, parts)?,
            ),
            decoder: (
                Attention::new("decoder.own", sizes, parts)?,
                Attention::new("decoder.cross", sizes, parts)?,
                FeedForward::new("decoder.feed", sizes, parts)?,
            ),
            output: parts.linear("output", [width, classes], Identity)?,
        })
    }

    pub fn maps(&self, input: Tensor<4>) -> Tensor<4> {
        self.embedding.forward(input)
    }

    pub fn logits(&self, maps: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let [patches, rows, columns, width] = maps.dims();
        let tokens =
            (maps + self.positions.val().unsqueeze()).reshape([patches, 1, rows * columns, width]);
        let (own, feed) = &self.encoder;
        let memory = feed.forward(own.forward(tokens.clone(), tokens.clone(), pass), pass);
        let (own, cross, feed) = &self.decoder;
        let decoded = cross.forward(own.forward(tokens.clone(), tokens, pass), memory, pass);
        self.output.forward(feed.forward(decoded, pass).mean_dim(2))
    }
}

#[derive(Module, Debug)]
struct Attention {
    queries: Convolution,
    /// The keys, and then the values.
    keys_and_values: Convolution,
    mixing: Convolution,
    norm: LayerNorm,
    heads: usize,
}

impl Attention {
    fn new(name: &str, Sizes { width, heads, .. }: Sizes, parts: &mut Parts) -> Result<Self> {
        let mut linear =
            |part, outputs| parts.linear(&format!("{name}.{part}"), [width, outputs], Identity);
        Ok(Self {
            queries: linear("q", width)?,
            keys_and_values: linear("kv", 2 * width)?,
            mixing: linear("proj", width)?,
            norm: parts.layer_norm(&format!("{name}.norm"), width)?,
            heads,
        })
    }

    /// Lets `tokens` attend to as many `others`.
    fn forward(&self, tokens: Tensor<4>, others: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let projected =
            vec![self.queries.forward(tokens.clone()), self.keys_and_values.forward(others)];
        let mixed = self.mixing.forward(attend(Tensor::cat(projected, 3), self.heads));
        self.norm.forward(pass.dropout(mixed) + tokens)
    }
}

/// Three dense layers, as in the paper.
#[derive(Module, Debug)]
struct FeedForward {
    layers: Vec<Convolution>,
    norm: LayerNorm,
}

impl FeedForward {
    fn new(name: &str, Sizes { width, hidden, .. }: Sizes, parts: &mut Parts) -> Result<Self> {
        let layers =
            [([width, hidden], Relu), ([hidden, hidden], Relu), ([hidden, width], Identity)];
        let layer = |(index, (sizes, activation))| {
            parts.linear(&format!("{name}.layers.{index}"), sizes, activation)
        };
        Ok(Self {
            layers: layers.into_iter().enumerate().map(layer).collect::<Result<_>>()?,
            norm: parts.layer_norm(&format!("{name}.norm"), width)?,
        })
    }

    fn forward(&self, tokens: Tensor<4>, pass: &mut Pass) -> Tensor<4> {
        let output = self.layers.iter().fold(tokens.clone(), |input, layer| layer.forward(input));
        self.norm.forward(pass.dropout(output) + tokens)
    }
}
