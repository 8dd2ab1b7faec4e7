//! Matches a checkpoint's names against a family, without reading any weight.

use std::collections::BTreeSet;

use milscope_formats::Contents;

use super::family::{self, Family, Step};
use super::pattern;
use crate::blueprint::Activation;

/// A linear layer of the checkpoint, and the activation after it.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    /// The name of its tensors, up to `.weight` and `.bias`.
    pub name: &'a str,
    pub activation: Activation,
}

/// One attention network.
pub(super) struct AttentionSlots<'a> {
    pub value: Slot<'a>,
    pub gate: Option<Slot<'a>>,
    pub score: Slot<'a>,
}

/// A checkpoint read as one family's model under one prefix.
pub(super) struct Plan<'a> {
    pub family: &'static Family,
    prefix: &'a str,
    pub projection: Vec<Slot<'a>>,
    /// At least one.
    pub attention: Vec<AttentionSlots<'a>>,
    /// Empty if there is no head.
    pub head: Vec<Slot<'a>>,
    pub head_per_branch: bool,
}

impl<'a> Plan<'a> {
    /// Every way in which the checkpoint has the attention layers of `family`.
    pub fn all(family: &'static Family, checkpoint: &'a Contents) -> Vec<Self> {
        let layers: Vec<_> = (checkpoint.arrays.iter())
            .filter(|(_, array)| array.shape().len() == 2 && array.count() > 0)
            .filter_map(|(name, _)| name.strip_suffix(".weight"))
            .collect();
        let prefixes: BTreeSet<_> = (family.attention.iter())
            .flat_map(|form| {
                layers.iter().filter_map(|name| pattern::prefix_before(form.score, name))
            })
            .collect();
        let scopes = prefixes.into_iter().map(|prefix| Scope { layers: &layers, prefix });
        scopes.filter_map(|scope| scope.plan(family)).collect()
    }

    /// Every layer in use.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'a>> {
        let attention = self.attention.iter();
        (self.projection.iter().copied())
            .chain(attention.flat_map(|net| [net.value, net.score].into_iter().chain(net.gate)))
            .chain(self.head.iter().copied())
    }

    /// The layers whose tensors are neither used nor known to be irrelevant.
    pub fn leftovers(&self, checkpoint: &'a Contents) -> BTreeSet<&'a str> {
        let used: BTreeSet<_> = self.slots().map(|slot| slot.name).collect();
        let is_irrelevant = |name: &str| {
            let first_part = name.strip_prefix(self.prefix).and_then(|name| name.split('.').next());
            first_part.is_some_and(|part| self.family.irrelevant.contains(&part))
        };
        let names = checkpoint.arrays.keys().map(String::as_str);
        names
            .filter(|name| !is_irrelevant(name))
            .filter_map(|name| match name.rsplit_once('.') {
                Some((layer, "weight" | "bias")) => (!used.contains(layer)).then_some(layer),
                _ => Some(name),
            })
            .collect()
    }
}

/// The linear layers of a checkpoint, seen from under one prefix.
struct Scope<'s, 'a> {
    /// Sorted.
    layers: &'s [&'a str],
    prefix: &'a str,
}

impl<'a> Scope<'_, 'a> {
    fn plan(&self, family: &'static Family) -> Option<Plan<'a>> {
        let mut forms = family.attention.iter();
        let attention = forms.find_map(|form| self.attention(form, family.activation))?;
        let (head, head_per_branch) =
            (family.heads.iter()).find_map(|form| self.head(form)).unwrap_or_default();
        Some(Plan {
            family,
            prefix: self.prefix,
            projection: family.projection.iter().flat_map(|&step| self.find(step)).collect(),
            attention,
            head,
            head_per_branch,
        })
    }

    fn attention(
        &self,
        form: &family::Attention,
        activation: Activation,
    ) -> Option<Vec<AttentionSlots<'a>>> {
        let values = self.find((form.value, activation));
        let scores = self.find((form.score, Activation::Identity));
        let gates = form.gate.map(|gate| self.find((gate, Activation::Sigmoid)));
        let heads = values.len();
        let complete = scores.len() == heads && gates.as_ref().is_none_or(|g| g.len() == heads);
        let head = |index: usize| AttentionSlots {
            value: values[index],
            gate: gates.as_ref().map(|gates| gates[index]),
            score: scores[index],
        };
        (complete && heads > 0).then(|| (0..heads).map(head).collect())
    }

    fn head(&self, form: &family::Head) -> Option<(Vec<Slot<'a>>, bool)> {
        let present = |step| Some(self.find(step)).filter(|slots| !slots.is_empty());
        match *form {
            family::Head::Joint(steps) => {
                let steps: Option<Vec<_>> = steps.iter().copied().map(present).collect();
                Some((steps?.concat(), false))
            }
            family::Head::PerBranch(name) => Some((present((name, Activation::Identity))?, true)),
        }
    }

    /// The layers that match, in the order of their numbers.
    fn find(&self, (wanted, activation): Step) -> Vec<Slot<'a>> {
        let first = self.layers.partition_point(|&name| name < self.prefix);
        let mut names: Vec<_> = (self.layers[first..].iter())
            .map_while(|&name| Some((name, name.strip_prefix(self.prefix)?)))
            .filter_map(|(name, rest)| pattern::matches(wanted, rest).then_some(name))
            .collect();
        names.sort_by_key(|name| name.len());
        names.into_iter().map(|name| Slot { name, activation }).collect()
    }
}
