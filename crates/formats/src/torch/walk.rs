//! Finds every tensor in a pickle, however it is wrapped, and gives it a path.
//!
//! Within a module the path is the dotted name that `state_dict()` would give. The keys of the
//! dictionaries and lists around it come before that, each followed by `/`.

use std::collections::{HashSet, VecDeque};

use super::tensor::Storages;
use super::{numpy, tensor};
use crate::pickle::{Id, Pickle, Value};
use crate::{Attribute, Contents, Error, Result};

/// Values can be shared, so a small pickle can stand for a vast tree. The paths that are made
/// may take this many bytes for each byte of the pickle, and [`GRACE`] more.
const BYTES_PER_BYTE: u64 = 64;
const GRACE: u64 = 1 << 20;
/// What an entry costs besides its path.
const OVERHEAD: u64 = 64;

pub(super) fn contents(
    format: &'static str,
    pickle: &Pickle,
    storages: &Storages,
) -> Result<Contents> {
    let mut walk = Walk {
        pickle,
        contents: Contents::new(format),
        // Breadth first, so that what is reachable in several ways gets its shortest path.
        queue: VecDeque::from([(String::new(), pickle.root)]),
        entered: HashSet::new(),
        budget: pickle.size * BYTES_PER_BYTE + GRACE,
    };
    while let Some((path, id)) = walk.queue.pop_front() {
        match tensor::read(pickle, id, storages).or_else(|| numpy::read(pickle, id)) {
            Some(array) => drop(walk.contents.arrays.insert(path, array?)),
            None => walk.enter(&path, id)?,
        }
    }
    if walk.contents.arrays.is_empty() { Err(Error::Pickled) } else { Ok(walk.contents) }
}

struct Walk<'a> {
    pickle: &'a Pickle,
    contents: Contents,
    queue: VecDeque<(String, Id)>,
    entered: HashSet<Id>,
    budget: u64,
}

impl Walk<'_> {
    /// Queues what a value contains, unless that has been done.
    fn enter(&mut self, path: &str, id: Id) -> Result<()> {
        let pickle = self.pickle;
        if !self.entered.insert(id) {
            return Ok(());
        }
        self.queue_items(path, '/', id)?;
        for (index, &element) in pickle.elements(id).iter().enumerate() {
            self.queue(path, '/', &index.to_string(), element)?;
        }

        let Value::Object(object) = pickle.get(id) else { return Ok(()) };
        let class = pickle.global(object.class).unwrap_or_default();
        let state = object.state.filter(|&state| self.entered.insert(state));
        match state {
            Some(state)
                if class.starts_with("__torch__.") || pickle.item(state, "_modules").is_some() =>
            {
                self.enter_module(path, class, state)
            }
            Some(state) => self.queue_items(path, '/', state),
            None => Ok(()),
        }
    }

    /// A module that was pickled whole also tells what its weights alone would not: the class of
    /// each layer, and plain attributes such as a temperature.
    fn enter_module(&mut self, path: &str, class: &str, state: Id) -> Result<()> {
        let pickle = self.pickle;
        let name = class.rsplit('.').next().unwrap_or_default();
        self.note(path, "__class__", Attribute::Text(name.to_owned()))?;
        for &(key, value) in pickle.items(state) {
            match (pickle.text(key).unwrap_or_default(), pickle.get(value)) {
                ("_parameters" | "_buffers" | "_modules", _) => {
                    self.queue_items(path, '.', value)?;
                }
                // `state_dict()` leaves these out as well.
                (key, _) if key.starts_with('_') && !class.starts_with("__torch__.") => {
                    self.spend(0)?;
                }
                (key, Value::Text(text)) => self.note(path, key, Attribute::Text(text.clone()))?,
                (key, &Value::Float(number)) => self.note(path, key, Attribute::Number(number))?,
                (key, &Value::Int(number)) => {
                    self.note(path, key, Attribute::Number(number as f64))?;
                }
                (key, _) => self.queue(path, '.', key, value)?,
            }
        }
        Ok(())
    }

    fn queue_items(&mut self, path: &str, separator: char, mapping: Id) -> Result<()> {
        for (index, &(key, value)) in self.pickle.items(mapping).iter().enumerate() {
            match self.pickle.text(key) {
                Some(key) => self.queue(path, separator, key, value)?,
                None => self.queue(path, separator, &index.to_string(), value)?,
            }
        }
        Ok(())
    }

    fn queue(&mut self, path: &str, separator: char, key: &str, id: Id) -> Result<()> {
        if matches!(self.pickle.get(id), Value::Sequence(_) | Value::Dict(_) | Value::Object(_)) {
            let path = self.join(path, separator, key)?;
            self.queue.push_back((path, id));
            return Ok(());
        }
        self.spend(0)
    }

    fn note(&mut self, path: &str, key: &str, attribute: Attribute) -> Result<()> {
        let path = self.join(path, '.', key)?;
        self.spend(attribute.text().map_or(0, str::len))?;
        self.contents.attributes.insert(path, attribute);
        Ok(())
    }

    fn join(&mut self, path: &str, separator: char, key: &str) -> Result<String> {
        self.spend(path.len() + key.len())?;
        Ok(if path.is_empty() { key.to_owned() } else { format!("{path}{separator}{key}") })
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes as u64 + OVERHEAD).ok_or(Error::Intricate)?;
        Ok(())
    }
}
