//! From labels, which are numbers or words, to classes.

use std::collections::{BTreeMap, BTreeSet};

use crate::naming::fold;

/// Words that mark a label as that of the absence of a finding.
const NEGATIVE: [&str; 13] = [
    "benign", "control", "false", "healthy", "low", "neg", "negative", "no", "non", "normal",
    "wild", "wildtype", "wt",
];

/// Whether a label is that of the absence of a finding.
pub fn is_negative(label: &str) -> bool {
    fold(label).split(|c: char| !c.is_alphabetic()).any(|word| NEGATIVE.contains(&word))
}

/// Whether names can tell classes apart: none is blank, and no two are alike.
pub fn are_class_names(names: &[String]) -> bool {
    distinct_names(names) == names.len()
}

/// The number of different names that are not blank.
pub fn distinct_names(names: &[String]) -> usize {
    let folded = names.iter().map(|name| fold(name.trim()));
    BTreeSet::from_iter(folded.filter(|name| !name.is_empty())).len()
}

/// The classes that `labels` stand for, each as it is first spelled.
///
/// Numbers are in their order. Words are in the alphabet's, after any such as "normal", so that of
/// two classes the finding is the positive one.
pub fn classes_among<'a>(labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut spellings = BTreeMap::new();
    for label in labels {
        spellings.entry(fold(label)).or_insert(label);
    }
    let rank = |folded: &str| {
        folded.parse().unwrap_or(if is_negative(folded) { f64::MIN } else { f64::MAX })
    };
    let mut classes = Vec::from_iter(spellings);
    classes.sort_by(|a, b| rank(&a.0).total_cmp(&rank(&b.0)));
    classes.into_iter().map(|(_, spelling)| spelling.to_owned()).collect()
}

/// The class that a label stands for: by its name, or by its number unless the names are other numbers.
pub fn class_of(label: &str, classes: &[String]) -> Option<usize> {
    let label = fold(label);
    let is_word_or_own_number = |(place, class): (usize, &String)| {
        class.parse::<f64>().is_err() || *class == place.to_string()
    };
    let are_words = classes.iter().enumerate().all(is_word_or_own_number);
    let numbered = || label.parse().ok().filter(|&class| are_words && class < classes.len());
    classes.iter().position(|class| fold(class) == label).or_else(numbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_ordered_as_people_would() {
        assert_eq!(classes_among(["10", "2", "-1", "2"]), ["-1", "2", "10"]);
        assert_eq!(
            classes_among(["Cancer", "normal_tissue", "cancer"]),
            ["normal_tissue", "Cancer"]
        );
        assert_eq!(classes_among(["LUAD", "lscc"]), ["lscc", "LUAD"]);
    }

    #[test]
    fn a_number_stands_for_a_place_only_among_words() {
        let [words, numbers] = [["a", "b"], ["1", "2"]].map(|names| names.map(String::from));
        assert_eq!(["B", "1", "2"].map(|label| class_of(label, &words)), [Some(1), Some(1), None]);
        assert_eq!(["0", "1"].map(|label| class_of(label, &numbers)), [None, Some(0)]);
        assert_eq!(class_of("1", &["0", "Tumor"].map(String::from)), Some(1));
    }
}
