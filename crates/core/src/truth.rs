//! What is true of each patch, and which of a model's classes that amounts to.

use serde::{Deserialize, Serialize};

use crate::cohort::{class_of, is_negative};
use crate::naming::fold;

/// A patch's true class, or `None` where it is unknown.
pub type PatchLabel = Option<u8>;

/// The label of each patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Truth {
    /// In the bag's order.
    pub labels: Vec<PatchLabel>,
    /// If the labels come from annotations, the names of 1, 2 and so on; 0 is then all the rest.
    pub annotated: Option<Vec<String>>,
}

impl Truth {
    /// `Label 1`, `Tumor`, `Unlabelled`.
    pub fn title(&self, label: PatchLabel) -> String {
        match (label, &self.annotated) {
            (None, _) => "Unlabelled".to_owned(),
            (Some(label), None) => format!("Label {label}"),
            (Some(0), Some(_)) => "Not annotated".to_owned(),
            (Some(label), Some(names)) => names[usize::from(label) - 1].clone(),
        }
    }

    /// The [title](Self::title) of one patch's label.
    pub fn title_of(&self, patch: usize) -> String {
        self.title(self.labels[patch])
    }

    /// Whether every label above 0 marks something to be found. Several classes of annotation
    /// need not: one may be tumour and the next stroma.
    pub fn marks_findings(&self) -> bool {
        self.annotated.as_deref().is_none_or(|names| matches!(names, [only] if !is_negative(only)))
    }

    /// Which of a model's `classes` a label stands for, if that is clear.
    pub fn class(&self, label: u8, classes: &[String]) -> Option<usize> {
        let label = usize::from(label);
        let names = self.annotated.as_deref().unwrap_or_default();
        let is_first_class = |name: &String| fold(name) == fold(&classes[0]);
        if classes.len() == 2 && self.marks_findings() && !names.iter().any(is_first_class) {
            Some(label.min(1))
        } else if self.annotated.is_some() {
            class_of(&names[label.checked_sub(1)?], classes)
        } else {
            Some(label).filter(|&class| class < classes.len())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes(annotated: Option<&[&str]>, model: &[&str]) -> Vec<Option<usize>> {
        let owned = |names: &[&str]| Vec::from_iter(names.iter().map(ToString::to_string));
        let truth = Truth { labels: Vec::new(), annotated: annotated.map(owned) };
        let highest = annotated.map_or(3, <[_]>::len) as u8;
        (0..=highest).map(|label| truth.class(label, &owned(model))).collect()
    }

    #[test]
    fn labels_stand_for_classes_only_where_that_is_clear() {
        assert_eq!(classes(None, &["0", "1"]), [0, 1, 1, 1].map(Some));
        assert_eq!(classes(None, &["a", "b", "c"]), [Some(0), Some(1), Some(2), None]);
        assert_eq!(classes(Some(&["Tumor"]), &["No IDC", "IDC"]), [Some(0), Some(1)]);
        assert_eq!(classes(Some(&["Normal"]), &["0", "1"]), [None, None]);
        assert_eq!(classes(Some(&["luad"]), &["LUAD", "LSCC"]), [None, Some(0)]);
        assert_eq!(classes(Some(&["Stroma", "IDC"]), &["No IDC", "IDC"]), [None, None, Some(1)]);
    }
}
