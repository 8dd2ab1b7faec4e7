//! Groups files into slides, whatever order they come in and over however many drops.

mod facts;
mod matching;
mod slide;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

pub use self::facts::{Facts, SlideTable};
use self::facts::{Register, row_key, slide_keys};
use self::matching::{Bags, Offer, accept_best, without_twins};
pub use self::slide::{SlideFiles, SlideId};
use crate::file::{Entry, FileRef, Problem, Role};
use crate::naming::is_tiff;
use crate::work::Work;

/// A batch of files, sorted by what they hold.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recognised {
    /// Those that can be used, tables of slides and saved work aside.
    pub entries: Vec<Entry>,
    /// The tables of slides.
    pub tables: Vec<SlideTable>,
    /// The saved work, with its files.
    pub works: Vec<(FileRef, Work)>,
    /// Those that cannot be used.
    pub problems: Vec<Problem>,
    /// How many were passed over as other things that a folder happened to hold.
    pub skipped: usize,
}

/// What one batch of files changed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// Slides that are new or gained something, in the order of their bags.
    pub slides: Vec<SlideFiles>,
    /// The models among the files.
    pub models: Vec<FileRef>,
    /// The weights and the configurations of encoders among them.
    pub encoders: Vec<Entry>,
    /// Files that could not be used.
    pub problems: Vec<Problem>,
}

/// The slides opened so far, and the files that still wait for theirs.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    slides: BTreeMap<SlideId, SlideFiles>,
    companions: Vec<Entry>,
    /// Tables that name none of the slides, with the names that they do have.
    idle_tables: Vec<(Entry, HashSet<String>)>,
    register: Register,
}

impl Catalog {
    /// Adds a batch of files.
    ///
    /// A companion goes to the bags of its name in this batch, or else to the newest such slide,
    /// or else waits. A new bag never inherits the companions of an older slide of its name:
    /// those may well describe other patches.
    pub fn add(&mut self, Recognised { entries, tables, problems, .. }: Recognised) -> Added {
        let mut added = Added { problems, ..Added::default() };
        let (mut new, mut companions) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry.role {
                Role::Model => added.models.push(entry.file),
                Role::Encoder | Role::EncoderConfig => added.encoders.push(entry),
                Role::Bag | Role::Scores => new.push(SlideFiles::new(entry)),
                _ => companions.push(entry),
            }
        }
        let new = without_twins(new);
        let offers = self.offer(companions, &new);

        let mut changed: BTreeSet<_> = new.iter().map(SlideFiles::id).collect();
        self.slides.extend(new.into_iter().map(|slide| (slide.id(), slide)));
        for (id, offers) in offers {
            if let Some(slide) = self.slides.get_mut(&id) {
                added.problems.extend(accept_best(slide, offers));
                changed.insert(id);
            }
        }
        added.problems.extend(self.register.add(&tables));
        changed.extend(self.apply_tables(tables));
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

    /// Companions and tables for which no slide has come.
    pub fn unpaired(&self) -> impl Iterator<Item = &Entry> {
        self.waiting().filter(|entry| self.is_missed(entry))
    }

    /// Those, and any whole-slide images that merely lay in a folder.
    pub fn waiting(&self) -> impl Iterator<Item = &Entry> {
        let companions =
            self.companions.iter().filter(|own| self.is_missed(own) || is_tiff(&own.file));
        self.idle_tables.iter().map(|(table, _)| table).chain(companions)
    }

    /// Whether a file is open, with a slide or waiting for one.
    pub fn has(&self, file: &FileRef) -> bool {
        let waiting = self.companions.iter().map(|entry| &entry.file);
        waiting.chain(self.slides().flat_map(SlideFiles::files)).any(|own| own.id == file.id)
    }

    /// The folded names of slides that tables give more than one split or patient, and so none.
    pub fn disputed(&self) -> BTreeSet<&str> {
        self.register.disputed()
    }

    /// Puts a slide back as it was, after a new companion turned out not to fit.
    pub fn restore(&mut self, slide: SlideFiles) {
        self.slides.insert(slide.id(), slide);
    }

    /// Removes the slide or the unpaired file that has this id.
    pub fn remove(&mut self, id: usize) {
        self.slides.remove(&id);
        self.companions.retain(|entry| entry.file.id != id);
        self.idle_tables.retain(|(entry, _)| entry.file.id != id);
    }

    fn is_missed(&self, Entry { file, role }: &Entry) -> bool {
        !(role.is_optional() && file.came_with_folder) || self.slides.is_empty()
    }

    /// Offers the waiting and the `arriving` companions to their slides. The rest go on waiting.
    fn offer(&mut self, arriving: Vec<Entry>, new: &[SlideFiles]) -> BTreeMap<SlideId, Vec<Offer>> {
        let of_role = |role| Bags::index(new.iter().filter(|slide| slide.role == role));
        let (bags, scores, old) =
            (of_role(Role::Bag), of_role(Role::Scores), Bags::index(self.slides.values()));
        let waiting = std::mem::take(&mut self.companions).into_iter().map(|entry| (entry, false));

        let mut offers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (entry, is_new) in waiting.chain(arriving.into_iter().map(|entry| (entry, true))) {
            let mut owners = [bags.nearest_to(&entry), scores.nearest_to(&entry)].concat();
            if owners.is_empty() && is_new {
                owners.extend(old.nearest_to(&entry).pop());
            }
            for &(slide, nearness) in &owners {
                offers.entry(slide).or_default().push(Offer {
                    entry: entry.clone(),
                    is_new,
                    nearness,
                });
            }
            if owners.is_empty() {
                self.companions.push(entry);
            }
        }
        offers
    }

    /// Brings every slide's facts up to date, and gives the slides whose facts changed.
    fn apply_tables(&mut self, tables: Vec<SlideTable>) -> Vec<SlideId> {
        self.idle_tables.extend(tables.into_iter().map(|SlideTable { file, rows }| {
            let names = rows.iter().map(|(name, facts)| row_key(name, facts)).collect();
            (Entry { file, role: Role::SlideTable }, names)
        }));
        let mut changed = Vec::new();
        for slide in self.slides.values_mut() {
            let facts = self.register.facts_of(slide);
            if facts != slide.facts {
                slide.facts = facts;
                changed.push(slide.id());
            }
            let names = slide_keys(slide, slide.facts.case.as_deref());
            self.idle_tables.retain(|(_, listed)| !names.iter().any(|name| listed.contains(name)));
        }
        changed
    }
}
