//! What folders and tables say about patches.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Patch, Place};
use crate::catalog::{Facts, SlideTable};
use crate::cohort::{Part, class_of, classes_among, is_negative, split_named_in};
use crate::file::{FileRef, Problem};
use crate::naming::{fold, is_picture, stem};
use crate::words;

/// Labels that all mean what a classifier of tumours looks for.
const FINDINGS: [&str; 11] = [
    "1",
    "cancer",
    "carcinoma",
    "malignant",
    "metastasis",
    "metastatic",
    "pos",
    "positive",
    "true",
    "tumor",
    "tumour",
];

/// Gives each patch a label and a split: from the `tables`, if any labels a patch, and otherwise from
/// its folders below `root`. What is returned is a remark on how the folders were read.
pub fn label(
    patches: &mut [Patch],
    tables: &[SlideTable],
    root: &str,
) -> Result<Option<Problem>, Problem> {
    let (rows, paths) = (rows_by_name(tables)?, paths_below(patches, root));
    let row_of = |path: &FileRef| rows.get(&fold(stem(path)));
    let is_listed =
        paths.iter().any(|path| row_of(path).is_some_and(|row| row.facts.label.is_some()));

    let mut takers = HashMap::new();
    for (patch, path) in patches.iter_mut().zip(&paths) {
        let holder = (patch.place != Place::Whole).then(|| patch.file.name());
        let by_place = path.folder().rsplit('/').chain(holder).find_map(split_in);
        let row = row_of(path).filter(|_| patch.is_picture());
        let Some(Row { facts: Facts { label, split, case }, named_split }) = row.cloned() else {
            patch.split = by_place;
            continue;
        };
        if let Some(other) = takers.insert(fold(stem(path)), patch.name()) {
            return Err(patch.problem(format_args!(
                "A table's row could mean this patch or {other}; give each patch a name of its own."
            )));
        }
        let unknown = |name| {
            patch.problem(format_args!("Its split is called {name}; use train, val or test."))
        };
        let stated =
            split.map(|name| Part::named(&name).ok_or_else(|| unknown(name))).transpose()?;
        (patch.label, patch.split, patch.patient) =
            (label, stated.or(by_place).or(named_split), case);
    }
    Ok(if is_listed { None } else { label_by_folders(patches, &paths) })
}

/// Whether a table names any of some patches.
pub fn is_about(table: &SlideTable, patches: &[Patch]) -> bool {
    let names = HashSet::<_>::from_iter(table.rows.iter().map(|(name, _)| key(name)));
    patches.iter().any(|patch| names.contains(&key(&patch.name())))
}

/// The class of a model that each patch's label stands for: by its name or its number or, where
/// both have just tumour and its absence, by which is which.
pub fn true_classes(patches: &[Patch], classes: &[String]) -> Vec<Option<usize>> {
    let labels = classes_among(patches.iter().filter_map(|patch| patch.label.as_deref()));
    let is_binary = |names: &[String]| matches!(names, [no, yes] if (no == "0" || is_negative(no)) && FINDINGS.contains(&&*fold(yes)));
    let classes = if is_binary(&labels) && is_binary(classes) { &labels } else { classes };
    patches.iter().map(|patch| class_of(patch.label.as_ref()?, classes)).collect()
}

/// Each patch's path below the `root`, or within its archive and below any folder that wraps all of that.
fn paths_below(patches: &[Patch], root: &str) -> Vec<FileRef> {
    let mut paths = Vec::new();
    for run in patches.chunk_by(|a, b| a.file == b.file) {
        let members = || {
            run.iter().filter_map(|patch| {
                if let Place::Member(path) = &patch.place { Some(&**path) } else { None }
            })
        };
        let wrapper = members().next().and_then(|path| Some(&path[..=path.find('/')?]));
        let wrapper = wrapper
            .filter(|&own| members().all(|path| path.starts_with(own)) && split_in(own).is_none());
        paths.extend(run.iter().map(|Patch { file, place, .. }| {
            let (path, above) = if let Place::Member(path) = place {
                (path, wrapper.unwrap_or_default())
            } else {
                (&file.path, root)
            };
            FileRef::new(0, path.strip_prefix(above).unwrap_or(path))
        }));
    }
    paths
}

/// The innermost folder that is no split's is the class. If outer ones differ too, the inner names must
/// recur in them, as in `patient/class`; in `class/slide` they do not, and no patch gets a label.
fn label_by_folders(patches: &mut [Patch], paths: &[FileRef]) -> Option<Problem> {
    fn folders(path: &FileRef) -> (Option<&str>, Vec<&str>) {
        let mut all =
            path.folder().rsplit('/').filter(|name| !name.is_empty() && split_in(name).is_none());
        (all.next(), all.collect())
    }

    let pictures = patches.iter().zip(paths).filter(|(patch, _)| patch.is_picture());
    let places = BTreeSet::from_iter(
        pictures.map(|(_, path)| folders(path)).filter_map(|(inner, outer)| Some((inner?, outer))),
    );
    let inner = BTreeSet::from_iter(places.iter().map(|(inner, _)| inner));
    let is_nested = BTreeSet::from_iter(places.iter().map(|(_, outer)| outer)).len() > 1;
    let (names, first) = (words::first_few(&inner), FileRef::new(0, patches.first()?.name()));
    if is_nested && inner.len() == places.len() {
        return Some(first.problem(format_args!(
            "Either the innermost folders ({names}) or those around them could be the classes, so neither is taken; add a table with the columns id and label."
        )));
    }
    for (patch, path) in patches.iter_mut().zip(paths).filter(|(patch, _)| patch.is_picture()) {
        patch.label = folders(path).0.map(str::to_owned);
    }
    is_nested.then(|| {
        first.problem(format_args!(
            "The innermost folders ({names}) are taken as the classes, and not those around them."
        ))
    })
}

