//! Each claim of the lesson, through the commands that the page gives, over several seeds.
//!
//! `MILSCOPE_SEEDS` sets their number, and `--nocapture` shows the figures.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::io;

use milscope_core::file::FileRef;
use milscope_core::prediction::Prediction;
use milscope_core::training::Pooling;
use milscope_core::training::live::{Advance, Command, News, Plan, Source, Trial};
use milscope_core::training::synthetic::{Design, FEATURES};
use milscope_core::what_if::{rest, selection};
use milscope_engine::train::live::Studio;
use milscope_engine::{Engine, Files};
use milscope_formats::{Bytes, Contents};
use milscope_phantom::members;

/// The held-out slides that the lesson shows.
const TUMOUR: usize = 0;
const NORMAL: usize = 1;

struct NoFiles;

impl Files for NoFiles {
    fn open(&self, _: &FileRef) -> io::Result<Bytes> {
        Err(io::ErrorKind::NotFound.into())
    }
}

struct Class(Studio<NoFiles>);

impl Class {
    fn ask(&mut self, command: Command) -> News {
        pollster::block_on(self.0.answer(command, NoFiles, drop)).unwrap()
    }

    fn start(&mut self, design: Design, pooling: Pooling) {
        let source = Source::Synthetic(design);
        self.ask(Command::Start(Plan { source, pooling, learning_rate: None, seed: design.seed }));
    }

    fn train(&mut self, design: Design, pooling: Pooling) -> Trial {
        self.start(design, pooling);
        loop {
            if let News::Advanced(Advance::Epoch { trial: Some(trial), .. }) =
                self.ask(Command::Advance)
            {
                return trial;
            }
        }
    }

    fn look(&mut self, slide: usize) -> Prediction {
        let News::Looked(_, prediction) = self.ask(Command::Look(slide)) else { unreachable!() };
        *prediction
    }
}

/// Tries every seed, and then fails if a claim did not hold for any.
fn for_each_seed(holds: impl Fn(&mut Class, Design) -> bool) {
    let seeds = 1..=std::env::var("MILSCOPE_SEEDS").map_or(3, |count| count.parse().unwrap());
    let fails = |&seed: &u64| {
        !holds(&mut Class(Studio::new(Engine::cpu())), Design { seed, ..Design::USUAL })
    };
    assert_eq!(Vec::from_iter(seeds.filter(fails)), [0_u64; 0]);
}

fn share(own: &Prediction, patches: impl IntoIterator<Item = usize>) -> f32 {
    patches.into_iter().map(|patch| own.branches[0].share(patch).unwrap()).sum()
}

fn tumour(own: &Prediction) -> Vec<usize> {
    let labels = &own.truth.as_ref().unwrap().labels;
    (0..labels.len()).filter(|&patch| labels[patch] == Some(1)).collect()
}

#[test]
fn attention_finds_a_rare_tumour_that_the_mean_drowns_and_is_no_probability() {
    for_each_seed(|class, design| {
        let mean = class.train(design, Pooling::Mean).test.auc.unwrap();
        let flat = class.look(TUMOUR);
        assert!((flat.branches[0].top_share().unwrap() * flat.patches() as f32 - 1.0).abs() < 1e-4);

        let gated = class.train(design, Pooling::Gated).test.auc.unwrap();
        let [found, normal] = [TUMOUR, NORMAL].map(|slide| class.look(slide));
        let (ranking, held) = (found.attention_auc().unwrap(), share(&found, tumour(&found)));
        let [top, even] = [normal.branches[0].top_share().unwrap(), 1.0 / normal.patches() as f32];
        let (alone, brightest) =
            (normal.patch_figures().unwrap(), &normal.branches[0].ranking[..normal.patches() / 10]);
        let suspects = brightest.iter().filter(|&&patch| alone[1][patch] >= 0.5).count();
        println!("mean {mean:.2} gated {gated:.2} attention {ranking:.2} on tumour {held:.2}");
        println!("normal top {:.0}x, suspects {suspects} of {}", top / even, brightest.len());

        let is_found = gated >= mean + 0.15 && ranking >= 0.9 && held > 0.3;
        is_found
            && normal.is_correct().unwrap()
            && top > 1.5 * even
            && 2 * suspects < brightest.len()
    });
}

