//! Layer normalisation (Ba et al., 2016).

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::module::layer_norm;

use super::{Reader, Result};

/// Gives each token's channels mean 0 and variance 1, and then a gain and a bias.
#[derive(Module, Debug)]
pub(crate) struct LayerNorm {
    pub gain: Param<Tensor<1>>,
    pub bias: Param<Tensor<1>>,
    pub epsilon: f64,
}

impl LayerNorm {
    pub fn load(reader: &mut Reader, name: &str, width: usize, epsilon: f64) -> Result<Self> {
        let mut part = |part| {
            let values = reader.take(&format!("{name}.{part}"), [width]);
            values.map(|values| Param::from_tensor(reader.upload(values, [width])))
        };
        Ok(Self { gain: part("weight")?, bias: part("bias")?, epsilon })
    }

    pub fn forward(&self, tokens: Tensor<4>) -> Tensor<4> {
        layer_norm(tokens, self.gain.val(), Some(self.bias.val()), self.epsilon)
    }
}
