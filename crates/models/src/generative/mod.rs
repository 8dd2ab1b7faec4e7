//! DeepLIIF's networks (Ghahremani et al., 2022), which are those of pix2pix (Isola et al., 2017): two
//! generators and a discriminator, each from a picture to a picture.
//!
//! A [`Design`] lists its layers under the names that PyTorch gives them, so one list serves to draw,
//! to load and to save a [`Network`].

mod layer;
mod patch_gan;
mod perception;
mod resnet;
mod unet;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::ihc::design::{Design, Form, Norm};
use milscope_formats::{Contents, limits};

use self::layer::{Layer, Spec};
pub use self::perception::Perception;
use crate::ImportError;
use crate::blocks::{Parts, Result, Tensors};

/// A generator or a discriminator on a device.
#[derive(Module, Debug)]
pub struct Network {
    layers: Vec<Layer>,
    /// What it is.
    #[module(skip)]
    pub design: Design,
}

impl Network {
    /// With random weights.
    pub fn fresh(design: Design, random: Rng, device: &Device) -> Result<Self> {
        Self::new(design, &mut Parts::fresh(random, device))
    }

    /// What a checkpoint holds and the number of its weights, without reading those.
    pub fn examine(checkpoint: &Contents) -> Result<(Design, usize)> {
        let tensors = Tensors::of(checkpoint, "");
        let mut found = [unet::read, resnet::read, patch_gan::read].into_iter();
        let design = found.find_map(|read| read(&tensors)).ok_or(ImportError::NoGenerator)?;
        match tensors.parameters() {
            count @ ..=limits::GENERATOR_WEIGHTS => Ok((design, count)),
            _ => Err(ImportError::TooLarge { what: "weights", limit: limits::GENERATOR_WEIGHTS }),
        }
    }

    /// Reads a checkpoint. A tensor that has no place in it is an error.
    pub fn load(checkpoint: &Contents, device: &Device) -> Result<Self> {
        let ((design, _), tensors) = (Self::examine(checkpoint)?, Tensors::of(checkpoint, ""));
        let mut reader = tensors.reader(device).without_fingerprint();
        let network = Self::new(design, &mut Parts::saved(&mut reader))?;
        // DeepLIIF normalises by the tile at hand, and discards what it has gathered in training.
        for norm in network.layers.iter().filter_map(Layer::norm_name) {
            reader.skip(&format!("{norm}.running_"));
        }
        reader.finish(&design.to_string())?;
        Ok(network)
    }

    fn new(design: Design, parts: &mut Parts) -> Result<Self> {
        let specs = match design.form {
            Form::ResNet(options) => resnet::layers(design, options),
            Form::UNet { levels } => unet::layers(design, levels),
            Form::PatchGan { halvings } => patch_gan::layers(design, halvings),
        };
        let layers = specs.into_iter().map(|spec| Layer::new(spec, design.norm, parts));
        Ok(Self { layers: layers.collect::<Result<_>>()?, design })
    }

    /// `[pictures, rows, columns, inputs]` from -1 to 1. A generator gives three channels of that size
    /// and range, and a discriminator one of logits. Dropout draws from `random`, if it is given.
    pub fn forward(&self, pictures: Tensor<4>, random: Option<&mut Rng>) -> Tensor<4> {
        match self.design.form {
            Form::ResNet(_) => resnet::forward(&self.layers, pictures, random),
            Form::UNet { .. } => unet::forward(&self.layers, pictures, random),
            Form::PatchGan { .. } => {
                self.layers.iter().fold(pictures, |maps, layer| layer.forward(maps))
            }
        }
    }

    /// PyTorch's `state_dict`: each tensor's name, its shape and its values.
    pub fn state(&self) -> Vec<(String, Vec<usize>, Tensor<1>)> {
        self.layers.iter().flat_map(Layer::state).collect()
    }
}

/// The kind of normalisation after a convolution, which has a bias only before one without weights.
fn norm_between(tensors: &Tensors, convolution: &str, norm: &str) -> Norm {
    if tensors.has(&format!("{norm}.weight")) {
        Norm::Batch
    } else if tensors.has(&format!("{convolution}.bias")) {
        Norm::Instance
    } else {
        Norm::None
    }
}
