//! Which slides take part, and as what.

use std::collections::HashMap;

use super::{Member, Part, class_of, classes_among, patient_of};
use crate::catalog::Facts;
use crate::words;

/// The most classes that labels may stand for. More are a sign of the wrong column.
const CLASSES: usize = 256;

/// The labelled slides of a dataset.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// The names of the classes.
    pub classes: Vec<String>,
    /// For each member, its index among the slides given.
    pub slides: Vec<usize>,
    /// The slides that take part.
    pub members: Vec<Member>,
    /// The names of those that have no label, or no split while others have.
    pub left_out: Vec<String>,
}

/// Why slides do not make a cohort.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum RosterError {
    #[error(
        "No slide has a label; add a table with the columns `slide_id,label` and the slides' names \
         (such as {0}), or a `labels` folder with a .npy for each."
    )]
    NoLabels(String),

    #[error(
        "The slide {slide} has the label {label:?}, which is none of the classes ({classes}); correct it, or name the classes with --classes."
    )]
    Label { slide: String, label: String, classes: String },

    #[error("The slide {slide} is in the unknown split {split:?}; use train, val or test.")]
    Split { slide: String, split: String },

    #[error(
        "There are {0} different labels, above the limit of {CLASSES}; check the label column."
    )]
    TooManyClasses(usize),
}

impl Roster {
    /// Enrols slides, given each one's name and facts. The labels decide the classes, unless
    /// those are given.
    pub fn of(
        slides: &[(&str, &Facts)],
        classes: Option<Vec<String>>,
    ) -> Result<Self, RosterError> {
        let has_splits = slides.iter().any(|(_, facts)| facts.split.is_some());
        let label_of =
            |facts: &'_ Facts| facts.label.clone().filter(|_| facts.split.is_some() == has_splits);
        let labels: Vec<_> = slides.iter().map(|(_, facts)| label_of(facts)).collect();
        let classes =
            classes.unwrap_or_else(|| classes_among(labels.iter().flatten().map(String::as_str)));
        if classes.len() > CLASSES {
            return Err(RosterError::TooManyClasses(classes.len()));
        }

        // A slide with no patient in the table shares that of any slide with the same barcode.
        let cases: HashMap<_, _> = slides
            .iter()
            .filter_map(|(name, facts)| Some((patient_of(name, None), facts.case.as_deref()?)))
            .collect();
        let mut roster = Self { classes, ..Self::default() };
        for (index, (&(name, facts), label)) in slides.iter().zip(labels).enumerate() {
            let slide = name.to_owned();
            let Some(label) = label else {
                roster.left_out.push(slide);
                continue;
            };
            let Some(class) = class_of(&label, &roster.classes) else {
                return Err(RosterError::Label {
                    slide,
                    label,
                    classes: words::first_few(&roster.classes),
                });
            };
            let part = facts
                .split
                .clone()
                .map(|split| Part::named(&split).ok_or(RosterError::Split { slide, split }));
            let case =
                facts.case.as_deref().or_else(|| cases.get(&patient_of(name, None)).copied());
            roster.members.push(Member {
                patient: patient_of(name, case),
                class,
                part: part.transpose()?,
            });
            roster.slides.push(index);
        }
        if roster.members.is_empty() {
            Err(RosterError::NoLabels(words::first_few(&roster.left_out)))
        } else {
            Ok(roster)
        }
    }

    /// The number of slides of each class among some members.
    pub fn tally(&self, members: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        for member in members {
            counts[self.members[member].class] += 1;
        }
        counts
    }
}
