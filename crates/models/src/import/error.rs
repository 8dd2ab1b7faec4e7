//! Why a checkpoint cannot be used, each as one sentence with the cause and the remedy.

use milscope_core::words::grouped;
use milscope_formats::limits;

/// Why a checkpoint cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ImportError {
    #[error(transparent)]
    File(#[from] milscope_formats::Error),

    #[error(
        "This checkpoint is not an attention-MIL model that Milscope knows, as it has no attention \
         layers of a known family; use a model of one of these: {}.",
        super::family::FAMILIES.iter().map(|family| family.name).collect::<Vec<_>>().join(", ")
    )]
    NoAttention,

    #[error(
        "This checkpoint looks like {family} but has layers that are not understood: {layers}; \
         leaving them out could change the result, so use a model without them."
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

    #[error(
        "This model has more than the limit of {} weights; use a smaller one.",
        grouped(limits::WEIGHTS as u64)
    )]
    TooLarge,
}
