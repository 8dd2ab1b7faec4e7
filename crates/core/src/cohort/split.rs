//! Divides slides so that no patient is on two sides and each side has the classes in proportion.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::naming::fold;
use crate::words;

/// The share of slides that is set aside for testing where a dataset has no splits.
const TEST_SHARE: f64 = 0.2;

/// What a slide is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Fitting the weights.
    Train,
    /// Choosing the epoch.
    Validation,
    /// Testing one fold of a cross-validation.
    HeldOut,
    /// Testing.
    Test,
}

impl Part {
    /// From a split's name in a table, in lower case.
    pub fn named(split: &str) -> Option<Self> {
        match split {
            "train" | "training" => Some(Self::Train),
            "val" | "valid" | "validation" | "dev" => Some(Self::Validation),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }

    /// The name of its split in a table.
    pub fn split(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "val",
            Self::HeldOut | Self::Test => "test",
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Train => "training",
            Self::Validation => "validation",
            Self::HeldOut => "held-out",
            Self::Test => "test",
        }
    }

    /// Whether a model has learnt anything from slides of this part.
    pub fn shapes_the_model(self) -> bool {
        self <= Self::Validation
    }
}

/// A slide, as far as splitting goes.
#[derive(Clone, Debug)]
pub struct Member {
    /// See [`patient_of`].
    pub patient: String,
    /// Its class.
    pub class: usize,
    /// The part that the dataset gives it.
    pub part: Option<Part>,
}

/// Who a slide is from, folded: its `case`, else the start of a TCGA barcode, else itself.
pub fn patient_of(slide: &str, case: Option<&str>) -> String {
    let barcode = slide
        .get(..12)
        .filter(|start| start.starts_with("TCGA-") && start.matches('-').count() == 2);
    fold(case.or(barcode).unwrap_or(slide))
}

/// One fold of a cross-validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// From 0.
    pub index: usize,
    /// At least 2.
    pub count: usize,
}

/// How to divide what the dataset has not.
#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    /// The share of training slides to choose the epoch on.
    pub validation: f64,
    /// The fold to hold out, in a cross-validation.
    pub fold: Option<Fold>,
    /// The same seed gives the same parts, and folds that do not overlap.
    pub seed: u64,
}

/// Why slides cannot be divided.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SplitError {
    #[error(
        "Slides of the same patient are in both the {} and the {} split ({patients}), which would \
         flatter the results; keep each patient to one split.",
        parts[0].title(), parts[1].title()
    )]
    Leak { patients: String, parts: [Part; 2] },

    #[error("There are too few patients for {0} folds; ask for fewer.")]
    Folds(usize),
}

/// The part of each member. Either all members have a part from the dataset, or none has.
///
/// The dataset's test split is never touched. Where too few slides are left for a validation
/// split with two classes in it, there is none.
pub fn partition(members: &[Member], scheme: Scheme) -> Result<Vec<Part>, SplitError> {
    check_patients(members)?;
    let mut parts: Vec<_> =
        members.iter().map(|member| member.part.unwrap_or(Part::Train)).collect();
    let mut random = Rng::with_seed(scheme.seed);
    let mut set_aside = |parts: &mut [Part], part, shares: &[f64], chosen: usize| {
        let pool = Vec::from_iter((0..parts.len()).filter(|&slide| parts[slide] == Part::Train));
        let hands = deal(members, &pool, shares, &mut random);
        for &slide in &hands[chosen] {
            parts[slide] = part;
        }
        hands.iter().all(|hand| !hand.is_empty())
    };

    if let Some(Fold { index, count }) = scheme.fold {
        replace(&mut parts, Part::Validation, Part::Train);
        if count > members.len() || !set_aside(&mut parts, Part::HeldOut, &vec![1.0; count], index)
        {
            return Err(SplitError::Folds(count));
        }
    } else if members.iter().all(|member| member.part.is_none()) {
        set_aside(&mut parts, Part::Test, &[1.0 - TEST_SHARE, TEST_SHARE], 1);
    }

    if scheme.validation > 0.0 && !parts.contains(&Part::Validation) {
        set_aside(&mut parts, Part::Validation, &[1.0 - scheme.validation, scheme.validation], 1);
        let validated = members.iter().zip(&parts).filter(|&(_, &part)| part == Part::Validation);
        if BTreeSet::from_iter(validated.map(|(member, _)| member.class)).len() < 2 {
            replace(&mut parts, Part::Validation, Part::Train);
        }
    }
    Ok(parts)
}

fn replace(parts: &mut [Part], old: Part, new: Part) {
    parts.iter_mut().filter(|part| **part == old).for_each(|part| *part = new);
}

