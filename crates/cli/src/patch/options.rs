//! The options that say what classifier to train, and how.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use milscope_core::extraction::EncoderRef;
use milscope_core::patches::{Input, Optimiser, Recipe, SIDES, Schedule};
use milscope_core::settings::Key;
use milscope_models::classifier::Architecture;

use crate::disk::Disk;
use crate::extract::encoder;
use crate::numbers::{count, positive, within};

/// The value of `--model-name`, which is also the name of the model's folder.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ModelName {
    /// A small CNN, like the built-in model; it can serve as an encoder too
    Compact,
    /// Four blocks of convolution, pooling, dropout and normalisation, and an MLP
    Cnn,
    /// An MLP on frozen VGG16
    Vgg16,
    /// An MLP on frozen VGG19
    Vgg19,
    /// An MLP on frozen Inception v3
    #[value(alias = "inception_v3", alias = "inceptionv3")]
    InceptionV3,
    /// An MLP on frozen ResNet-50
    #[value(alias = "resnet-50")]
    Resnet50,
    /// An MLP on any --encoder, frozen
    Frozen,
    /// One encoder layer and one decoder layer over the middle 32 pixels
    Transformer,
    /// That transformer on VGG19's first four convolutions, frozen
    Hybrid,
}

impl ModelName {
    pub fn name(self) -> String {
        self.to_possible_value().map_or_default(|value| value.get_name().to_owned())
    }

    /// The kind that its frozen base must be, if it names one, and the usual weights for it.
    pub fn base(self) -> Option<(Option<&'static str>, Option<&'static str>)> {
        const VGG19: &str = "timm/vgg19.tv_in1k";

        Some(match self {
            Self::Compact | Self::Cnn | Self::Transformer => return None,
            Self::Vgg16 => (Some("VGG16"), Some("timm/vgg16.tv_in1k")),
            Self::Vgg19 => (Some("VGG19"), Some(VGG19)),
            Self::InceptionV3 => (Some("Inception v3"), Some("timm/inception_v3.tv_in1k")),
            Self::Resnet50 => (Some("ResNet-50"), Some("timm/resnet50.tv_in1k")),
            Self::Frozen => (None, None),
            Self::Hybrid => (None, Some(VGG19)),
        })
    }

    fn defaults(self) -> (Architecture, Recipe) {
        match self {
            Self::Compact => (Architecture::COMPACT, Recipe::COMPACT),
            Self::Cnn => (Architecture::CNN, Recipe::CONVOLUTIONAL),
            Self::Vgg19 => (Architecture::MLP, Recipe::TRANSFORMER),
            Self::Transformer => (Architecture::TRANSFORMER, Recipe::TRANSFORMER),
            Self::Hybrid => (Architecture::HYBRID, Recipe::TRANSFORMER),
            _ => (Architecture::MLP, Recipe::CONVOLUTIONAL),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Show the model only so many pixels from the middle of a patch [default: all; 32 for transformers]
    #[arg(long, value_name = "PIXELS", value_parser = within(SIDES))]
    crop: Option<usize>,

    /// The frozen weights, as for `milscope extract` [default: timm's, from Hugging Face]
    #[arg(long, value_name = "NAME|PATH")]
    encoder: Option<PathBuf>,

    /// imagenet or half, for frozen weights that come without their JSON files
    #[arg(long, value_name = "NAME")]
    normalisation: Option<String>,

    /// Multiply the widths of the trained layers by this
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = within(0.01..=4.0))]
    width: f64,

    /// The patches' micrometres per pixel, without which the model cannot be used on slides
    #[arg(long, value_name = "NUMBER", value_parser = positive)]
    mpp: Option<f64>,

    /// The side of the middle part that a label is about, and so of a map's square [default: all that the model sees]
    #[arg(long, value_name = "PIXELS", value_parser = within(8..=*SIDES.end()))]
    labelled_centre: Option<usize>,

    /// What the patches show, for those who use the model
    #[arg(long, value_name = "TEXT")]
    pub tissue: Option<String>,
}

impl ModelOptions {
    pub fn architecture(&self, name: ModelName) -> Architecture {
        name.defaults().0.scaled(self.width)
    }

