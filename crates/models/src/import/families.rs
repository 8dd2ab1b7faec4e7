//! The families of checkpoints, each a mapping from its layer names onto the one model.

use milscope_core::settings::Key;
use milscope_kernels::Activation::{Gelu, Identity, Relu};

use super::family::Head::{Joint, PerBranch};
use super::family::{Adjustment, Family, gated, plain};

/// Where two fit a checkpoint equally well, the earlier is taken.
pub(super) const FAMILIES: &[Family] =
    &[ABMIL, CLAM, CHIEF, TORCHMIL, MIL_LAB, TRIDENT, SLIDEFLOW, WSINFER];

/// `Attention` and `GatedAttention` of ABMIL-CAMELYON16.
const ABMIL: Family = Family {
    name: "ABMIL",
    projection: &[("feature_extractor.0", Relu)],
    attention: &[
        gated("attention_V.0", "attention_U.0", "attention_w"),
        plain("attention.0", "attention.2"),
    ],
    heads: &[Joint(&[("classifier.0", Identity)])],
    ..Family::BARE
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
    heads: &[Joint(&[("classifiers.module?", Identity)]), PerBranch("classifiers.#")],
    irrelevant: &["instance_classifiers", "instance_loss_fn"],
    ..Family::BARE
};

/// CLAM, with a vector for the anatomical site added to the pooled one.
const CHIEF: Family = Family {
    name: "CHIEF",
    adjustment: Some(Adjustment::Site {
        table: "organ_embedding",
        layer: "text_to_vision.0",
        sites: &[
            "brain",
            "breast",
            "bladder",
            "kidney",
            "prostate",
            "testis",
            "lung",
            "pancreas",
            "liver",
            "skin",
            "ovary",
            "cervix",
            "uterus",
            "colon",
            "esophagus",
            "stomach",
            "thyroid",
            "adrenal gland",
            "soft tissue",
        ],
    }),
    heads: &[Joint(&[("classifiers", Identity)])],
    irrelevant: &["att_head", "instance_classifiers", "instance_loss_fn"],
    ..CLAM
};

/// `ABMIL`, which pools the features as they are. `module` is its wrapper for lazy layers.
const TORCHMIL: Family = Family {
    name: "torchmil",
    attention: &[
        gated("pool.fc1.module?", "pool.fc_gated.module?", "pool.fc2"),
        plain("pool.fc1.module?", "pool.fc2"),
    ],
    heads: &[Joint(&[("classifier.module?", Identity)])],
    settings: &[(Key::Activation, "pool.act")],
    ..Family::BARE
};

/// Its `ABMIL` and `CLAM`, and FEATHER, which has no head.
const MIL_LAB: Family = Family {
    name: "MIL-Lab",
    projection: &[("patch_embed.#", Relu)],
    attention: &[
        gated("global_attn.attention_a.0", "global_attn.attention_b.0", "global_attn.attention_c"),
        plain("global_attn.module.0", "global_attn.module.3"),
    ],
    heads: &[Joint(&[("classifier", Identity)])],
    irrelevant: &["instance_classifiers", "instance_loss_fn"],
    ..Family::BARE
};

/// `ABMILSlideEncoder`, alone or beside a classifier such as its tutorial's.
const TRIDENT: Family = Family {
    name: "TRIDENT",
    projection: &[("model?.pre_attention_layers.0", Gelu)],
    attention: &[
        gated(
            "model?.image_pooler.attention_heads.#.0",
            "model?.image_pooler.gating_layers.#.0",
            "model?.image_pooler.branching_layers.#",
        ),
        plain("model?.image_pooler.attention_heads.#.0", "model?.image_pooler.branching_layers.#"),
    ],
    neck: &[
        ("model?.image_pooler.condensing_layer", Identity),
        ("model?.post_attention_layers.0", Gelu),
    ],
    heads: &[
        Joint(&[("../classifier.0", Relu), ("../classifier.2|3", Identity)]),
        Joint(&[("../classifier.0|1?", Identity)]),
    ],
    ..Family::BARE
};

/// Slideflow's `Attention_MIL`, and marugoto's `MILModel`, from which it comes.
const SLIDEFLOW: Family = Family {
    name: "Slideflow/marugoto",
    projection: &[("encoder.0", Relu)],
    attention: &[plain("attention.0", "attention.2")],
    adjustment: Some(Adjustment::BatchNorm("head.1")),
    heads: &[Joint(&[("head.3", Identity)])],
    irrelevant: &["_neg_inf"],
    settings: &[(Key::Temperature, "temperature"), (Key::AttentionGate, "attention_gate")],
    ..Family::BARE
};

const WSINFER: Family = Family {
    name: "WSInfer-MIL",
    projection: &[("encoder.0", Relu)],
    attention: &[gated(
        "attention_weights.attention_V.0",
        "attention_weights.attention_U.0",
        "attention_weights.attention_weights",
    )],
    heads: &[Joint(&[("head", Identity)])],
    ..Family::BARE
};
