//! What the user has added to the files: names, regions, notes and settings.
//!
//! Saved work stores these types as JSON, so their fields must not be renamed.

mod file;

use serde::{Deserialize, Serialize};

pub use self::file::{MARK, WorkError};
use crate::geometry::Transform;
use crate::layout::Calibration;
use crate::look::Look;
use crate::model::ModelInfo;
use crate::prediction::{Amendments, Prediction};

/// All that is saved. Slides and models need not be open for it to hold something about them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// How results were being shown.
    pub look: Look,
    /// The models whose classes have been named.
    pub models: Vec<ClassNames>,
    /// The slides that something was said of.
    pub slides: Vec<Sheet>,
}

/// The names given to one model's classes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassNames {
    /// The model's [fingerprint](ModelInfo::fingerprint). Its file's name would not do, since
    /// every run of a tool writes the same one.
    pub fingerprint: String,
    /// One for each class.
    pub classes: Vec<String>,
}

/// What was said of the slide that has this name and this many patches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    /// The slide's name.
    pub name: String,
    /// The size of its bag.
    pub patches: usize,
    /// Any text.
    pub note: String,
    /// In the order in which they were kept.
    pub regions: Vec<Region>,
    /// How its coordinates are to be read.
    pub calibration: Calibration,
    /// From its picture's pixels to its own unit, if that was set by hand.
    pub picture: Option<Transform>,
}

/// Some patches that were given a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// Any text.
    pub name: String,
    /// Their rows in the bag.
    pub patches: Vec<usize>,
}

impl Work {
    /// What was said of a slide.
    pub fn sheet(&self, name: &str, patches: usize) -> Option<&Sheet> {
        self.slides.iter().find(|sheet| sheet.is_for(name, patches))
    }

    /// What was said of a slide, or a new sheet for it.
    pub fn sheet_mut(&mut self, name: &str, patches: usize) -> &mut Sheet {
        match self.slides.iter().position(|sheet| sheet.is_for(name, patches)) {
            Some(index) => &mut self.slides[index],
            None => {
                self.slides.push_mut(Sheet { name: name.to_owned(), patches, ..Sheet::default() })
            }
        }
    }

    /// The names of a model's classes: those given here, or else its own.
    pub fn classes<'a>(&'a self, model: &'a ModelInfo) -> &'a [String] {
        let given = self.models.iter().find(|given| {
            given.fingerprint == model.fingerprint && given.classes.len() == model.classes.len()
        });
        given.map_or(&model.classes, |given| &given.classes)
    }

    /// What this changes about a prediction.
    pub fn amendments(&self, prediction: &Prediction) -> Amendments {
        let renamed = prediction.model().filter(|model| self.classes(model) != model.classes);
        let sheet = self.sheet(&prediction.name, prediction.patches());
        Amendments {
            classes: renamed.map(|model| self.classes(model).to_vec()),
            calibration: sheet.map_or_default(|sheet| sheet.calibration),
        }
    }

    /// Names the classes of a model.
    pub fn name_classes(&mut self, names: ClassNames) {
        self.models.retain(|old| old.fingerprint != names.fingerprint);
        self.models.push(names);
    }

    /// Takes in work that was saved. Its settings count where it has any, and nothing else is lost.
    pub fn merge(&mut self, saved: Self) {
        self.look = saved.look;
        saved.models.into_iter().for_each(|names| self.name_classes(names));
        for Sheet { name, patches, note, regions, calibration, picture } in saved.slides {
            let sheet = self.sheet_mut(&name, patches);
            if note.contains(&sheet.note) {
                sheet.note = note;
            } else if !sheet.note.contains(&note) {
                sheet.note = format!("{}\n\n{note}", sheet.note);
            }
            let new =
                Vec::from_iter(regions.into_iter().filter(|new| !sheet.regions.contains(new)));
            sheet.regions.extend(new);
            sheet.picture = picture.or(sheet.picture);
            sheet.calibration = calibration.or(sheet.calibration);
        }
    }
}

impl Sheet {
    fn is_for(&self, name: &str, patches: usize) -> bool {
        self.name == name && self.patches == patches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(note: &str, patch: usize) -> Work {
        let mut work = Work::default();
        let sheet = work.sheet_mut("a", 9);
        sheet.note = note.to_owned();
        sheet.regions.push(Region { name: "r".to_owned(), patches: vec![patch] });
        work
    }

    #[test]
    fn reopening_loses_nothing_and_repeats_nothing() {
        let mut open = work("unsaved", 1);
        open.slides[0].calibration = Calibration { swap_axes: true, microns_per_px: Some(0.5) };
        open.slides[0].picture = Some(Transform::scaling(4.0));
        let before = open.clone();
        open.merge(work("saved", 1));
        assert_eq!(open, before);

        for _ in 0..2 {
            open.merge(work("necrosis", 2));
            let sheet = open.sheet("a", 9).unwrap();
            assert_eq!((&*sheet.note, sheet.regions.len()), ("unsaved\n\nnecrosis", 2));
        }
        assert_eq!(open.sheet("a", 10), None);
    }
}
