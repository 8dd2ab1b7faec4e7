//! Groups files into slides, whatever order they come in and over however many drops.

mod matching;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::matching::{Bags, Nearness};
use crate::file::{Entry, FileRef, Problem, Role};
use crate::naming;

/// Identifies a slide: the id of its bag file.
pub type SlideId = usize;

/// The files that make up one slide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlideFiles {
    /// The slide's name, taken from the bag's.
    pub name: String,
    /// Its features.
    pub bag: FileRef,
    /// Its other files, at most one for each role.
    pub companions: Vec<Entry>,
}

impl SlideFiles {
    fn new(bag: FileRef) -> Self {
        let name = match naming::slide_name(&bag, Role::Bag) {
            "" => bag.name(),
            name => name,
        };
        Self { name: name.to_owned(), bag, companions: Vec::new() }
    }

    /// Identifies this slide.
    pub fn id(&self) -> SlideId {
        self.bag.id
    }

    /// The companion that holds `role`.
    pub fn companion(&self, role: Role) -> Option<&FileRef> {
        let entry = self.companions.iter().find(|entry| entry.role == role)?;
        Some(&entry.file)
    }

    /// The bag and all its companions.
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        std::iter::once(&self.bag).chain(self.companions.iter().map(|entry| &entry.file))
    }
}

/// What one batch of files changed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// Slides that are new or gained a file, in the order of their bags.
    pub slides: Vec<SlideFiles>,
    /// The models among the files.
    pub models: Vec<FileRef>,
    /// Files that could not be told apart.
    pub problems: Vec<Problem>,
}

/// The slides opened so far, and the files that still wait for theirs.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    slides: BTreeMap<SlideId, SlideFiles>,
    unpaired: Vec<Entry>,
}

impl Catalog {
    /// Adds a batch of files.
    ///
    /// A companion goes to the bags of its name in this batch, or else to the newest such slide,
    /// or else waits. A new bag never inherits the companions of an older slide of its name:
    /// those may well describe other patches.
    pub fn add(&mut self, entries: Vec<Entry>) -> Added {
        let mut added = Added::default();
        let (mut bags, mut companions) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry.role {
                Role::Model => added.models.push(entry.file),
                Role::Bag => bags.push(entry.file),
                _ => companions.push(entry),
            }
        }

        let new = Bags::index(&bags);
        let old = Bags::index(self.slides.values().map(|slide| &slide.bag));
        let mut offers: BTreeMap<SlideId, Vec<Offer>> = BTreeMap::new();
        let waiting = self.unpaired.drain(..).map(|entry| (entry, false));
        let arriving = companions.into_iter().map(|entry| (entry, true));
        let mut unpaired = Vec::new();
        for (entry, is_new) in waiting.chain(arriving) {
            let mut owners = new.nearest_to(&entry);
            if owners.is_empty() && is_new {
                owners.extend(old.nearest_to(&entry).pop());
            }
            for &(slide, nearness) in &owners {
                let (entry, rank) = (entry.clone(), (is_new, nearness));
                offers.entry(slide).or_default().push(Offer { entry, rank });
            }
            if owners.is_empty() {
                unpaired.push(entry);
            }
        }
        self.unpaired = unpaired;

        let mut changed: BTreeSet<_> = bags.iter().map(|bag| bag.id).collect();
        self.slides.extend(bags.into_iter().map(|bag| (bag.id, SlideFiles::new(bag))));
        for (id, offers) in offers {
            if let Some(slide) = self.slides.get_mut(&id) {
                added.problems.extend(accept_best(slide, offers));
                changed.insert(id);
            }
        }
        added.slides = changed.iter().map(|id| self.slides[id].clone()).collect();
        added
    }

    /// The slides, oldest first.
    pub fn slides(&self) -> impl Iterator<Item = &SlideFiles> {
        self.slides.values()
    }

    /// One slide, unless it has been removed.
    pub fn slide(&self, id: SlideId) -> Option<&SlideFiles> {
        self.slides.get(&id)
    }

    /// Companions for which no bag has come.
    pub fn unpaired(&self) -> &[Entry] {
        &self.unpaired
    }

    /// Puts a slide back as it was, after a new companion turned out not to fit.
    pub fn restore(&mut self, slide: SlideFiles) {
        self.slides.insert(slide.id(), slide);
    }

    /// Removes the slide or the unpaired file that has this id.
    pub fn remove(&mut self, id: usize) {
        self.slides.remove(&id);
        self.unpaired.retain(|entry| entry.file.id != id);
    }
}

/// A companion's claim on a slide. Files of this batch outrank those that were waiting.
struct Offer {
    entry: Entry,
    rank: (bool, Nearness),
}

/// Gives the slide the best offer for each role, or none where two are equally good.
fn accept_best(slide: &mut SlideFiles, mut offers: Vec<Offer>) -> Vec<Problem> {
    offers.sort_by_key(|offer| (offer.entry.role as u8, std::cmp::Reverse(offer.rank)));
    let mut problems = Vec::new();
    for rivals in offers.chunk_by(|a, b| a.entry.role == b.entry.role) {
        let Entry { file, role } = &rivals[0].entry;
        match rivals {
            [best, second, ..] if best.rank == second.rank => {
                problems.push(file.problem(format_args!(
                    "Both this file and {} look like the {role} of {}; open only the right one.",
                    second.entry.file.path, slide.name,
                )));
            }
            _ => {
                slide.companions.retain(|entry| entry.role != *role);
                slide.companions.push(rivals[0].entry.clone());
            }
        }
    }
    problems
}
