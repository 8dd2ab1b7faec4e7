//! What tables say about slides: labels, splits and patients.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::SlideFiles;
use crate::cohort::{patient_of, split_named_in};
use crate::file::{FileRef, Problem};
use crate::naming::{fold, listed_name};
use crate::words;

/// What is known about a slide from outside its own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// Its true class, as a name or a number.
    pub label: Option<String>,
    /// Such as `train` or `test`, in lower case.
    pub split: Option<String>,
    /// Its patient.
    pub case: Option<String>,
}

/// A file with a row for each slide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlideTable {
    /// Which file.
    pub file: FileRef,
    /// Each slide's name as it is written there, and what is said of it. A row without a name
    /// is for all the slides of its patient.
    pub rows: Vec<(String, Facts)>,
}

impl SlideTable {
    /// One in which a row without a split has that which the file is named for.
    pub fn named(file: FileRef, mut rows: Vec<(String, Facts)>) -> Self {
        let named = split_named_in(file.name());
        for (_, facts) in rows.iter_mut().filter(|(_, facts)| facts.split.is_none()) {
            facts.split.clone_from(&named);
        }
        Self { file, rows }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Field {
    Label,
    Split,
    Case,
}

/// All that the tables so far have said, by folded slide name. `None` marks a contradiction.
#[derive(Clone, Debug, Default)]
pub(super) struct Register(HashMap<(String, Field), Option<String>>);

impl Register {
    /// Takes in a batch of tables, which overrule earlier ones. Where the batch contradicts itself
    /// the fact is unknown. That is a problem for a label; for a split it is what folds are.
    pub fn add(&mut self, tables: &[SlideTable]) -> Vec<Problem> {
        let (mut batch, mut problems) = (HashMap::new(), Vec::new());
        for SlideTable { file, rows } in tables {
            let mut contradicted = Vec::new();
            for (name, facts @ Facts { label, split, case }) in rows {
                for (field, value) in
                    [(Field::Label, label), (Field::Split, split), (Field::Case, case)]
                {
                    let Some(value) = value else { continue };
                    match batch.entry((row_key(name, facts), field)) {
                        Entry::Vacant(new) => drop(new.insert(Some(value.clone()))),
                        Entry::Occupied(mut old) => {
                            let differs =
                                old.get_mut().take_if(|old| fold(old) != fold(value)).is_some();
                            contradicted.extend((differs && field == Field::Label).then(|| {
                                case.as_ref().filter(|_| name.is_empty()).unwrap_or(name)
                            }));
                        }
                    }
                }
            }
            if !contradicted.is_empty() {
                problems.push(file.problem(format_args!(
                    "Different labels are given for {}, so neither is used; keep one for each slide.",
                    words::first_few(contradicted),
                )));
            }
        }
        self.0.extend(batch);
        problems
    }

    /// The slides that have been given more than one split or patient.
    pub fn disputed(&self) -> BTreeSet<&str> {
        let unknown =
            self.0.iter().filter(|((_, field), value)| *field != Field::Label && value.is_none());
        unknown.map(|((name, _), _)| name.as_str()).collect()
    }

    pub fn facts_of(&self, slide: &SlideFiles) -> Facts {
        let get = |case: Option<&str>, field| {
            slide_keys(slide, case).into_iter().find_map(|key| self.0.get(&(key, field)))?.clone()
        };
        let case = get(None, Field::Case);
        let [label, split] = [Field::Label, Field::Split].map(|field| get(case.as_deref(), field));
        Facts { label, split, case }
    }
}

/// The key under which a row is found. That of a patient starts with a slash, as no slide's can.
pub(super) fn row_key(name: &str, facts: &Facts) -> String {
    match (name, &facts.case) {
        ("", Some(case)) => format!("/{}", fold(case)),
        _ => fold(listed_name(name)),
    }
}

/// The keys of the rows that may be about a slide: by its own name, its bag's, and its patient's.
pub(super) fn slide_keys(slide: &SlideFiles, case: Option<&str>) -> [String; 3] {
    let [own, bag] = [&slide.name, slide.bag.name()].map(|name| fold(listed_name(name)));
    [own, bag, format!("/{}", patient_of(&slide.name, case))]
}
