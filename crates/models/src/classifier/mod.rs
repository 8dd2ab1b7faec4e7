//! Networks that give a patch a class.
//!
//! ```text
//! pixels → base → maps → body's maps → logits
//! ```
//!
//! The base is a frozen [`Encoder`], if there is one. The [`Body`] is all that is trained. A
//! [`Card`] describes both, and is stored with their weights in one file.

mod body;
mod card;
mod cnn;
mod compact;
mod mlp;
mod pass;
mod transformer;

use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::extraction::Preparation;
use milscope_core::patches::ClassifierInfo;
use milscope_formats::{Contents, safetensors};

pub use self::body::{Architecture, Body};
pub use self::card::{Base, Card};
pub use self::pass::Pass;
use crate::blocks::{Parts, Result, Tensors};
use crate::{Design, Encoder, ImportError};

/// What the names of the base's tensors start with.
const BASE: &str = "base.";

/// All that comes before the body.
pub struct Stem {
    /// What is done to the middle of a patch first.
    pub preparation: Preparation,
    /// The rows, the columns and the channels of what it gives the body.
    pub shape: [usize; 3],
    /// With its kind.
    base: Option<(Encoder, String)>,
}

impl Stem {
    /// For a card with a base, `published` is that as its makers wrote it.
    pub fn new(card: &Card, published: Option<&Contents>, device: &Device) -> Result<Self> {
        let tensors = published.and_then(|own| Some(Tensors::of(own, own.encoder_prefix()?)));
        Self::of(card, tensors, device)
    }

    fn of(card: &Card, tensors: Option<Tensors>, device: &Device) -> Result<Self> {
        card.check()?;
        let side = card.subject.input.crop;
        let Some(Base { configs, choices }) = &card.base else {
            let preparation = Preparation::centred(side, side, card.architecture.standard());
            return Ok(Self { preparation, shape: [side, side, 3], base: None });
        };
        let design = Design::of(tensors.ok_or(ImportError::NoEncoder)?, configs, choices, side)?;
        let (encoder, preparation) = (design.load(device)?, design.info().preparation);
        let blank = Tensor::zeros([1, preparation.crop, preparation.crop, 3], device);
        let [_, shape @ ..] = encoder.maps(blank).dims();
        Ok(Self { preparation, shape, base: Some((encoder, design.info().kind.clone())) })
    }

    /// The base, if it has one.
    pub fn base(&self) -> Option<&Encoder> {
        self.base.as_ref().map(|(encoder, _)| encoder)
    }

    /// What that is, such as `VGG16`.
    pub fn base_kind(&self) -> Option<&str> {
        self.base.as_ref().map(|(_, kind)| &**kind)
    }

    /// What the body takes, given prepared pixels.
    pub fn maps(&self, pixels: Tensor<4>) -> Tensor<4> {
        self.base().into_iter().fold(pixels, |pixels, base| base.maps(pixels))
    }

    /// A body for it with fresh weights, drawn as PyTorch would.
    pub fn fresh_body(&self, card: &Card, random: Rng, device: &Device) -> Result<Body> {
        Body::new(card, self.shape, &mut Parts::fresh(random, device))
    }

    /// The model file of it and of a body with these `weights`, in the order of its fields.
    pub fn encode(&self, card: &Card, weights: &[Vec<f32>]) -> Result<Vec<u8>> {
        let device = Device::flex();
        let mut parts = Parts::fresh(Rng::with_seed(0), &device);
        let body = Body::new(card, self.shape, &mut parts)?;
        let frozen = self.base().into_iter().flat_map(|base| &base.tensors);
        let frozen = frozen.map(|(name, array)| (format!("{BASE}{name}"), array.clone()));
        let all = Vec::from_iter(parts.name(&body, weights).chain(frozen));
        let arrays = all.iter().map(|(name, array)| (name.as_str(), array));
        Ok(safetensors::encode(arrays, (Contents::CLASSIFIER, card.to_json()?))?)
    }
}

/// A whole classifier on a device.
pub struct Classifier {
    /// What it is.
    pub info: ClassifierInfo,
    /// What comes first.
    pub stem: Stem,
    /// And then.
    pub body: Body,
}

impl Classifier {
    /// Reads a model file. A tensor that has no place in it is an error.
    pub fn load(file: &Contents, device: &Device) -> Result<Self> {
        let (card, frozen, all) =
            (Card::read(file)?, Tensors::of(file, BASE), Tensors::of(file, ""));
        let (parameters, mut reader) =
            ([all.parameters(), frozen.parameters()], all.reader(device));
        let stem = Stem::of(&card, Some(frozen), device)?;
        let body = Body::load(&card, stem.shape, &mut reader)?;
        let kind = card.architecture.kind(stem.base_kind());
        if card.base.is_some() {
            reader.skip(BASE);
        }
        reader.finish(&kind)?;
        let (Card { subject, training: provenance, .. }, [all, frozen]) = (card, parameters);
        let info = ClassifierInfo { kind, trained: all - frozen, frozen, subject, provenance };
        Ok(Self { info, stem, body })
    }
}
