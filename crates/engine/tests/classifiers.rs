//! Each architecture's Grad-CAM, gradients and first steps of training, against PyTorch.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::path::{Path, PathBuf};
use std::{fs, io};

use burn::module::Module;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::file::FileRef;
use milscope_core::patches::{Optimiser, Patch, Place};
use milscope_core::settings::Choices;
use milscope_engine::patches::{PatchPredictor, PatchReader};
use milscope_engine::train::{Optimisation, Trainer};
use milscope_engine::{Engine, Files};
use milscope_formats::{Bytes, Contents};
use milscope_models::Design;
use milscope_models::classifier::{Body, Card, Classifier, Pass};
use milscope_slides::RgbImage;
use pollster::block_on;
use serde_json::Value;

const TRAINED: [&str; 3] = ["compact", "cnn", "transformer"];

/// Finds files by their paths among the fixtures.
struct Fixtures;

impl Files for Fixtures {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        fs::read(root().join(&file.path)).map(Bytes::new)
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/patches")
}

fn cases() -> Vec<Value> {
    let all: Value =
        serde_json::from_slice(&fs::read(root().join("expected.json")).unwrap()).unwrap();
    all["cases"].as_array().unwrap().clone()
}

fn case(name: &str) -> Value {
    cases().into_iter().find(|case| case["name"] == name).unwrap()
}

fn file(folder: &str, name: &str) -> FileRef {
    FileRef::new(0, format!("{folder}/{name}.safetensors"))
}

fn picture(path: &str) -> RgbImage {
    let patch = Patch::new(&FileRef::new(0, path), Place::Whole);
    PatchReader::default().read(&Fixtures, &[patch], None).remove(0).unwrap()
}

/// The six patches as a classifier without a base takes them.
fn batch(Classifier { info, stem, .. }: &Classifier, device: &Device) -> Tensor<4> {
    let (size, crop) = (info.subject.input.size, info.subject.input.crop);
    let pictures = (0..6)
        .map(|index| picture(&format!("folders/{}/{index}.png", ["normal", "tumour"][index / 3])));
    let pixels = pictures.flat_map(|own| {
        Vec::from_iter(
            own.pixels().map(|pixel| stem.preparation.standardise(pixel.0.map(f32::from))),
        )
    });
    let all =
        Tensor::from_data(TensorData::new(pixels.flatten().collect(), [6, size, size, 3]), device);
    all.narrow(1, (size - crop) / 2, crop).narrow(2, (size - crop) / 2, crop)
}

fn loss(body: &Body, batch: Tensor<4>) -> Tensor<1> {
    let all = log_softmax(
        body.forward(batch, &mut Pass::Training(0.0, &mut fastrand::Rng::with_seed(0))),
        1,
    );
    -(all.clone().slice([0..3, 0..1]).sum() + all.slice([3..6, 1..2]).sum()) / 6.0
}

fn trainer(body: Body, optimiser: Optimiser) -> Trainer<Body> {
    let optimisation = Optimisation {
        momentum: Optimisation::MOMENTUM,
        optimiser,
        learning_rate: 0.002,
        weight_decays: vec![0.01; 99],
        averaging: 0.0,
    };
    Trainer::new(body, optimisation, fastrand::Rng::with_seed(0))
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance);
    assert!(is_close, "{what}: {actual:?}, not {expected:?}");
}

fn numbers(list: &Value) -> Vec<f32> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn grad_cam_is_pytorchs_for_each_class() {
    for case in cases() {
        let name = case["name"].as_str().unwrap();
        let predictor =
            block_on(PatchPredictor::new(&Fixtures, &file("models", name), &Engine::cpu()))
                .unwrap();
        let patch = picture(if case["patches"] == "large" {
            "large/0.png"
        } else {
            "folders/normal/0.png"
        });
        for (class, heat) in case["heats"].as_array().unwrap().iter().enumerate() {
            assert_close(
                &block_on(predictor.explain(&patch, class)).unwrap(),
                &numbers(heat),
                1e-3,
                name,
            );
        }
    }
}

#[test]
fn gradients_and_statistics_are_pytorchs_and_are_saved_under_its_names() {
    let device = Device::flex().autodiff();
    for name in TRAINED {
        let [model, expected] =
            ["models", "gradients"].map(|folder| Fixtures.contents(&file(folder, name)).unwrap());
        let classifier = Classifier::load(&model, &device).unwrap();
        let (batch, Classifier { stem, body, .. }) = (batch(&classifier, &device), classifier);
        let measured = body
            .valid()
            .measured([Ok::<_, ()>(batch.clone().without_autodiff())].into_iter())
            .unwrap();
        let gradients =
            block_on(trainer(body, Optimiser::Adam).gradients(|body| loss(body, batch))).unwrap();
        let statistics = block_on(trainer(measured, Optimiser::Adam).weights()).unwrap();

        let [gradients, statistics] = [gradients, statistics].map(|own| {
            Contents::open(&Bytes::new(stem.encode(&Card::read(&model).unwrap(), &own).unwrap()))
                .unwrap()
        });
        assert!(gradients.arrays.keys().eq(expected.arrays.keys()));
        for (key, array) in &expected.arrays {
            let own = &(if key.contains("running") { &statistics } else { &gradients }).arrays[key];
            assert_eq!(own.shape(), array.shape());
            assert_close(
                &own.to_f32().unwrap(),
                &array.to_f32().unwrap(),
                1e-4,
                &format!("{name}: {key}"),
            );
        }
    }
}

#[test]
fn adam_and_rmsprop_step_as_pytorchs_do() {
    let device = Device::flex().autodiff();
    for name in TRAINED {
        for (optimiser, key) in [(Optimiser::Adam, "adam"), (Optimiser::RmsProp, "rmsprop")] {
            let classifier =
                Classifier::load(&Fixtures.contents(&file("models", name)).unwrap(), &device)
                    .unwrap();
            let (batch, mut trainer) =
                (batch(&classifier, &device), trainer(classifier.body, optimiser));
            let losses =
                [(); 4].map(|()| block_on(trainer.step(|body| loss(body, batch.clone()))).unwrap());
            assert_close(
                &losses,
                &numbers(&case(name)["losses"][key]),
                1e-3,
                &format!("{name} by {key}"),
            );
        }
    }
}

#[test]
fn a_compact_classifier_encodes_a_patch_as_the_mean_of_its_last_map() {
    let (model, device) = (Fixtures.contents(&file("models", "compact")).unwrap(), Device::flex());
    let encoder = Design::read(&model, &[], &Choices::new(), 48).unwrap().load(&device).unwrap();
    let features =
        encoder.encode(batch(&Classifier::load(&model, &device).unwrap(), &device).narrow(0, 0, 1));
    assert_close(
        &features.into_data().try_into_vec().unwrap(),
        &numbers(&case("compact")["features"]),
        1e-4,
        "features",
    );
}
