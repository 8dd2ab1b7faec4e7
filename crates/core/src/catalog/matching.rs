//! Decides which companion belongs to which slide.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{SlideFiles, SlideId};
use crate::file::{Entry, Problem, Role};
use crate::naming::{fold, is_anonymous, is_tiff, slide_name, stem};

/// How closely two files of one slide name belong together. Greater is closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nearness {
    same_folder: bool,
    shared_folders: usize,
    same_capitals: bool,
}

impl Nearness {
    fn between(slide: &SlideFiles, Entry { file, role }: &Entry) -> Self {
        let folders = slide.bag.folder().split('/').zip(file.folder().split('/'));
        Self {
            same_folder: slide.bag.folder() == file.folder(),
            shared_folders: folders.take_while(|(a, b)| a == b).count(),
            same_capitals: slide.name == slide_name(file, *role),
        }
    }
}

/// Slides, indexed so that pairing a folder takes time in proportion to its size.
#[derive(Default)]
pub(super) struct Bags<'a> {
    named: HashMap<String, Vec<&'a SlideFiles>>,
    in_folder: HashMap<&'a str, Vec<&'a SlideFiles>>,
    named_in_folder: HashMap<(&'a str, String), Vec<&'a SlideFiles>>,
}

impl<'a> Bags<'a> {
    pub fn index(slides: impl IntoIterator<Item = &'a SlideFiles>) -> Self {
        let mut index = Self::default();
        for slide in slides {
            let (folder, name) = (slide.bag.folder(), fold(slide_name(&slide.bag, slide.role)));
            index.named.entry(name.clone()).or_default().push(slide);
            index.in_folder.entry(folder).or_default().push(slide);
            index.named_in_folder.entry((folder, name)).or_default().push(slide);
        }
        index
    }

    /// The nearest slides of the companion's name, oldest first. There are several where one
    /// slide has features from several encoders.
    pub fn nearest_to(&self, companion: &Entry) -> Vec<(SlideId, Nearness)> {
        let Entry { file, role } = companion;
        // A slide's own name may have a word such as `image` in it.
        let whole = Some(fold(stem(file)))
            .filter(|name| *role == Role::Picture && self.named.contains_key(name));
        let key = (file.folder(), whole.unwrap_or_else(|| fold(slide_name(file, *role))));
        let sole_neighbour = || {
            let neighbours = self.in_folder.get(file.folder())?;
            (neighbours.len() == 1 && is_anonymous(file, *role)).then_some(neighbours)
        };
        let candidates = (self.named_in_folder.get(&key))
            .or_else(sole_neighbour)
            .or_else(|| self.named.get(&key.1));

        let mut nearest: Vec<_> = (candidates.into_iter().flatten())
            .map(|slide| (slide.id(), Nearness::between(slide, companion)))
            .collect();
        let best = nearest.iter().map(|&(_, nearness)| nearness).max();
        nearest.retain(|&(_, nearness)| Some(nearness) == best);
        nearest
    }
}

/// A companion's claim on a slide.
pub(super) struct Offer {
    pub entry: Entry,
    pub is_new: bool,
    pub nearness: Nearness,
}

impl Offer {
    /// Files of this batch outrank those that were waiting, and a slide outranks its thumbnail.
    fn rank(&self) -> impl Ord + use<> {
        (self.is_new, self.nearness.same_folder, is_tiff(&self.entry.file), self.nearness)
    }
}

/// Gives the slide the best offer for each role, or none where two are equally good.
pub(super) fn accept_best(slide: &mut SlideFiles, mut offers: Vec<Offer>) -> Vec<Problem> {
    offers.sort_by_key(|offer| (offer.entry.role as u8, Reverse(offer.rank())));
    let mut problems = Vec::new();
    for rivals in offers.chunk_by(|a, b| a.entry.role == b.entry.role) {
        let Entry { file, role } = &rivals[0].entry;
        match rivals {
            [best, second, ..] if best.rank() == second.rank() => {
                if role.is_optional() && file.came_with_folder {
                    continue;
                }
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

/// CLAM writes each bag twice: with coordinates in `h5_files`, and without in `pt_files`. On request
/// Milscope does too, and once more for torchmil.
pub(super) fn without_twins(mut slides: Vec<SlideFiles>) -> Vec<SlideFiles> {
    let within = |slide: &SlideFiles, folder| {
        Some((slide.bag.folder().rsplit_once(folder)?.0.to_owned(), slide.name.clone()))
    };
    let complete: HashSet<_> =
        slides.iter().filter_map(|slide| within(slide, "h5_files")).collect();
    slides.retain(|slide| {
        let twin = within(slide, "pt_files").or_else(|| within(slide, "torchmil/features"));
        twin.is_none_or(|twin| !complete.contains(&twin))
    });
    slides
}