fn split_in(name: &str) -> Option<Part> {
    Part::named(&split_named_in(name)?)
}

/// What tables say of one patch.
#[derive(Clone, Default)]
struct Row {
    facts: Facts,
    /// That of a table's own name, which counts for less than a folder's.
    named_split: Option<Part>,
}

/// A patch's folded name, without its folders and its extension.
fn key(name: &str) -> String {
    let path = FileRef::new(0, name.replace('\\', "/"));
    fold(if is_picture(&path) { stem(&path) } else { path.name() })
}

fn rows_by_name(tables: &[SlideTable]) -> Result<HashMap<String, Row>, Problem> {
    let mut rows: HashMap<_, Row> = HashMap::new();
    for SlideTable { file, rows: own } in tables {
        let named = split_named_in(file.name());
        let is_named = own.iter().all(|(_, facts)| facts.split == named);
        for (name, facts) in own.iter().filter(|(name, _)| !name.is_empty()) {
            let Row { facts: Facts { label, split, case }, named_split } =
                rows.entry(key(name)).or_default();
            *named_split = named_split.or(named.as_deref().and_then(Part::named));
            let stated = facts.split.clone().filter(|_| !is_named);
            for (old, new) in [(label, &facts.label), (split, &stated), (case, &facts.case)] {
                match (old.as_deref(), new.as_deref()) {
                    (Some(old), Some(new)) if fold(old) != fold(new) => {
                        return Err(file.problem(format_args!(
                            "The patch {name} is listed with both {old} and {new}; keep one."
                        )));
                    }
                    (None, _) => old.clone_from(new),
                    _ => {}
                }
            }
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cohort::Part::{Test, Train, Validation};

    fn labelled(paths: &[&str], rows: &[(&str, &str)]) -> Result<Vec<Patch>, Problem> {
        let facts = |label: &str| Facts { label: Some(label.to_owned()), ..Facts::default() };
        let rows = rows.iter().map(|&(name, label)| (name.to_owned(), facts(label))).collect();
        let mut patches = Vec::from_iter(
            paths.iter().map(|&path| Patch::new(&FileRef::new(0, path), Place::Whole)),
        );
        label(
            &mut patches,
            &[SlideTable::named(FileRef::new(0, "train_labels.csv"), rows)],
            "test",
        )?;
        Ok(patches)
    }

    #[test]
    fn folders_below_the_root_name_the_class_and_the_split_in_either_order() {
        let paths = ["test/Train/tumour/a.png", "test/0/valid/b.png", "test/x/c.png", "test/d.png"];
        let patches = labelled(&paths, &[]).unwrap();
        assert_eq!(
            Vec::from_iter(patches.iter().map(|patch| (patch.label.as_deref(), patch.split))),
            [
                (Some("tumour"), Some(Train)),
                (Some("0"), Some(Validation)),
                (Some("x"), None),
                (None, None)
            ]
        );
    }

    #[test]
    fn with_a_table_no_folder_is_a_class() {
        let patches = labelled(&["k/train/A.1.tif", "k/test/b.tif"], &[("a.1", "1")]).unwrap();
        assert_eq!((patches[0].label.as_deref(), &patches[1].label), (Some("1"), &None));
        assert_eq!(patches[1].split, Some(Test));
    }

    #[test]
    fn a_folder_overrules_the_split_that_a_table_is_named_for() {
        let patches = labelled(&["x/test/a.png", "b.png"], &[("a", "1"), ("b", "0")]).unwrap();
        assert_eq!([patches[0].split, patches[1].split], [Some(Test), Some(Train)]);
    }

    #[test]
    fn a_folder_for_each_slide_is_not_taken_for_a_class() {
        let labels =
            |paths: [&str; 3]| labelled(&paths, &[]).unwrap().into_iter().map(|patch| patch.label);
        assert!(
            labels(["tumour/s1/a.png", "tumour/s2/a.png", "normal/s3/a.png"])
                .all(|own| own.is_none())
        );
        assert!(labels(["s1/0/a.png", "s1/1/a.png", "s2/0/a.png"]).flatten().eq(["0", "1", "0"]));
    }

    #[test]
    fn an_archive_is_read_as_its_folder_would_be() {
        let member =
            |path: &str| Patch::new(&FileRef::new(0, "test.zip"), Place::Member(path.to_owned()));
        let mut patches = ["data/a.png", "data/1/b.png"].map(member);
        label(&mut patches, &[], "").unwrap();
        assert_eq!(
            patches.map(|own| (own.label, own.split)),
            [(None, Some(Test)), (Some("1".to_owned()), Some(Test))]
        );
    }

    #[test]
    fn a_row_must_mean_one_patch_and_say_one_thing() {
        assert!(labelled(&["x/a.png", "y/a.png"], &[("a.png", "1")]).is_err());
        assert!(labelled(&["a.png"], &[("a.png", "1"), ("a", "0")]).is_err());
    }

    #[test]
    fn other_words_for_a_finding_count_only_beside_one_for_its_absence() {
        let classes = ["normal", "tumour"].map(String::from);
        let of = |paths: [&str; 2]| true_classes(&labelled(&paths, &[]).unwrap(), &classes);
        assert_eq!(of(["malignant/a.png", "benign/b.png"]), [Some(1), Some(0)]);
        assert_eq!(of(["1/a.png", "1/b.png"]), [Some(1), Some(1)]);
        assert_eq!(of(["stroma/a.png", "tumour/b.png"]), [None, Some(1)]);
        assert_eq!(of(["normal/a.png", "stroma/b.png"]), [Some(0), None]);
    }
}
