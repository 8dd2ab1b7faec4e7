//! What the names of a dataset's files and folders say about its slides.

use std::collections::HashSet;
use std::path::Path;

use super::Part;
use crate::catalog::SlideFiles;
use crate::naming::fold;

/// The split that a table or a folder is named for, as `train_labels.csv` and `test/` are.
pub fn split_named_in(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let mut splits =
        name.split(|c: char| !c.is_alphabetic()).filter(|word| Part::named(word).is_some());
    let first = splits.next()?;
    splits.all(|other| other == first).then(|| first.to_owned())
}

/// Unless any slide has a split, gives each the one that its folders below `root` are named for.
pub fn split_by_folders(slides: &mut [SlideFiles], root: &Path) {
    if slides.iter().all(|slide| slide.facts.split.is_none()) {
        for SlideFiles { bag, facts, .. } in slides {
            let below = Path::new(bag.folder()).strip_prefix(root).ok();
            facts.split = below.and_then(|below| split_named_in(&below.to_string_lossy()));
        }
    }
}

/// A slide with the name of an earlier one.
pub fn twin_among(slides: &[SlideFiles]) -> Option<&SlideFiles> {
    let mut names = HashSet::new();
    slides.iter().find(|slide| !names.insert(fold(&slide.name)))
}
