//! Python's pickle format, read as data.
//!
//! A pickle is a program that builds objects by importing names and calling them. Here an import
//! only yields the [name](Value::Global), and a call only yields a [record](Object) of what would
//! have been called with what. Nothing is looked up and nothing is run.

mod input;
mod machine;

use crate::{Bytes, Result};

/// A value's place in its [`Pickle`]. Values refer to each other by id, and may form cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id(u32);

/// A Python value.
pub(crate) enum Value {
    /// `None`, and whatever is of no use here, such as an integer beyond 64 bits.
    Nothing,
    /// Booleans too.
    Int(i64),
    Float(f64),
    Text(String),
    /// UTF-8 that is too long to be a name, and is left in the file.
    LongText(Bytes),
    Binary(Bytes),
    /// A tuple, list or set.
    Sequence(Vec<Id>),
    Dict(Vec<(Id, Id)>),
    /// `module.name`.
    Global(String),
    /// A reference to something stored outside the pickle.
    Persistent(Id),
    Object(Box<Object>),
}

/// What calling `class` with `arguments` would give, and what was then done to it.
pub(crate) struct Object {
    pub class: Id,
    pub arguments: Id,
    /// Given to `__setstate__`, or else the object's attributes.
    pub state: Option<Id>,
    /// Set by key, if the object is a mapping.
    pub items: Vec<(Id, Id)>,
    /// Appended, if the object is a list.
    pub elements: Vec<Id>,
}

/// The values of one pickle.
pub(crate) struct Pickle {
    values: Vec<Value>,
    pub root: Id,
    /// The bytes that it takes up.
    pub size: u64,
}

impl Pickle {
    /// Whether `head` starts a pickle of protocol 2 to 5, which all that torch writes are.
    pub fn starts(head: &[u8]) -> bool {
        matches!(head, [0x80, 2..=5, ..])
    }

    /// Reads the pickle at the start of `bytes`.
    pub fn read(bytes: &Bytes) -> Result<Self> {
        machine::run(bytes)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.values.iter()
    }

    pub fn get(&self, id: Id) -> &Value {
        &self.values[id.0 as usize]
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        if let Value::Text(text) = self.get(id) { Some(text) } else { None }
    }

    /// A whole number that is not negative.
    pub fn count(&self, id: Id) -> Option<u64> {
        if let Value::Int(number) = *self.get(id) { number.try_into().ok() } else { None }
    }

    /// The elements of a sequence; none for anything else.
    pub fn elements(&self, id: Id) -> &[Id] {
        match self.get(id) {
            Value::Sequence(elements) => elements,
            Value::Object(object) => &object.elements,
            _ => &[],
        }
    }

    /// A shape or strides.
    pub fn counts(&self, id: Id) -> Option<Vec<u64>> {
        /// Far more axes than anything here has.
        const AXES: usize = 16;
        match self.get(id) {
            Value::Sequence(axes) if axes.len() <= AXES => {
                axes.iter().map(|&id| self.count(id)).collect()
            }
            _ => None,
        }
    }

    /// The keys and values of a mapping; none for anything else.
    pub fn items(&self, id: Id) -> &[(Id, Id)] {
        match self.get(id) {
            Value::Dict(items) => items,
            Value::Object(object) => &object.items,
            _ => &[],
        }
    }

    /// The value of a mapping under a key that is text.
    pub fn item(&self, id: Id, key: &str) -> Option<Id> {
        let mut items = self.items(id).iter();
        items.find(|&&(other, _)| self.text(other) == Some(key)).map(|&(_, value)| value)
    }

    pub fn global(&self, id: Id) -> Option<&str> {
        if let Value::Global(name) = self.get(id) { Some(name) } else { None }
    }

    /// The name of what was called to make an object, and the object.
    pub fn call(&self, id: Id) -> Option<(&str, &Object)> {
        let Value::Object(object) = self.get(id) else { return None };
        Some((self.global(object.class)?, object))
    }
}
