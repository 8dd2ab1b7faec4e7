//! Networks that make features of a patch, from their weights as they were published.

mod config;
mod convolution;
mod resnet;
mod tensors;
mod vit;

use burn::tensor::{Device, Tensor};
use milscope_core::extraction::EncoderInfo;
use milscope_core::settings::Choices;
use milscope_formats::Contents;
use serde_json::Value;

use self::config::Config;
use self::resnet::ResNet;
use self::tensors::Tensors;
use self::vit::Vit;
use crate::ImportError;
use crate::import::Settings;

type Result<T> = std::result::Result<T, ImportError>;

/// An encoder whose weights are still in its file.
pub struct Design<'a> {
    tensors: Tensors<'a>,
    plan: Plan,
    info: EncoderInfo,
}

enum Plan {
    ResNet(resnet::Plan),
    Vit(vit::Plan),
}

impl<'a> Design<'a> {
    /// Works out what a checkpoint holds, for patches that are `patch_size` pixels wide. Whatever
    /// neither it nor the JSON files that came with it say must be among the `choices`.
    pub fn read(
        checkpoint: &'a Contents,
        configs: &[Value],
        choices: &Choices,
        patch_size: usize,
    ) -> Result<Self> {
        let tensors = Tensors::of(checkpoint)?;
        let (config, mut settings) =
            (Config::read(configs)?, Settings::new(choices, Choices::new()));
        let (plan, kind, features, size) = if tensors.has("conv1.weight") {
            let plan = resnet::Plan::read(&tensors, &config, &mut settings)?;
            let (kind, features) = (plan.kind(), plan.features);
            (Plan::ResNet(plan), kind, features, 224)
        } else {
            let plan = vit::Plan::read(&tensors, &config, &mut settings)?;
            let (kind, features, size) = (plan.kind(), plan.features(), plan.usual_size());
            (Plan::Vit(plan), kind, features, size)
        };
        let preparation = config.preparation(size, patch_size, &mut settings)?;
        let (parameters, settings) = (tensors.parameters(), settings.finish()?);
        Ok(Self {
            tensors,
            plan,
            info: EncoderInfo { kind, parameters, features, preparation, settings },
        })
    }

    /// What it is.
    pub fn info(&self) -> &EncoderInfo {
        &self.info
    }

    /// Puts it on a device, a layer at a time. A tensor that has no place in it is an error.
    pub fn load(&self, device: &Device) -> Result<Encoder> {
        let mut reader = self.tensors.reader(device);
        let network = match &self.plan {
            Plan::ResNet(plan) => Network::ResNet(ResNet::load(plan, &mut reader)?),
            Plan::Vit(plan) => {
                Network::Vit(Vit::load(plan, self.info.preparation.crop, &mut reader)?)
            }
        };
        Ok(Encoder { network, fingerprint: reader.finish(&self.info.kind)? })
    }
}

/// An encoder on a device.
pub struct Encoder {
    network: Network,
    fingerprint: String,
}

#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
enum Network {
    ResNet(ResNet),
    Vit(Vit),
}

impl Encoder {
    /// `[patches, rows, columns, 3]`, standardised, to `[patches, features]`.
    pub fn encode(&self, pixels: Tensor<4>) -> Tensor<2> {
        match &self.network {
            Network::ResNet(network) => network.forward(pixels),
            Network::Vit(network) => network.forward(pixels),
        }
    }

    /// A hash of the weights that it uses, whichever file they came from.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }
}
