//! Matches a checkpoint's names against a family, without reading any weight.

use std::collections::BTreeSet;

use milscope_formats::Contents;
use milscope_kernels::Activation;

use super::family::{self, Adjustment, Family, Step};
use super::pattern;

/// A linear layer of the checkpoint, and the activation that its family has after it.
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
    pub prefix: &'a str,
    pub projection: Vec<Slot<'a>>,
    /// At least one.
    pub attention: Vec<AttentionSlots<'a>>,
    pub neck: Vec<Slot<'a>>,
    /// The family's, if all its tensors are there.
    pub adjustment: Option<Adjustment>,
    /// Empty if there is no head.
    pub head: Vec<Slot<'a>>,
    pub head_per_branch: bool,
    /// The names of all the tensors above.
    pub tensors: BTreeSet<&'a str>,
}

impl<'a> Plan<'a> {
    /// Every way in which the checkpoint has the attention layers of `family`.
    pub fn all(family: &'static Family, checkpoint: &'a Contents) -> Vec<Self> {
        let mut layers: Vec<_> = (checkpoint.arrays.iter())
            .filter(|(_, array)| array.shape().len() == 2 && array.count() > 0)
            .filter_map(|(name, _)| name.strip_suffix(".weight"))
            .collect();
        layers.sort_unstable();
        let prefixes: BTreeSet<_> = (family.attention.iter())
            .flat_map(|form| {
                layers.iter().filter_map(|name| pattern::prefix_before(form.score, name))
            })
            .collect();
        let scopes =
            prefixes.into_iter().map(|prefix| Scope { checkpoint, layers: &layers, prefix });
        scopes.filter_map(|scope| scope.plan(family)).collect()
    }

    /// The prefix that all its tensors share.
    pub fn root(&self) -> &'a str {
        let reaches_up = self.head.iter().any(|slot| !slot.name.starts_with(self.prefix));
        pattern::parent(self.prefix).filter(|_| reaches_up).unwrap_or(self.prefix)
    }

    /// Whether a tensor is one of its own, used or not.
    pub fn accounts_for(&self, tensor: &str) -> bool {
        let module = tensor.strip_prefix(self.prefix).and_then(|name| name.split('.').next());
        self.tensors.contains(tensor)
            || module.is_some_and(|module| self.family.irrelevant.contains(&module))
    }

    fn slots(&self) -> impl Iterator<Item = Slot<'a>> {
        let attention = self
            .attention
            .iter()
            .flat_map(|net| [net.value, net.score].into_iter().chain(net.gate));
        attention.chain([&self.projection, &self.neck, &self.head].into_iter().flatten().copied())
    }
}

/// A checkpoint, seen from under one prefix.
struct Scope<'s, 'a> {
    checkpoint: &'a Contents,
    /// Its linear layers, sorted.
    layers: &'s [&'a str],
    prefix: &'a str,
}

impl<'a> Scope<'_, 'a> {
    fn plan(&self, family: &'static Family) -> Option<Plan<'a>> {
        let present = |steps: &[Step]| steps.iter().flat_map(|&step| self.find(step)).collect();
        let attention = family.attention.iter().find_map(|form| self.attention(form))?;
        let (head, head_per_branch) =
            family.heads.iter().find_map(|form| self.head(form)).unwrap_or_default();
        let adjusting = family.adjustment.and_then(|adjustment| {
            let names = adjustment.tensors().into_iter();
            names
                .map(|name| self.tensor(&format!("{}{name}", self.prefix)))
                .collect::<Option<BTreeSet<_>>>()
        });
        let mut plan = Plan {
            family,
            prefix: self.prefix,
            projection: present(family.projection),
            attention,
            neck: present(family.neck),
            adjustment: family.adjustment.filter(|_| adjusting.is_some()),
            head,
            head_per_branch,
            tensors: adjusting.unwrap_or_default(),
        };
        let names = plan
            .slots()
            .flat_map(|slot| ["weight", "bias"].map(|part| format!("{}.{part}", slot.name)));
        let tensors: Vec<_> = names.filter_map(|name| self.tensor(&name)).collect();
        plan.tensors.extend(tensors);
        Some(plan)
    }

    fn attention(&self, form: &family::Attention) -> Option<Vec<AttentionSlots<'a>>> {
        let values = self.find((form.value, Activation::Tanh));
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
        let (prefix, wanted) = match wanted.strip_prefix("../").zip(pattern::parent(self.prefix)) {
            Some((wanted, parent)) => (parent, wanted),
            None => (self.prefix, wanted),
        };
        let first = self.layers.partition_point(|&name| name < prefix);
        let mut names: Vec<_> = (self.layers[first..].iter())
            .map_while(|&name| Some((name, name.strip_prefix(prefix)?)))
            .filter_map(|(name, rest)| pattern::matches(wanted, rest).then_some(name))
            .collect();
        names.sort_by_key(|name| name.len());
        names.into_iter().map(|name| Slot { name, activation }).collect()
    }

    fn tensor(&self, name: &str) -> Option<&'a str> {
        Some(self.checkpoint.arrays.get_key_value(name)?.0)
    }
}
