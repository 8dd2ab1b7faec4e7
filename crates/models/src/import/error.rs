//! Why a checkpoint cannot be used, each as one sentence with the cause and the remedy.

use milscope_core::settings::{Key, Setting};
use milscope_core::words::grouped;

/// Why a checkpoint cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ImportError {
    #[error(transparent)]
    File(#[from] milscope_formats::Error),

    #[error(
        "This checkpoint is not an attention-MIL model that Milscope knows, as it has no attention \
         layers of a known family; use a model of one of these: {}.",
        super::families::FAMILIES.iter().map(|family| family.name).collect::<Vec<_>>().join(", ")
    )]
    NoAttention,

    #[error(
        "This checkpoint looks like {family} but has layers that are not understood: {layers}; \
         leaving them out could change the result, so use a model without them, or save its \
         `state_dict()` alone if they are not its own."
    )]
    NotUnderstood { family: &'static str, layers: String },

    #[error(
        "The layer {layer} has {actual} {what} where {expected} are needed to fit the rest of the \
         model; check that the checkpoint comes from an unmodified model."
    )]
    Misfit { layer: String, what: &'static str, expected: usize, actual: usize },

    #[error("The weights {0} are not floating-point numbers; save the model without quantisation.")]
    NotFloats(String),

    #[error(
        "The weights {0} contain NaN or an infinite value, so training has diverged; use an \
         earlier checkpoint."
    )]
    NotFinite(String),

    #[error("This model has more than the limit of {} {what}; use a smaller one.", grouped(*limit as u64))]
    TooLarge { what: &'static str, limit: usize },

    #[error(
        "The layer {layer} comes with {found}, which is not understood; use a model with just ReLU, \
         GELU, Tanh or Sigmoid after it."
    )]
    Activation { layer: String, found: String },

    #[error("{}", match .0.key {
        Key::Site => "This CHIEF model adds an organ embedding, so its result depends on an anatomical site; choose that of the slides.",
        Key::Heads => "These weights do not say how many attention heads they have; add the encoder's config.json, or choose the number.",
        Key::Normalisation => "These weights do not say how their pixels are standardised; add the encoder's JSON files, or choose: most use ImageNet's values.",
        _ => "This checkpoint holds several models; choose the weights to use.",
    })]
    Unset(Setting),

    #[error("The {} cannot be {given:?}; make it {allowed}.", key.title().to_lowercase())]
    InvalidSetting { key: Key, given: String, allowed: String },

    #[error("This model has no {} to set; leave that setting out.", .0.title().to_lowercase())]
    NoSuchSetting(Key),

    #[error(
        "This model has {classes} classes but {names} different names; give one for each class, in order."
    )]
    ClassNames { classes: usize, names: usize },

    #[error("This model does not classify, so it has no classes to name; leave the names out.")]
    NoClasses,

    #[error(
        "This file is not a patch encoder that Milscope knows; use a ResNet, a VGG, Inception v3 \
         or a ViT from timm, or DINOv2 from transformers."
    )]
    NoEncoder,

    #[error(
        "This {kind} has tensors that are not understood: {tensors}; leaving them out could change \
         the result, so use a network without them."
    )]
    Unaccounted { kind: String, tensors: String },

    #[error("This network lacks {0}, so it is not a plain one of its kind; use one that is.")]
    Lacks(String),

    #[error("The shape {1:?} of {0} does not fit a plain network of its kind; use one that is.")]
    Misshapen(String, Vec<usize>),

    #[error(
        "This encoder's configuration has {0}, which Milscope does not follow; check that it belongs \
         to these weights, and that they are a plain network of their kind."
    )]
    Config(String),

    #[error("{kind} needs at least {least} pixels a side, and would get {given}; give it more.")]
    TooSmall { kind: String, least: usize, given: usize },

    #[error("This classifier cannot have {0}.")]
    Unsound(&'static str),

    #[error(
        "This file is not a patch classifier; use a model that `milscope patch train` has written."
    )]
    NoClassifier,

    #[error("This patch classifier is for `milscope patch`; bags need an attention-MIL model.")]
    Classifier,

    #[error(
        "This is not one of the DeepLIIF networks that Milscope runs; use a ResNet, or a U-Net \
         without attention gates, and neither with spectral normalisation."
    )]
    NoGenerator,

    #[error(
        "This file is not a VGG with all five stages; use VGG19's weights from timm or torchvision."
    )]
    NoVgg,

    #[error("This model file was written by a later release of Milscope; update to open it.")]
    Newer,

    #[error("The description in this model file is damaged ({0}); copy or convert it again.")]
    Card(String),
}

impl ImportError {
    /// The setting that would put this right, if there is one.
    pub fn setting(&self) -> Option<&Setting> {
        if let Self::Unset(setting) = self { Some(setting) } else { None }
    }
}
