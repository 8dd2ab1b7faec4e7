//! Recognises a checkpoint's family from its names, and takes all sizes from its weights.

mod error;
mod family;
mod load;
mod pattern;
mod plan;

use std::collections::BTreeSet;

use milscope_formats::Contents;

pub use self::error::ImportError;
use self::family::FAMILIES;
use self::plan::Plan;
use crate::Blueprint;

/// Reads the model in a checkpoint. Every tensor must be used or known to be irrelevant: one that
/// is passed over would give plausible but wrong results.
pub fn import(checkpoint: &Contents) -> Result<Blueprint, ImportError> {
    let (plan, leftovers) = (FAMILIES.iter())
        .flat_map(|family| Plan::all(family, checkpoint))
        .map(|plan| {
            let leftovers = plan.leftovers(checkpoint);
            (plan, leftovers)
        })
        .min_by_key(|(_, leftovers)| leftovers.len())
        .ok_or(ImportError::NoAttention)?;
    if !leftovers.is_empty() {
        return Err(ImportError::NotUnderstood {
            family: plan.family.name,
            layers: first_few(&leftovers),
        });
    }
    load::load(&plan, checkpoint)
}

fn first_few(names: &BTreeSet<&str>) -> String {
    const SHOWN: usize = 4;
    let shown = Vec::from_iter(names.iter().copied().take(SHOWN)).join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
