//! Finds the model in a checkpoint, and makes sure that nothing else in it matters.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use milscope_core::settings::Key;
use milscope_core::words;
use milscope_formats::{Array, Contents, limits};

use super::family::Family;
use super::plan::Plan;
use super::settings::Settings;
use super::{ImportError, Result};

/// Words that mark what a training script saves beside a model.
const BOOKKEEPING: &str = "acc accuracy auc auroc bce callbacks cbs ce confusion criterion dls ema \
    epoch history loops loss losses metric metrics opt optim optimiser optimizer optimizers preds \
    predictions probs random rng sampler scheduler schedulers seed step targets";

/// The last parts of names that PyTorch's optimisers, losses and averages give their state.
const TRAINING_STATE: &str = "class_weight class_weights exp_avg exp_avg_sq max_exp_avg_sq \
    momentum_buffer n_averaged num_batches_tracked pos_weight";

/// Words that mark a running average of another model's weights.
const AVERAGED: &str = "ema swa";

/// The plan to load. Every other tensor is another model's or is known to be irrelevant: one that
/// is passed over would give plausible but wrong results.
pub(super) fn select<'a>(
    checkpoint: &'a Contents,
    families: &'static [Family],
    settings: &mut Settings,
) -> Result<Plan<'a>> {
    if checkpoint.arrays.len() > limits::TENSORS {
        return Err(ImportError::TooLarge { what: "tensors", limit: limits::TENSORS });
    }
    let tensors = || checkpoint.arrays.iter().map(|(name, array)| (name.as_str(), array));
    let mut plans: Vec<_> =
        families.iter().flat_map(|family| Plan::all(family, checkpoint)).collect();
    plans.sort_by_cached_key(|plan| {
        (plan.prefix, Reverse(tensors().filter(|(name, _)| plan.accounts_for(name)).count()))
    });
    plans.dedup_by_key(|plan| plan.prefix);
    let first = plans.first().ok_or(ImportError::NoAttention)?;

    let leftovers: BTreeSet<_> = tensors()
        .filter(|(name, array)| {
            !plans.iter().any(|plan| plan.accounts_for(name))
                && !is_bookkeeping(name, array, &plans)
        })
        .map(|(name, _)| name.trim_end_matches(".weight").trim_end_matches(".bias"))
        .collect();
    if !leftovers.is_empty() {
        return Err(ImportError::NotUnderstood {
            family: first.family.name,
            layers: words::first_few(leftovers),
        });
    }

    let titles: Vec<_> = plans.iter().map(title).collect();
    let originals: Vec<_> = titles.iter().filter(|title| !mentions(title, AVERAGED)).collect();
    let chosen = match (&plans[..], &originals[..]) {
        ([_], _) => 0,
        (_, [original]) => settings.choice(Key::Weights, &titles, Some(original))?,
        _ => settings.choice(Key::Weights, &titles, None)?,
    };
    Ok(plans.swap_remove(chosen))
}

/// What to call one of several models.
fn title<'a>(plan: &Plan<'a>) -> &'a str {
    match plan.prefix.trim_end_matches(['.', '/']) {
        "" => "main",
        prefix => prefix,
    }
}

/// Whether a tensor that belongs to none of the models is a record of their training.
fn is_bookkeeping(name: &str, array: &Array, plans: &[Plan]) -> bool {
    // What it shares with a model, such as `best_auc/`, says nothing about it.
    let within = plans.iter().filter_map(|plan| name.strip_prefix(plan.root()));
    let is_marked = mentions(within.min_by_key(|rest| rest.len()).unwrap_or(name), BOOKKEEPING);
    let is_apart = plans.iter().all(|plan| container(plan.prefix) != container(name));
    let last = name.rsplit(['.', '/']).next().unwrap_or_default();
    if TRAINING_STATE.split(' ').any(|state| state == last) {
        true
    } else if last == "weight" {
        // A loss has one for each class. Anything larger is a layer.
        is_marked && array.shape().len() == 1 && !mentions(name, "norm bn ln")
    } else {
        let is_trivial =
            (array.count() <= 1 || !array.is_float()) && !mentions(name, "temperature scale");
        if is_apart { is_marked || is_trivial } else { is_marked && array.shape().len() <= 1 }
    }
}

/// The dictionary that a name is in.
fn container(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(container, _)| container)
}

/// Whether any word of `name` is among `words`.
fn mentions(name: &str, words: &str) -> bool {
    let mut own = name.split(|c: char| !c.is_alphabetic());
    own.any(|own| words.split(' ').any(|word| word.eq_ignore_ascii_case(own)))
}
