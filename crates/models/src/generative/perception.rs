//! The perceptual loss of Wang et al. (2018): how two pictures differ in a VGG's features.

use burn::tensor::{Device, Tensor};
use milscope_formats::Contents;

use crate::ImportError;
use crate::blocks::{Result, Tensors};
use crate::encoder::Vgg;

/// Those of `relu1_1` to `relu5_1`.
const WEIGHTS: [f32; 5] = [1.0 / 32.0, 1.0 / 16.0, 1.0 / 8.0, 1.0 / 4.0, 1.0];

/// A VGG that is not trained.
pub struct Perception(Vgg);

impl Perception {
    /// Reads timm's or torchvision's checkpoint.
    pub fn load(checkpoint: &Contents, device: &Device) -> Result<Self> {
        let tensors =
            Tensors::of(checkpoint, checkpoint.encoder_prefix().ok_or(ImportError::NoVgg)?);
        let mut reader = tensors.reader(device);
        let network = Vgg::frozen(&mut reader)?;
        reader.finish("VGG")?;
        Ok(Self(network))
    }

    /// The weighted sum of the mean absolute differences. As in DeepLIIF, the pictures go in as they are.
    pub fn distance(&self, made: Tensor<4>, real: Tensor<4>) -> Tensor<1> {
        let pairs = self.0.openings(made).into_iter().zip(self.0.openings(real));
        let terms =
            pairs.zip(WEIGHTS).map(|((made, real), weight)| (made - real).abs().mean() * weight);
        Tensor::cat(terms.collect(), 0).sum()
    }
}
