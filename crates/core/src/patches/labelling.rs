//! What folders and tables say about patches.

use std::collections::HashMap;

use super::{Patch, Place};
use crate::catalog::{Facts, SlideTable};
use crate::cohort::{Part, class_of, classes_among, is_negative, split_named_in};
use crate::file::{FileRef, Problem};
use crate::naming::{fold, is_picture, stem};

/// Gives each patch that lacks them a label and a split: from the `tables`, if any names a patch,
/// and otherwise from its folders below `root`.
pub fn label(patches: &mut [Patch], tables: &[SlideTable], root: &str) -> Result<(), Problem> {
    let rows = rows_by_name(tables)?;
    let path_of = |patch: &Patch| {
        let inside = patch.file.path.strip_prefix(root).unwrap_or(&patch.file.path);
        FileRef::new(0, if let Place::Member(path) = &patch.place { path } else { inside })
    };
    let row_of = |path: &FileRef| rows.get(&fold(stem(path)));
    let is_listed =
        patches.iter().any(|patch| row_of(&path_of(patch)).is_some_and(|row| row.label.is_some()));
    let split_in = |name: &str| Part::named(&split_named_in(name)?);

    let mut takers = HashMap::new();
    for patch in patches {
        let path = path_of(patch);
        let folders = || path.folder().rsplit('/').filter(|name| !name.is_empty());
        if let Place::Row(_) = patch.place {
            patch.split = split_in(path.name()).or_else(|| folders().find_map(split_in));
            continue;
        }
        let row = row_of(&path).cloned();
        if let Some(other) =
            row.as_ref().and_then(|_| takers.insert(fold(stem(&path)), patch.name()))
        {
            return Err(patch.problem(format_args!(
                "A table's row could mean this patch or {other}; give each patch a name of its own."
            )));
        }
        let Facts { label, split, case } = row.unwrap_or_default();
        let class_folder = || folders().find(|name| Part::named(&fold(name)).is_none());
        patch.label = if is_listed { label } else { class_folder().map(str::to_owned) };
        patch.split = match split {
            Some(name) => Some(Part::named(&name).ok_or_else(|| {
                patch.problem(format_args!("Its split is called {name}; use train, val or test."))
            })?),
            None => folders().find_map(split_in),
        };
        patch.patient = case;
    }
    Ok(())
}

/// The rows of all tables, by the folded name of their patch without its extension.
fn rows_by_name(tables: &[SlideTable]) -> Result<HashMap<String, Facts>, Problem> {
    let mut rows: HashMap<_, Facts> = HashMap::new();
    for SlideTable { file, rows: own } in tables {
        for (name, facts) in own {
            let path = FileRef::new(0, name.replace('\\', "/"));
            let key = fold(if is_picture(&path) { stem(&path) } else { path.name() });
            let Facts { label, split, case } = rows.entry(key).or_default();
            for (old, new) in [(label, &facts.label), (split, &facts.split), (case, &facts.case)] {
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

/// The class of a model that each patch's label stands for: by its name or its number or, where
/// both have just a finding and its absence, by which is which.
pub fn true_classes(patches: &[Patch], classes: &[String]) -> Vec<Option<usize>> {
    let labels = classes_among(patches.iter().filter_map(|patch| patch.label.as_deref()));
    let is_absence = |name: &String| name == "0" || is_negative(name);
    let is_binary =
        |names: &[String]| matches!(names, [no, yes] if is_absence(no) && !is_absence(yes));
    let classes = if is_binary(&labels) && is_binary(classes) { &labels } else { classes };
    patches.iter().map(|patch| class_of(patch.label.as_ref()?, classes)).collect()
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
        label(&mut patches, &[SlideTable { file: FileRef::new(0, "t.csv"), rows }], "test")?;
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
    }
}
