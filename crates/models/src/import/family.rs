//! The terms in which a [family](super::families) of checkpoints is described.
//!
//! Layer names are [patterns](super::pattern), and may stand after any prefix. A name that starts
//! with `../` stands after that prefix less its last part.

use milscope_core::settings::Key;
use milscope_kernels::Activation;

/// How one tool names its layers.
pub(super) struct Family {
    /// Model files store this, so it must not change.
    pub name: &'static str,
    /// The layers before attention, as far as they are present.
    pub projection: &'static [Step],
    /// The forms that its attention takes; the first that is present in full is used.
    pub attention: &'static [Attention],
    /// The layers between pooling and the head, as far as they are present.
    pub neck: &'static [Step],
    /// What is done to the pooled vector just before the head.
    pub adjustment: Option<Adjustment>,
    /// The forms that its head takes; the first that is present in full is used.
    pub heads: &'static [Head],
    /// Modules that play no part in a prediction.
    pub irrelevant: &'static [&'static str],
    /// What its weights do not record, each with the attribute in which a whole pickled model does.
    pub settings: &'static [(Key, &'static str)],
}

impl Family {
    /// No layers at all, for a family to add its own to.
    pub const BARE: Self = Self {
        name: "",
        projection: &[],
        attention: &[],
        neck: &[],
        adjustment: None,
        heads: &[],
        irrelevant: &[],
        settings: &[],
    };
}

/// The linear layers that match a pattern, in order, each followed by an activation.
pub(super) type Step = (&'static str, Activation);

/// The names of an attention network's layers. Several matches are several heads.
pub(super) struct Attention {
    pub value: &'static str,
    pub gate: Option<&'static str>,
    pub score: &'static str,
}

pub(super) const fn gated(
    value: &'static str,
    gate: &'static str,
    score: &'static str,
) -> Attention {
    Attention { value, gate: Some(gate), score }
}

pub(super) const fn plain(value: &'static str, score: &'static str) -> Attention {
    Attention { value, gate: None, score }
}

/// An affine map, which is [folded](super::adjustment) into the head. The names are exact.
#[derive(Clone, Copy)]
pub(super) enum Adjustment {
    /// A `BatchNorm1d`, with its running statistics.
    BatchNorm(&'static str),
    /// Adds `relu(layer(table[site]))`.
    Site { table: &'static str, layer: &'static str, sites: &'static [&'static str] },
}

/// See [`HeadLayers`](crate::blueprint::HeadLayers).
pub(super) enum Head {
    Joint(&'static [Step]),
    PerBranch(&'static str),
}
