//! The files of one slide.

use serde::{Deserialize, Serialize};

use super::Facts;
use crate::file::{Entry, FileRef, Role};
use crate::naming::slide_name;

/// Identifies a slide: the id of its bag file.
pub type SlideId = usize;

/// The files that make up one slide.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SlideFiles {
    /// The slide's name, taken from the bag's.
    pub name: String,
    /// Its features, or the scores that another program has given it.
    pub bag: FileRef,
    /// Which of the two: [`Role::Bag`] or [`Role::Scores`].
    pub role: Role,
    /// Its other files, at most one for each role.
    pub companions: Vec<Entry>,
    /// What tables say about it.
    pub facts: Facts,
}

impl SlideFiles {
    pub(super) fn new(Entry { file: bag, role }: Entry) -> Self {
        let name = match slide_name(&bag, role) {
            "" => bag.name(),
            name => name,
        };
        Self { name: name.to_owned(), bag, role, companions: Vec::new(), facts: Facts::default() }
    }

    /// Identifies this slide.
    pub fn id(&self) -> SlideId {
        self.bag.id
    }

    /// Whether it gives no result without a model.
    pub fn needs_model(&self) -> bool {
        self.role == Role::Bag
    }

    /// The companion that holds `role`.
    pub fn companion(&self, role: Role) -> Option<&FileRef> {
        let entry = self.companions.iter().find(|entry| entry.role == role)?;
        Some(&entry.file)
    }

    /// Whether another gives the same result: they differ in their pictures at most.
    pub fn computes_like(&self, other: &Self) -> bool {
        let inputs = |slide: &Self| {
            let mut slide = slide.clone();
            slide.companions.retain(|entry| entry.role != Role::Picture);
            slide
        };
        self.bag == other.bag && inputs(self) == inputs(other)
    }

    /// The bag and all its companions.
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        std::iter::once(&self.bag).chain(self.companions.iter().map(|entry| &entry.file))
    }
}
