//! Networks that make features of a patch, from their weights as they were published.

mod config;
mod inception;
mod resnet;
mod vgg;
mod vit;

use burn::tensor::{Device, Tensor};
use milscope_core::extraction::{EncoderInfo, Preparation};
use milscope_core::patches::Squares;
use milscope_core::settings::Choices;
use milscope_formats::{Array, Contents, limits};
use serde_json::Value;

use self::config::Config;
use self::inception::Inception;
use self::resnet::ResNet;
pub(crate) use self::vgg::Vgg;
use self::vit::Vit;
use crate::ImportError;
use crate::blocks::{Result, Tensors, average, flatten};
use crate::classifier::{Body, Card, Pass};
use crate::import::Settings;

/// An encoder whose weights are still in its file.
pub struct Design<'a> {
    tensors: Tensors<'a>,
    plan: Plan,
    info: EncoderInfo,
}

enum Plan {
    ResNet(resnet::Plan),
    Vgg(vgg::Plan),
    Inception(inception::Plan),
    Vit(vit::Plan),
    /// A compact classifier without its last layer.
    Classifier(Box<Card>),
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
        if checkpoint.text(Contents::CLASSIFIER).is_some() {
            return Self::of_classifier(checkpoint, choices);
        }
        let prefix = checkpoint.encoder_prefix().ok_or(ImportError::NoEncoder)?;
        Self::of(Tensors::of(checkpoint, prefix), configs, choices, patch_size)
    }

    pub(crate) fn of(
        tensors: Tensors<'a>,
        configs: &[Value],
        choices: &Choices,
        patch_size: usize,
    ) -> Result<Self> {
        let (config, mut settings) =
            (Config::read(configs)?, Settings::new(choices, Choices::new()));
        let plan = if tensors.has("conv1.weight") {
            Plan::ResNet(resnet::Plan::read(&tensors, &config, &mut settings)?)
        } else if tensors.has("features.0.weight") {
            Plan::Vgg(vgg::Plan::read(&tensors, &config, &mut settings)?)
        } else if tensors.has("Conv2d_1a_3x3.conv.weight") {
            Plan::Inception(inception::Plan::read(&tensors, &config, &mut settings)?)
        } else {
            Plan::Vit(vit::Plan::read(&tensors, &config, &mut settings)?)
        };
        let (kind, mut features, [least, usual]) = match &plan {
            Plan::ResNet(plan) => (plan.kind(), plan.features, [1, 224]),
            Plan::Vgg(plan) => (plan.kind(), plan.channels, [plan.stride(), 224]),
            Plan::Inception(plan) => {
                ("Inception v3".to_owned(), plan.channels, [inception::LEAST_SIZE, 299])
            }
            Plan::Vit(plan) => (plan.kind(), plan.features(), [1, plan.usual_size()]),
            Plan::Classifier(_) => return Err(ImportError::NoEncoder),
        };
        let preparation = config.preparation(usual, patch_size, &mut settings)?;
        if preparation.crop < least {
            return Err(ImportError::TooSmall { kind, least, given: preparation.crop });
        }
        if let Plan::Vgg(plan @ vgg::Plan { is_flat: true, .. }) = &plan {
            features *= (preparation.crop / plan.stride()).pow(2);
        }
        if features > limits::FEATURES {
            return Err(ImportError::TooLarge { what: "features", limit: limits::FEATURES });
        }
        let (parameters, settings) = (tensors.parameters(), settings.finish()?);
        let info = EncoderInfo { kind, parameters, features, preparation, tiling: None, settings };
        Ok(Self { tensors, plan, info })
    }

    fn of_classifier(checkpoint: &'a Contents, choices: &Choices) -> Result<Self> {
        let (card, tensors) = (Card::read(checkpoint)?, Tensors::of(checkpoint, ""));
        let input = card.subject.input;
        let info = EncoderInfo {
            kind: card.architecture.kind(None),
            parameters: tensors.parameters(),
            features: card
                .architecture
                .features()
                .filter(|_| card.base.is_none())
                .ok_or(ImportError::NoEncoder)?,
            preparation: Preparation::centred(input.size, input.crop, card.architecture.standard()),
            tiling: input.tiling(Squares::Coarse),
            settings: Settings::new(choices, Choices::new()).finish()?,
        };
        Ok(Self { tensors, plan: Plan::Classifier(Box::new(card)), info })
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
            Plan::Vgg(plan) => Network::Vgg(Vgg::load(plan, &mut reader)?),
            Plan::Inception(plan) => Network::Inception(Inception::load(plan, &mut reader)?),
            Plan::Vit(plan) => {
                Network::Vit(Vit::load(plan, self.info.preparation.crop, &mut reader)?)
            }
            Plan::Classifier(card) => {
                let side = card.subject.input.crop;
                Network::Classifier(Body::load(card, [side, side, 3], &mut reader)?)
            }
        };
        Ok(Encoder {
            network,
            is_flat: matches!(self.plan, Plan::Vgg(vgg::Plan { is_flat: true, .. })),
            tensors: std::mem::take(&mut reader.taken),
            fingerprint: reader.finish(&self.info.kind)?,
        })
    }
}

/// An encoder on a device.
pub struct Encoder {
    network: Network,
    /// Whether the last map is flattened, rather than averaged.
    is_flat: bool,
    /// Those of its file that it uses.
    pub(crate) tensors: Vec<(String, Array)>,
    fingerprint: String,
}

#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
enum Network {
    ResNet(ResNet),
    Vgg(Vgg),
    Inception(Inception),
    Vit(Vit),
    Classifier(Body),
}

impl Encoder {
    /// `[patches, rows, columns, 3]`, standardised, to `[patches, features]`.
    pub fn encode(&self, pixels: Tensor<4>) -> Tensor<2> {
        if self.is_flat { flatten(self.maps(pixels)) } else { average(self.maps(pixels)) }
    }

    /// Likewise, to its last map. A ViT's has one pixel.
    pub fn maps(&self, pixels: Tensor<4>) -> Tensor<4> {
        match &self.network {
            Network::ResNet(network) => network.maps(pixels),
            Network::Vgg(network) => network.maps(pixels),
            Network::Inception(network) => network.maps(pixels),
            Network::Vit(network) => network.forward(pixels).unsqueeze_dims(&[1, 2]),
            Network::Classifier(body) => body.maps(pixels, &mut Pass::Inference),
        }
    }

    /// A hash of the weights that it uses, whichever file they came from.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }
}
