use proptest::prelude::*;
use serde_json::{Value, from_value, to_value};

use super::*;

fn binary(truth: usize, positive: f32) -> Outcome {
    Outcome { truth, probabilities: vec![1.0 - positive, positive] }
}

#[test]
fn every_figure_is_scikit_learns() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/training/metrics.json"))
            .unwrap();
    assert!(cases.len() > 3);
    for case in cases {
        let truths: Vec<usize> = from_value(case["truth"].clone()).unwrap();
        let rows: Vec<Vec<f32>> = from_value(case["probabilities"].clone()).unwrap();
        let classes = rows[0].len();
        let outcomes: Vec<_> = truths
            .into_iter()
            .zip(rows)
            .map(|(truth, probabilities)| Outcome { truth, probabilities })
            .collect();
        let outcomes = Vec::from_iter(&outcomes);

        for metric in Metric::ALL {
            let expected = case[to_value(metric).unwrap().as_str().unwrap()].as_f64().unwrap();
            let actual = metric.of(&outcomes).unwrap();
            assert!(
                (actual - expected).abs() < 1e-6,
                "{metric:?} of {}: {actual}, not {expected}",
                case["name"]
            );
        }
        let confusion = Confusion::of(&outcomes, classes, Decision::MostProbable);
        assert_eq!(to_value(confusion).unwrap(), case["confusion"]);
    }
}

#[test]
fn average_precision_is_scikit_learns_with_ties() {
    let scores = [0.9, 0.8, 0.8, 0.6, 0.6, 0.3, 0.2, 0.1];
    let truths = [1, 0, 1, 1, 0, 0, 1, 0].map(|truth| truth == 1);
    let actual = average_precision(scores.into_iter().zip(truths)).unwrap();
    assert!((actual - 0.709_523_809_523_809_4).abs() < 1e-12);
}

#[test]
fn what_one_class_cannot_show_is_undefined() {
    let outcomes = [binary(0, 0.2), binary(0, 0.7)];
    let figures = [Metric::Auc, Metric::Sensitivity, Metric::Specificity]
        .map(|metric| metric.of(&outcomes.each_ref()));
    assert_eq!(figures, [None, None, Some(0.5)]);
}

#[test]
fn an_interval_is_the_binomial_one_and_copies_within_a_patient_do_not_narrow_it() {
    let outcomes: Vec<_> = (0..100).map(|slide| binary(usize::from(slide < 80), 0.9)).collect();
    for copies in [1, 3] {
        let patients: Vec<_> = outcomes.iter().map(|outcome| vec![outcome; copies]).collect();
        let [low, high] = intervals(&patients, 1)[&Metric::Accuracy];
        // The 2.5% and 97.5% points of Binomial(100, 0.8) are 72 and 88.
        assert!((low - 0.72).abs() < 0.011 && (high - 0.88).abs() < 0.011, "{low} {high}");
    }
}

proptest! {
    #[test]
    fn the_auc_counts_pairs(scored in prop::collection::vec((-3_i8..3, any::<bool>()), 0..40)) {
        let of = |class| scored.iter().filter(move |pair| pair.1 == class).map(|pair| pair.0);
        let pairs = of(true).flat_map(|high| of(false).map(move |low| f64::from((high - low).signum() + 1) / 2.0));
        let actual = auc(scored.iter().map(|&(score, class)| (f32::from(score), class)));
        let rounded = |value: Option<f64>| value.map(|value| format!("{:.9}", value + 1e-13));
        prop_assert_eq!(rounded(actual), rounded(mean(pairs)));
    }
}