/// Fails if the dataset has a patient in two splits.
pub fn check_patients(members: &[Member]) -> Result<(), SplitError> {
    let patients = |part| {
        BTreeSet::from_iter(members.iter().filter(|m| m.part == Some(part)).map(|m| &m.patient))
    };
    for parts in
        [[Part::Train, Part::Test], [Part::Validation, Part::Test], [Part::Train, Part::Validation]]
    {
        let [first, second] = parts.map(patients);
        if !first.is_disjoint(&second) {
            return Err(SplitError::Leak {
                patients: words::first_few(first.intersection(&second)),
                parts,
            });
        }
    }
    Ok(())
}

/// Deals the patients of the slides in `pool` into hands of these relative sizes.
///
/// Each patient, the largest first, goes to the hand that is furthest short of that patient's
/// classes, as seats do in the method of Sainte-Laguë.
fn deal(members: &[Member], pool: &[usize], shares: &[f64], random: &mut Rng) -> Vec<Vec<usize>> {
    let mut patients: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut totals = vec![0.0; members.iter().map(|member| member.class + 1).max().unwrap_or(0)];
    for &slide in pool {
        patients.entry(&members[slide].patient).or_default().push(slide);
        totals[members[slide].class] += 1.0;
    }
    let mut patients = Vec::from_iter(patients.into_values());
    patients.sort_by_cached_key(|slides| (Reverse(slides.len()), random.u64(..)));

    let mut hands = vec![Vec::new(); shares.len()];
    let mut held = vec![vec![0.0; totals.len()]; shares.len()];
    for slides in patients {
        let classes = || slides.iter().map(|&slide| members[slide].class);
        let fullness = |hand: usize| {
            let of_class = classes().map(|class| (held[hand][class] + 0.5) / totals[class]);
            (of_class.sum::<f64>() / shares[hand], hands[hand].len())
        };
        let order =
            |a, b| fullness(a).partial_cmp(&fullness(b)).unwrap_or(std::cmp::Ordering::Equal);
        let hand = (0..shares.len()).min_by(|&a, &b| order(a, b)).unwrap_or_default();
        classes().for_each(|class| held[hand][class] += 1.0);
        hands[hand].extend(slides);
    }
    hands
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn member(patient: usize, class: usize, part: Option<Part>) -> Member {
        Member { patient: patient.to_string(), class, part }
    }

    #[test]
    fn a_patient_in_training_and_testing_is_an_error() {
        let members = [member(7, 0, Some(Part::Train)), member(7, 1, Some(Part::Test))];
        let error =
            partition(&members, Scheme { validation: 0.0, fold: None, seed: 1 }).unwrap_err();
        assert_eq!(
            error,
            SplitError::Leak { patients: "7".into(), parts: [Part::Train, Part::Test] }
        );
    }

    #[test]
    fn a_barcode_names_its_patient() {
        assert_eq!(patient_of("TCGA-QG-A5YV-01Z-00-DX1.9B7F", None), "tcga-qg-a5yv");
        assert_eq!(patient_of("TCGA-QG-A5YV-01Z", Some("P1")), "p1");
    }

    #[test]
    fn a_rare_class_is_in_every_part_in_proportion() {
        let members: Vec<_> =
            (0..200).map(|slide| member(slide, usize::from(slide < 25), None)).collect();
        let parts = partition(&members, Scheme { validation: 0.25, fold: None, seed: 1 }).unwrap();
        let count = |slides: &[Part], part| slides.iter().filter(|&&other| other == part).count();
        let counts = [Part::Train, Part::Validation, Part::Test]
            .map(|part| [count(&parts[..25], part), count(&parts[25..], part)]);
        assert_eq!(counts, [[15, 105], [5, 35], [5, 35]]);
    }

    proptest! {
        #[test]
        fn folds_hold_out_each_patient_once_and_whole(
            slides in prop::collection::vec((0_usize..40, 0_usize..3), 60..120),
            count in 2_usize..6,
            seed: u64,
        ) {
            let given = |patient| Some(if patient < 5 { Part::Test } else { Part::Train });
            let members: Vec<_> = slides.iter().map(|&(patient, class)| member(patient, class, given(patient))).collect();
            let mut times_held = vec![0; members.len()];
            for index in 0..count {
                let parts = partition(&members, Scheme { validation: 0.2, fold: Some(Fold { index, count }), seed })?;
                let mut of_patient = BTreeMap::new();
                for ((member, &part), times) in members.iter().zip(&parts).zip(&mut times_held) {
                    prop_assert_eq!(*of_patient.entry(&member.patient).or_insert(part), part);
                    prop_assert_eq!(part == Part::Test, member.part == Some(Part::Test));
                    *times += usize::from(part == Part::HeldOut);
                }
            }
            prop_assert_eq!(times_held, Vec::from_iter(slides.iter().map(|&(patient, _)| usize::from(patient >= 5))));
        }
    }
}
