//! Evidence, what-if, similarity and the scatter, against PyTorch and against fresh runs.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::path::{Path, PathBuf};
use std::{fs, io};

use milscope_core::catalog::{Facts, SlideFiles};
use milscope_core::file::{FileRef, Role};
use milscope_core::messages::{Finding, Probe};
use milscope_core::model::ModelRef;
use milscope_core::prediction::Prediction;
use milscope_core::what_if::{Selection, selection};
use milscope_engine::{Embeddings, Engine, Files, OpenBag, Predictor, load_model, read_features};
use milscope_formats::Bytes;
use pollster::block_on;
use serde_json::{Value, from_value};

/// Files in memory, by id.
struct Memory(Vec<Vec<u8>>);

impl Files for Memory {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        Ok(Bytes::new(self.0[file.id].clone()))
    }
}

/// A model and a bag.
struct Case {
    name: String,
    predictor: Predictor,
    features: Vec<f32>,
    width: usize,
    /// From PyTorch.
    probabilities: Option<Vec<f64>>,
}

impl Case {
    fn load(listed: &Value) -> Self {
        let read = |path: &Value| fs::read(fixtures("mil").join(path.as_str().unwrap())).unwrap();
        let files = Memory(vec![read(&listed["model"]), read(&listed["files"][0])]);
        let choices = from_value(listed["settings"].clone()).unwrap_or_default();
        let blueprint =
            load_model(&files, &ModelRef { file: FileRef::new(0, "m"), choices }).unwrap();
        let width = blueprint.info().features;
        Self {
            name: listed["name"].to_string(),
            predictor: block_on(Predictor::new(&blueprint, &Engine::cpu())).unwrap(),
            features: read_features(&files, &FileRef::new(1, "b"), width).unwrap(),
            probabilities: from_value(listed["expect"]["probabilities"].clone()).unwrap(),
            width,
        }
    }

    fn patches(&self) -> usize {
        self.features.len() / self.width
    }

    /// A `.npy` file of some of the patches.
    fn bag(&self, patches: &Selection) -> Memory {
        let shape = (patches.count_ones(..), self.width);
        let header = format!(
            "{:117}\n",
            format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}}}")
        );
        let values =
            patches.ones().flat_map(|patch| &self.features[patch * self.width..][..self.width]);
        let bytes = b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes());
        Memory(vec![bytes.chain(values.flat_map(|value| value.to_le_bytes())).collect()])
    }

    fn run(&self, patches: &Selection) -> Prediction {
        block_on(self.predictor.predict(&self.bag(patches), &slide(), drop)).unwrap()
    }

    fn all(&self) -> Selection {
        selection(self.patches(), 0..self.patches())
    }

    /// Asks twice, since the second answer may come from embeddings that were kept.
    fn probe(&self, probe: &Probe) -> [Finding; 2] {
        let mut embeddings =
            Embeddings::open(&self.bag(&self.all()), &FileRef::new(0, "b")).unwrap();
        [(); 2].map(|()| {
            block_on(embeddings.probe(Some(&self.predictor), probe.clone(), drop)).unwrap()
        })
    }
}

fn slide() -> SlideFiles {
    let (name, bag, companions) = (String::new(), FileRef::new(0, "b"), Vec::new());
    SlideFiles { name, bag, role: Role::Bag, companions, facts: Facts::default() }
}

fn fixtures(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(folder)
}

fn json(folder: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixtures(folder).join(name)).unwrap()).unwrap()
}

fn cases(starts: &[&str]) -> Vec<Case> {
    let all = json("mil", "cases.json");
    let is_wanted = |case: &&Value| {
        starts.iter().any(|start| case["name"].as_str().unwrap().starts_with(start))
    };
    all.as_array().unwrap().iter().filter(is_wanted).map(Case::load).collect()
}

/// Every family and setting, and a bag of several chunks.
fn every_kind() -> Vec<Case> {
    cases(&["family/", "setting/", "npy/long"])
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], case: &str) {
    assert_eq!(actual.len(), expected.len(), "{case}");
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() < 1e-4, "{case}: {actual} is not {expected}");
    }
}

#[test]
fn evidence_and_the_biases_sum_to_pytorchs_log_odds() {
    let mut checked = 0;
    for case in every_kind() {
        let (Some(probabilities), prediction) = (&case.probabilities, case.run(&case.all())) else {
            continue;
        };
        if case.name.contains("trident") {
            assert_eq!(prediction.evidence(0), None, "its head is not linear");
            continue;
        }
        for (class, own) in probabilities.iter().enumerate() {
            let others = probabilities.iter().enumerate().filter(|&(other, _)| other != class);
            let rival = others.map(|(_, &probability)| probability).fold(0.0, f64::max);
            let sum = prediction.evidence(class).unwrap().iter().sum::<f32>()
                + prediction.evidence_bias(class).unwrap();
            assert_close(&[sum], &[(own / rival).ln() as f32], &case.name);
            checked += 1;
        }
    }
    assert!(checked > 40, "{checked}");
}

