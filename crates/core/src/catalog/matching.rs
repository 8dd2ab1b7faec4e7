//! Finds the bags that a companion file belongs to.

use std::collections::HashMap;

use super::SlideId;
use crate::file::{Entry, FileRef, Role};
use crate::naming::{fold, is_anonymous, slide_name};

/// How closely two files of one slide name belong together. Greater is closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nearness {
    same_folder: bool,
    shared_folders: usize,
    same_capitals: bool,
}

impl Nearness {
    fn between(bag: &FileRef, Entry { file, role }: &Entry) -> Self {
        let folders = bag.folder().split('/').zip(file.folder().split('/'));
        Self {
            same_folder: bag.folder() == file.folder(),
            shared_folders: folders.take_while(|(a, b)| a == b).count(),
            same_capitals: slide_name(bag, Role::Bag) == slide_name(file, *role),
        }
    }
}

/// Bags, indexed so that pairing a folder takes time in proportion to its size.
#[derive(Default)]
pub(super) struct Bags<'a> {
    named: HashMap<String, Vec<&'a FileRef>>,
    in_folder: HashMap<&'a str, Vec<&'a FileRef>>,
    named_in_folder: HashMap<(&'a str, String), Vec<&'a FileRef>>,
}

impl<'a> Bags<'a> {
    pub fn index(bags: impl IntoIterator<Item = &'a FileRef>) -> Self {
        let mut index = Self::default();
        for bag in bags {
            let (folder, name) = (bag.folder(), fold(slide_name(bag, Role::Bag)));
            index.named.entry(name.clone()).or_default().push(bag);
            index.in_folder.entry(folder).or_default().push(bag);
            let key = (folder, name);
            index.named_in_folder.entry(key).or_default().push(bag);
        }
        index
    }

    /// The nearest bags of the companion's slide, oldest first. There are several where one
    /// slide has features from several encoders.
    pub fn nearest_to(&self, companion: &Entry) -> Vec<(SlideId, Nearness)> {
        let Entry { file, role } = companion;
        let key = (file.folder(), fold(slide_name(file, *role)));
        let sole_neighbour = || {
            let neighbours = self.in_folder.get(file.folder())?;
            (neighbours.len() == 1 && is_anonymous(file, *role)).then_some(neighbours)
        };
        let candidates = (self.named_in_folder.get(&key))
            .or_else(sole_neighbour)
            .or_else(|| self.named.get(&key.1));

        let mut nearest: Vec<_> = (candidates.into_iter().flatten())
            .map(|bag| (bag.id, Nearness::between(bag, companion)))
            .collect();
        let best = nearest.iter().map(|&(_, nearness)| nearness).max();
        nearest.retain(|&(_, nearness)| Some(nearness) == best);
        nearest
    }
}