    /// For patches that are `size` pixels wide.
    pub fn input(&self, name: ModelName, size: usize) -> Input {
        let is_cropped = matches!(name, ModelName::Transformer | ModelName::Hybrid);
        let crop = self.crop.unwrap_or(if is_cropped { size.min(32) } else { size });
        Input {
            size,
            crop,
            labelled: self.labelled_centre.unwrap_or(crop),
            microns_per_px: self.mpp,
        }
    }

    /// The frozen base of a model that has one.
    pub fn encoder(&self, name: ModelName, disk: &mut Disk) -> anyhow::Result<Option<EncoderRef>> {
        let Some((_, usual)) = name.base() else { return Ok(None) };
        let path = self.encoder.clone().or(usual.map(PathBuf::from));
        let mut encoder =
            encoder::find(disk, &path.context("Name the weights to freeze with --encoder.")?)?;
        let given = [
            (Key::Fit, Some("none")),
            (Key::Embedding, (name == ModelName::Hybrid).then_some("conv2")),
            (Key::Normalisation, self.normalisation.as_deref()),
        ];
        encoder
            .choices
            .extend(given.into_iter().filter_map(|(key, value)| Some((key, value?.to_owned()))));
        Ok(Some(encoder))
    }

    /// Fails if an option is of no use to any of some models.
    pub fn check(&self, names: &[ModelName]) -> anyhow::Result<()> {
        ensure!(
            names.iter().any(|name| name.base().is_some())
                || (self.encoder.is_none() && self.normalisation.is_none()),
            "This model has nothing frozen; leave out --encoder and --normalisation, or use --model-name frozen."
        );
        Ok(())
    }
}

/// Changes to a model's own recipe, apart from those that `compare` sweeps.
#[derive(clap::Args)]
#[command(next_help_heading = "Recipe (docs/patches.md has each model's defaults)")]
pub struct RecipeOptions {
    /// The epochs to train for; the best on the validation split is kept
    #[arg(long, alias = "epoch-num", value_name = "N", value_parser = count())]
    epochs: Option<usize>,

    /// The patches in a step
    #[arg(long, value_name = "N", value_parser = within(2..=1024_usize))]
    batch_size: Option<usize>,

    /// adam or rmsprop
    #[arg(long, alias = "optimizer", value_name = "NAME", value_parser = named::<Optimiser>)]
    optimiser: Option<Optimiser>,

    /// constant or cosine, for the learning rate
    #[arg(long, value_name = "NAME", value_parser = named::<Schedule>)]
    schedule: Option<Schedule>,

    /// Whether patches are flipped and turned by quarters
    #[arg(long, value_name = "BOOL")]
    turns: Option<bool>,

    /// How much the stains are varied, from 0 to 1
    #[arg(long, value_name = "STRENGTH", value_parser = within(0.0..=1.0))]
    stain_jitter: Option<f64>,
}

impl RecipeOptions {
    /// With any learning rate, weight decay and dropout that are given.
    pub fn recipe(&self, name: ModelName, [rate, decay, dropout]: [Option<f64>; 3]) -> Recipe {
        let (usual, is_varied) = (name.defaults().1, name.base().is_none());
        Recipe {
            epochs: self.epochs.unwrap_or(usual.epochs),
            batch_size: self.batch_size.unwrap_or(usual.batch_size),
            optimiser: self.optimiser.unwrap_or(usual.optimiser),
            learning_rate: rate.unwrap_or(usual.learning_rate),
            schedule: self.schedule.unwrap_or(usual.schedule),
            weight_decay: decay.unwrap_or(usual.weight_decay),
            dropout: dropout.unwrap_or(usual.dropout),
            turns: is_varied && self.turns.unwrap_or(usual.turns),
            stain_jitter: if is_varied {
                self.stain_jitter.unwrap_or(usual.stain_jitter)
            } else {
                0.0
            },
        }
    }

    /// Fails if an option is of no use to any of some models.
    pub fn check(&self, names: &[ModelName]) -> anyhow::Result<()> {
        ensure!(
            names.iter().any(|name| name.base().is_none())
                || (self.turns != Some(true) && self.stain_jitter.is_none_or(|own| own == 0.0)),
            "Frozen features are computed once, so their patches cannot be varied; leave out --turns and --stain-jitter."
        );
        Ok(())
    }
}

/// A choice by the name that model files have for it.
fn named<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_value(text.to_lowercase().into())
}