#[test]
fn contributions_and_the_bias_sum_to_a_risk_or_a_value() {
    for case in cases(&["setting/risk", "setting/value"]) {
        let prediction = case.run(&case.all());
        let sum = prediction.evidence(0).unwrap().iter().sum::<f32>()
            + prediction.evidence_bias(0).unwrap();
        assert_close(&[sum], &prediction.values().unwrap(), &case.name);
    }
}

#[test]
fn what_if_is_a_fresh_run_on_the_reduced_bag() {
    let (mut random, mut checked) = (fastrand::Rng::with_seed(1), [0; 2]);
    for case in every_kind() {
        let (whole, count) = (case.run(&case.all()), case.patches());
        let mut parts = Vec::from_iter(
            [0.2, 0.5, 0.9]
                .map(|share| selection(count, (0..count).filter(|_| random.f32() < share))),
        );
        parts.extend([
            selection(count, [count - 1]),
            selection(count, whole.branches[0].ranking[3..].iter().copied()),
        ]);

        let pooled = Vec::from_iter(parts.iter().map(|part| whole.pooled_among(part.clone())));
        let mut ways =
            Vec::from_iter(case.probe(&Probe::Outputs(pooled.clone())).map(
                |finding| match finding {
                    Finding::Outputs(outputs) => outputs,
                    other => panic!("{other:?}"),
                },
            ));
        ways.extend(
            whole.terms.as_ref().map(|terms| {
                pooled.iter().map(|part| terms.outputs(&whole.branches, part)).collect()
            }),
        );
        checked[usize::from(whole.terms.is_some())] += 1;

        for (index, part) in parts.iter().enumerate() {
            let fresh = case.run(part).outputs.unwrap_or_default();
            for way in &ways {
                assert_close(way[index].as_deref().unwrap_or_default(), &fresh, &case.name);
            }
        }
    }
    assert!(checked[0] > 1 && checked[1] > 15, "{checked:?}");
}

#[test]
fn each_patchs_values_are_pytorchs_and_the_scatter_is_scikit_learns() {
    let (case, expected) =
        (cases(&["npy/labelled"]).remove(0), json("inspection", "expected.json"));
    let numbers = |name: &str| from_value::<Vec<f32>>(expected[name].clone()).unwrap();
    let prediction = case.run(&case.all());
    assert_close(&prediction.evidence(1).unwrap(), &numbers("evidence"), "evidence");
    assert_close(&prediction.patch_figures().unwrap()[1], &numbers("alone"), "alone");

    let [_, Finding::Similarity(cosines)] = case.probe(&Probe::Similarity(5)) else { panic!() };
    assert_close(&cosines, &numbers("like_patch_5"), "similarity");

    let [Finding::Scatter(scatter), _] = case.probe(&Probe::Scatter) else { panic!() };
    assert_close(&scatter.explained, &numbers("explained"), "variance");
    // An axis's sign and origin are arbitrary.
    let components: Vec<[f64; 2]> = from_value(expected["components"].clone()).unwrap();
    let corners = scatter.layout.corners();
    for (&corner, component) in corners.iter().zip(&components) {
        let apart = <[f64; 2]>::from(corner - corners[0]);
        assert!([0, 1].iter().all(|&axis| {
            (apart[axis].abs() - (component[axis] - components[0][axis]).abs()).abs() < 5e-3
        }));
    }
}

#[test]
fn a_slide_is_the_same_whichever_of_its_rows_others_have_computed() {
    let mut random = fastrand::Rng::with_seed(1);
    for case in every_kind() {
        let (files, whole) = (case.bag(&case.all()), case.run(&case.all()));
        let bag = OpenBag::new(&files, &slide().bag).unwrap();
        let mut cuts = Vec::from_iter((0..6).map(|_| random.usize(..=case.patches())));
        cuts.sort_unstable();
        let shares = cuts.array_windows().map(|&[start, end]| start..end).filter(|_| random.bool());
        let share = |rows: std::ops::Range<usize>| {
            (rows.clone(), block_on(case.predictor.share(&bag, rows, drop)).unwrap())
        };

        let open = case.predictor.open(&files, &slide()).unwrap();
        let joined =
            block_on(case.predictor.finish(open, shares.map(share).collect(), drop)).unwrap();
        let [own, expected] = [&joined, &whole].map(|one| {
            let scores = one.branches.iter().flat_map(|branch| &branch.scores);
            let terms =
                one.terms.iter().flat_map(|terms| &terms.columns).flat_map(|column| &column.values);
            Vec::from_iter(scores.chain(terms).chain(one.outputs.iter().flatten()).copied())
        });
        assert_close(&own, &expected, &case.name);
    }
}
