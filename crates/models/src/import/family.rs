//! The families of checkpoints, each a mapping from its layer names onto the one model.
//!
//! Names are [patterns](super::pattern), and may stand after any prefix.

use crate::blueprint::Activation::{self, Identity, Relu, Tanh};

/// How one tool names its layers.
pub(super) struct Family {
    pub name: &'static str,
    /// The layers before attention, as far as they are present.
    pub projection: &'static [Step],
    /// The forms that its attention takes; the first that is present in full is used.
    pub attention: &'static [Attention],
    /// The activation of the attention's value layer.
    pub activation: Activation,
    /// The forms that its head takes; the first that is present in full is used.
    pub heads: &'static [Head],
    /// Weights that play no part in a prediction.
    pub irrelevant: &'static [&'static str],
}

/// The linear layers that match a pattern, in order, each followed by an activation.
pub(super) type Step = (&'static str, Activation);

/// The names of an attention network's layers. Several matches are several heads.
pub(super) struct Attention {
    pub value: &'static str,
    pub gate: Option<&'static str>,
    pub score: &'static str,
}

/// See [`HeadLayers`](crate::blueprint::HeadLayers).
pub(super) enum Head {
    Joint(&'static [Step]),
    PerBranch(&'static str),
}

const fn gated(value: &'static str, gate: &'static str, score: &'static str) -> Attention {
    let gate = Some(gate);
    Attention { value, gate, score }
}

const fn plain(value: &'static str, score: &'static str) -> Attention {
    let gate = None;
    Attention { value, gate, score }
}

const DEFAULT: Family = Family {
    name: "",
    projection: &[],
    attention: &[],
    activation: Tanh,
    heads: &[],
    irrelevant: &[],
};

pub(super) const FAMILIES: &[Family] = &[ABMIL, CLAM];

/// `Attention` and `GatedAttention` of ABMIL-CAMELYON16.
const ABMIL: Family = Family {
    name: "ABMIL",
    projection: &[("feature_extractor.0", Relu)],
    attention: &[
        gated("attention_V.0", "attention_U.0", "attention_w"),
        plain("attention.0", "attention.2"),
    ],
    heads: &[Head::Joint(&[("classifier.0", Identity)])],
    ..DEFAULT
};

/// `CLAM_SB` and `CLAM_MB`. Dropout layers shift the indices, and saving from several GPUs puts
/// `module` after `attention_net`; the second `module` is a real name.
const CLAM: Family = Family {
    name: "CLAM",
    projection: &[("attention_net.module?.0", Relu)],
    attention: &[
        gated(
            "attention_net.module?.2|3.attention_a.0",
            "attention_net.module?.2|3.attention_b.0",
            "attention_net.module?.2|3.attention_c",
        ),
        plain("attention_net.module?.2|3.module.0", "attention_net.module?.2|3.module.2|3"),
    ],
    heads: &[Head::Joint(&[("classifiers", Identity)]), Head::PerBranch("classifiers.#")],
    irrelevant: &["instance_classifiers", "instance_loss_fn"],
    ..DEFAULT
};