#[test]
fn the_mean_works_where_tumour_is_plentiful() {
    for_each_seed(|class, design| {
        let mean = class.train(Design { tumour: 0.1, ..design }, Pooling::Mean).test.auc.unwrap();
        println!("mean at 10% {mean:.2}");
        mean >= 0.95
    });
}

#[test]
fn the_shortcut_model_fails_once_the_mark_is_removed() {
    for_each_seed(|class, design| {
        let Trial { test, unmarked } =
            class.train(Design { marks: true, ..design }, Pooling::Gated);
        let (unmarked, own) = (unmarked.unwrap(), class.look(TUMOUR));
        let News::Drawn(Some(drawing)) = class.ask(Command::Draw(TUMOUR)) else { unreachable!() };
        let others = rest(&selection(own.patches(), drawing.inked.iter().copied()));
        let without = own.terms.as_ref().unwrap().outputs(&own.branches, &others).unwrap();
        let on_mark = share(&own, drawing.inked);
        println!("marked {test:?} unmarked {unmarked:?} on mark {on_mark:.2}");

        let is_fooled = test.classes == [[20, 20]; 2] && unmarked.classes[1][0] <= 4;
        let flips = [own.top_class().unwrap().0, own.class_for(&without).unwrap()] == [1, 0];
        is_fooled && flips && on_mark > 0.5 && on_mark > 3.0 * share(&own, tumour(&own))
    });
}

#[test]
fn a_trace_follows_from_the_model_file_by_the_formulas_that_the_lesson_gives() {
    let mut class = Class(Studio::new(Engine::cpu()));
    class.start(Design { slides: 6, ..Design::USUAL }, Pooling::Gated);
    let News::Advanced(Advance::Epoch { model: Some(file), .. }) = class.ask(Command::Advance)
    else {
        unreachable!()
    };
    let weights = Contents::open(&Bytes::new(file.into_vec())).unwrap().arrays;
    let layer = |name: &str, input: &[f32], activation: fn(f32) -> f32| -> Vec<f32> {
        let [weight, bias] =
            ["weight", "bias"].map(|part| weights[&format!("{name}.{part}")].to_f32().unwrap());
        let dot = |row: &[f32]| row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>();
        weight
            .chunks(input.len())
            .zip(bias)
            .map(|(row, bias)| activation(dot(row) + bias))
            .collect()
    };
    let assert_close = |actual: &[f32], expected: &[f32]| {
        assert!(
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4)
        );
    };
    let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());

    let own = class.look(TUMOUR);
    let patch = tumour(&own)[0];
    let News::Traced(trace) = class.ask(Command::Trace { slide: TUMOUR, patch }) else {
        unreachable!()
    };
    let slide =
        members(Design::USUAL).into_iter().find(|one| one.name == own.name).unwrap().slide();
    assert_close(
        &trace.features,
        &slide.bag().features[patch * FEATURES.len()..][..FEATURES.len()],
    );
    assert_close(&trace.embedding, &layer("feature_extractor.0", &trace.features, |x| x.max(0.0)));
    assert_close(&trace.tanh, &layer("attention_V.0", &trace.embedding, f32::tanh));
    assert_close(&trace.gate, &layer("attention_U.0", &trace.embedding, sigmoid));
    let passed = Vec::from_iter(trace.tanh.iter().zip(&trace.gate).map(|(t, g)| t * g));
    assert_close(&own.branches[0].scores[patch..=patch], &layer("attention_w", &passed, |x| x));
    assert_close(
        &own.probabilities().unwrap()[1..],
        &layer("classifier.0", &trace.pooled, sigmoid),
    );
}
