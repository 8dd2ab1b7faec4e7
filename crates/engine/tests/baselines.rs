//! Mean and max pooling, in training and as saved, against their definitions in plain arithmetic.

#![allow(clippy::unwrap_used, reason = "tests")]

use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::profile::{Moments, Profile};
use milscope_core::recipe::Recipe;
use milscope_core::settings::Choices;
use milscope_core::training::Pooling;
use milscope_engine::Engine;
use milscope_engine::train::{Brief, Course};
use milscope_formats::{Bytes, Contents};
use milscope_models::{Architecture, AttentionMil, Blueprint, import};
use pollster::block_on;
use proptest::prelude::*;

const FEATURES: usize = 5;
const LAYERS: [&str; 4] = [
    "feature_extractor.0.weight",
    "feature_extractor.0.bias",
    "classifier.0.weight",
    "classifier.0.bias",
];

fn tensors(model: &Blueprint) -> [Vec<f64>; 4] {
    let arrays = model.checkpoint().arrays;
    LAYERS.map(|name| arrays[name].to_f32().unwrap().into_iter().map(f64::from).collect())
}

fn logit([weight, bias, head, offset]: &[Vec<f64>; 4], bag: &[f32], pooling: Pooling) -> f64 {
    let alone = bag.chunks(FEATURES).map(|patch| {
        let unit = |(row, bias): (&[f64], &f64)| {
            (row.iter().zip(patch).map(|(w, &x)| w * f64::from(x)).sum::<f64>() + bias).max(0.0)
        };
        weight.chunks(FEATURES).zip(bias).map(unit).zip(head).map(|(h, c)| h * c).sum::<f64>()
            + offset[0]
    });
    match pooling {
        Pooling::Max => alone.fold(f64::MIN, f64::max),
        _ => alone.sum::<f64>() / (bag.len() / FEATURES) as f64,
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn gradients_and_the_model_file_follow_the_definition(seed: u64, is_max: bool, patches in 1_usize..30) {
        let pooling = if is_max { Pooling::Max } else { Pooling::Mean };
        let mut random = fastrand::Rng::with_seed(seed);
        let bag = Vec::from_iter((0..patches * FEATURES).map(|_| 8.0 * random.f32() - 4.0));
        let mut moments = Moments::new(FEATURES);
        moments.add(&bag, 1);
        let brief = Brief {
            architecture: Architecture { features: FEATURES, embedding: 7, hidden: 4, pooling, classes: 2 },
            recipe: Recipe { dropout: 0.0, clamp_loss: false, ..Recipe::REFERENCE },
            profile: Profile::of(&[&moments]),
            slides: vec![1, 1],
            cohort: String::new(),
            seed,
        };
        let course = block_on(Course::new(brief, &Engine::cpu())).unwrap();
        let weights = tensors(&course.best());

        let example = course.preparer().prepare(bag.clone(), 1, 0);
        let gradients = tensors(&block_on(course.gradients(example)).unwrap());
        for (tensor, gradient) in gradients.iter().enumerate() {
            for (index, actual) in gradient.iter().enumerate() {
                let [above, below] = [1e-7, -1e-7].map(|nudge| {
                    let mut nudged = weights.clone();
                    nudged[tensor][index] += nudge;
                    (-logit(&nudged, &bag, pooling)).exp().ln_1p()
                });
                prop_assert!((actual - (above - below) / 2e-7).abs() < 1e-4, "{}", LAYERS[tensor]);
            }
        }

        let file = course.model_file(vec!["a".to_owned(), "b".to_owned()], None).unwrap();
        let saved = import(&Contents::open(&Bytes::new(file)).unwrap(), &Choices::new()).unwrap();
        let (device, table) = (Device::flex(), TensorData::new(bag.clone(), [patches, FEATURES]));
        let model = AttentionMil::new(&saved, &device);
        let embeddings = model.embed(Tensor::from_data(table, &device));
        let scores = model.scores(&embeddings);
        let actual: f32 = model.logits(AttentionMil::pool(embeddings, scores)).unwrap().into_scalar();
        prop_assert!((f64::from(actual) - logit(&weights, &bag, pooling)).abs() < 1e-3);
    }
}
