//! Ten steps from the same weights, with dropout off, against PyTorch.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::Path;

use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::profile::{Moments, Profile};
use milscope_core::recipe::Recipe;
use milscope_core::settings::Choices;
use milscope_core::training::{Epoch, History, Pooling, Validation};
use milscope_engine::Engine;
use milscope_engine::train::{Brief, Course};
use milscope_formats::{Bytes, Contents};
use milscope_models::{Architecture, AttentionMil, Blueprint, import};
use pollster::block_on;

fn open(name: &str, file: &str) -> Contents {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/training");
    Contents::open(&Bytes::new(fs::read(folder.join(name).join(file)).unwrap())).unwrap()
}

fn brief(gated: bool, slides: &[usize], recipe: Recipe) -> Brief {
    let mut moments = Moments::new(12);
    moments.add(&Vec::from_iter((0..36_u8).map(|n| f32::from(n * 7 % 11))), 1);
    let pooling = if gated { Pooling::Gated } else { Pooling::Attention };
    let architecture =
        Architecture { features: 12, embedding: 10, hidden: 6, pooling, classes: slides.len() };
    Brief {
        architecture,
        recipe,
        seed: 1,
        profile: Profile::of(&[&moments]),
        slides: slides.to_vec(),
        cohort: String::new(),
    }
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    assert!(
        actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "{what}: {actual:?}, not {expected:?}"
    );
}

fn follows_pytorch(name: &str, gated: bool, slides: &[usize]) {
    let expected = open(name, "steps.safetensors");
    let values = |path: &str| expected.arrays[path].to_f32().unwrap();
    let compare = |actual: Blueprint, folder: &str| {
        for (tensor, array) in actual.checkpoint().arrays {
            let path = format!("{folder}/{tensor}");
            assert_close(&array.to_f32().unwrap(), &values(&path), &path);
        }
    };

    let binary = slides.len() == 2;
    let recipe = Recipe {
        learning_rate: 5e-3,
        weight_decay: 1e-2,
        dropout: 0.0,
        balance_classes: !binary,
        attention_decay: if binary { 0.0 } else { 0.2 },
        ..Recipe::REFERENCE
    };
    let start = import(&open(name, "start.safetensors"), &Choices::new()).unwrap();
    let mut course = Course::from_weights(brief(gated, slides, recipe), start, &Engine::cpu());
    let mut losses = Vec::new();
    for step in 0..10 {
        let example =
            course.preparer().prepare(values(&format!("bag/{step}")), step % slides.len(), 0);
        compare(block_on(course.gradients(example.clone())).unwrap(), &format!("gradient/{step}"));
        losses.push(block_on(course.step(example)).unwrap());
    }
    assert_close(&losses, &values("losses"), "losses");
    compare(block_on(course.candidate()).unwrap(), "end");
}

#[test]
fn plain_attention_trains_as_in_pytorch() {
    follows_pytorch("attention", false, &[1, 9]);
}

#[test]
fn gated_attention_trains_as_in_pytorch_even_where_the_loss_is_clamped() {
    follows_pytorch("gated", true, &[5, 5]);
}

#[test]
fn weighted_classes_train_as_in_pytorch() {
    follows_pytorch("weighted", true, &[1, 2, 3]);
}

fn bag(seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..12 * 20).map(|_| 10.0 * random.f32()).collect()
}

fn one_epoch(course: &mut Course) {
    for draw in course.draw() {
        let example = course.preparer().prepare(bag(draw.slide as u64), draw.slide % 2, draw.seed);
        block_on(course.step(example)).unwrap();
    }
    block_on(course.finish_epoch(None)).unwrap();
}

#[test]
fn a_saved_course_goes_on_exactly_as_it_would_have_but_only_with_its_own_brief() {
    let start = |seed| {
        block_on(Course::new(
            Brief { seed, ..brief(true, &[3, 3], Recipe::standard(6, 120)) },
            &Engine::cpu(),
        ))
        .unwrap()
    };
    let mut unbroken = start(1);
    one_epoch(&mut unbroken);
    let saved = Contents::open(&Bytes::new(block_on(unbroken.save()).unwrap())).unwrap();
    assert!(start(2).resume(&saved).is_none());

    let mut resumed = start(1).resume(&saved).unwrap();
    one_epoch(&mut unbroken);
    one_epoch(&mut resumed);
    assert!(block_on(resumed.save()).unwrap() == block_on(unbroken.save()).unwrap());
}

#[test]
fn the_average_starts_as_the_plain_mean_of_the_steps() {
    let start = |averaging| {
        block_on(Course::new(
            brief(false, &[5, 5], Recipe { averaging, learning_rate: 0.05, ..Recipe::REFERENCE }),
            &Engine::cpu(),
        ))
        .unwrap()
    };
    let (mut plain, mut averaged) = (start(0.0), start(1.0));
    let weights = |course: &Course| block_on(course.candidate()).unwrap().parameters().concat();
    let mut mean = vec![0.0; weights(&plain).len()];
    for step in 0..4 {
        for course in [&mut plain, &mut averaged] {
            block_on(course.step(course.preparer().prepare(bag(step), 1, step))).unwrap();
        }
        mean.iter_mut().zip(weights(&plain)).for_each(|(mean, weight)| *mean += weight / 4.0);
    }
    assert_close(&weights(&averaged), &mean, "weights");
}

#[test]
fn the_best_epoch_on_validation_is_kept_or_else_the_last() {
    let epoch = |(auc, loss)| Epoch { loss: 0.0, validation: Some(Validation { auc, loss }) };
    assert_eq!(
        History([(0.7, 0.5), (0.9, 0.6), (0.9, 0.5), (0.8, 0.4)].map(epoch).into()).best(),
        3
    );
    assert_eq!(History(vec![Epoch { loss: 0.0, validation: None }; 3]).best(), 3);
}

#[test]
fn patience_runs_out_only_once_something_has_been_learnt() {
    let epochs_run = |first_loss| {
        let mut course =
            block_on(Course::new(brief(false, &[3, 3], Recipe::standard(6, 120)), &Engine::cpu()))
                .unwrap();
        while !course.is_over() {
            let loss = first_loss + 0.01 * course.history().0.len() as f64;
            block_on(course.finish_epoch(Some(Validation { auc: 0.7, loss }))).unwrap();
        }
        course.history().0.len()
    };
    assert_eq!([0.5, 0.69].map(epochs_run), [7, 30]);
}

#[test]
fn novelty_raises_odd_patches_and_leaves_plain_ones_alone() {
    let mut random = fastrand::Rng::with_seed(1);
    let architecture = Architecture {
        features: 64,
        embedding: 500,
        hidden: 128,
        pooling: Pooling::Attention,
        classes: 2,
    };
    let mut blueprint = import(&architecture.initialise(&mut random), &Choices::new()).unwrap();
    blueprint.favour_novelty(15.0);

    let device = Device::flex();
    let model = AttentionMil::new(&blueprint, &device);
    let [plain, usual, odd] = [0.5, 1.0, 2.0].map(|deviation| {
        let values = (0..50 * 64).map(|_| if random.bool() { deviation } else { -deviation });
        let patches =
            Tensor::from_data(TensorData::new(Vec::<f32>::from_iter(values), [50, 64]), &device);
        model.scores(&model.embed(patches)).mean().into_scalar::<f32>()
    });
    assert!(odd > usual + 3.0 && plain > usual - 0.5, "{plain} {usual} {odd}");
}
