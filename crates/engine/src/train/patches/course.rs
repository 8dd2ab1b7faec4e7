//! The training of one patch classifier, from its first weights to its model file.

use std::ops::Range;

use burn::module::Module;
use burn::tensor::activation::{log_softmax, softmax};
use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;
use milscope_core::file::FileRef;
use milscope_core::metrics::Outcome;
use milscope_core::patches::{ClassifierInfo, Provenance, Recipe, Score};
use milscope_core::prediction::EngineKind;
use milscope_core::training::{Epoch, History, Validation};
use milscope_formats::Contents;
use milscope_models::classifier::{Body, Card, Pass};
use serde::Serialize;

use super::{Mill, Records};
use crate::batches::{ImageNetwork, noise};
use crate::stream::fetch;
use crate::threads::side_by_side;
use crate::train::ledger::Ledger;
use crate::train::{Optimisation, Trainer, parameters};
use crate::{Engine, Failure, check};

/// The patches that the statistics of batch normalisation are measured on, at most.
const MEASURED: usize = 768;
/// The validation patches that are under way at once.
const ROUND: usize = 1024;

/// How a classifier is to be trained.
#[derive(Clone, Debug, Serialize)]
pub struct Brief {
    /// By what rules.
    pub recipe: Recipe,
    /// Of all that is random.
    pub seed: u64,
    /// See [`Provenance::dataset`].
    pub dataset: String,
    /// See [`Provenance::drew_test_split`].
    pub drew_test_split: bool,
}

impl Brief {
    /// Whether a finished classifier is what it would make with a `mill`.
    pub fn has_made(&self, own: &Card, mill: &Mill) -> bool {
        let is_same = |trained: &Provenance| {
            (&trained.recipe, trained.seed, &trained.dataset)
                == (&self.recipe, self.seed, &self.dataset)
                && trained.base == mill.fingerprint()
        };
        let Card { architecture, base, subject, .. } = &mill.card;
        (&own.architecture, &own.base, &own.subject) == (architecture, base, subject)
            && own.training.as_ref().is_some_and(is_same)
    }
}

/// A classifier in training. For each epoch: [`learn`](Self::learn), and [`validate`](Self::validate).
pub struct Course<'a> {
    brief: Brief,
    mill: &'a Mill,
    training: &'a Records,
    validation: &'a Records,
    ledger: Ledger<Body>,
    engine: Engine,
}

/// What one step learns from.
struct Batch {
    inputs: Vec<f32>,
    /// `[patches, classes]`: each patch's weight, in the place of its class.
    targets: Vec<f32>,
    /// For dropout.
    seed: u64,
}

impl<'a> Course<'a> {
    /// Starts from fresh weights. A GPU must first give the CPU's gradients on a batch of noise.
    pub async fn new(
        brief: Brief,
        mill: &'a Mill,
        [training, validation]: [&'a Records; 2],
        engine: &Engine,
    ) -> Result<Self, Failure> {
        let start = async |engine: &Engine| {
            let (random, device) = (Rng::with_seed(brief.seed), engine.device.clone().autodiff());
            let body = mill.stem.fresh_body(&mill.card, random.clone().fork(), &device);
            let body = body.map_err(|cause| FileRef::new(0, "the model").problem(cause))?;
            let Recipe { optimiser, learning_rate, weight_decay, .. } = brief.recipe;
            let weight_decays = vec![weight_decay; parameters::values(&body).len()];
            let optimisation = Optimisation {
                optimiser,
                learning_rate,
                momentum: Optimisation::MOMENTUM,
                weight_decays,
                averaging: 0.0,
            };
            let trainer = Trainer::new(body, optimisation, random);
            let weights = trainer.weights().await?;
            let ledger = Ledger::new(trainer, weights);
            Ok::<_, Failure>(Self {
                brief: brief.clone(),
                mill,
                training,
                validation,
                ledger,
                engine: engine.clone(),
            })
        };
        let course = start(engine).await?;
        if engine.kind != EngineKind::Cpu {
            let expected = start(&Engine::cpu()).await?.gradients_on_noise().await?;
            check::agree_within(2e-2, &expected, &course.gradients_on_noise().await?)?;
        }
        Ok(course)
    }

    /// The epochs that are finished.
    pub fn history(&self) -> &History {
        &self.ledger.history
    }

    /// The steps of an epoch. Patches that do not fill a batch wait for another.
    pub fn steps(&self) -> usize {
        self.training.classes.len() / self.batch_size()
    }

    /// Takes an epoch's steps, and tells `stepped` each loss. Where there are threads, the next batch
    /// is prepared meanwhile.
    pub async fn learn<E: From<Failure>>(
        &mut self,
        mut stepped: impl FnMut(f32) -> Result<(), E>,
    ) -> Result<(), E> {
        let (size, all_steps) = (self.batch_size(), self.steps() * self.brief.recipe.epochs);
        let (Self { brief: Brief { recipe, .. }, mill, training, ledger, engine, .. }, device) =
            (self, |engine: &Engine| engine.device.clone().autodiff());
        let (draws, weights) = (ledger.draw(training.classes.len()), class_weights(mill, training));
        let mut batches = draws.chunks_exact(size).map(|draws| {
            let inputs = mill.inputs(
                training,
                draws.iter().map(|&(patch, seed)| (patch, Some((&*recipe, seed)))),
            )?;
            let classes = draws.iter().map(|&(patch, _)| training.classes[patch]);
            Ok(Batch { inputs, targets: targets(classes, &weights), seed: !draws[0].1 })
        });
        let mut next = batches.next();
        while let Some(batch) = next.transpose().map_err(Failure::Input)? {
            let share = (ledger.trainer.steps() as f64 + 0.5) / all_steps as f64;
            ledger.trainer.optimisation.learning_rate = recipe.rate_at(share);
            let loss = |body: &Body| batch.loss(body, mill, recipe, &device(engine));
            let stepping;
            (stepping, next) =
                side_by_side(async || ledger.step(loss).await, || batches.next()).await;
            stepped(stepping?)?;
        }
        Ok(())
    }

    /// Ends an epoch, trying the model as it would be saved on the validation patches.
    pub async fn validate(&mut self) -> Result<Epoch, Failure> {
        // Drawn anew, as records often lie in the order of their classes.
        let (draws, size) = (self.ledger.draw(self.training.classes.len()), self.batch_size());
        let batches = draws.chunks_exact(size).take(MEASURED.div_ceil(size)).map(|draws| {
            let varied =
                draws.iter().map(|&(patch, seed)| (patch, Some((&self.brief.recipe, seed))));
            self.mill
                .inputs(self.training, varied)
                .map(|inputs| upload(inputs, self.mill, &self.engine.device))
        });
        let body = self.ledger.trainer.model().valid().measured(batches)?;
        let (outcomes, weights) =
            (self.outcomes(&body).await?, fetch(parameters::values(&body)).await?);
        Ok(self.ledger.finish_epoch(Validation::of(&outcomes), weights))
    }

    /// The model file of the best epoch, and how that did on the validation patches.
    pub async fn finish(&self) -> Result<(Vec<u8>, Option<Score>), Failure> {
        let Ledger { trainer, best, history, .. } = &self.ledger;
        let weights =
            best.iter().map(|own| Tensor::from_data(TensorData::from(&**own), &self.engine.device));
        let validation = Score::of(
            &self.outcomes(&parameters::replace(trainer.model().clone(), weights).valid()).await?,
        );
        let Brief { recipe, seed, dataset, drew_test_split } = self.brief.clone();
        let (epoch, patches) = (history.best(), counts(self.mill, self.training));
        let training = Some(Provenance {
            base: self.mill.fingerprint(),
            recipe,
            seed,
            epoch,
            patches,
            dataset,
            drew_test_split,
            validation,
        });
        let file = self.mill.stem.encode(&Card { training, ..self.mill.card.clone() }, best);
        Ok((file.map_err(|cause| FileRef::new(0, "the model").problem(cause))?, validation))
    }

    /// All that is needed to go on after the last finished epoch, as safetensors.
    pub async fn save(&self) -> Result<Vec<u8>, Failure> {
        self.ledger.save(self.fingerprint()).await
    }

    /// Goes on from what [`save`](Self::save) wrote, unless that is damaged or had another brief.
    pub fn resume(mut self, saved: &Contents) -> Option<Self> {
        self.ledger.resume(saved, &self.fingerprint(), &self.engine.device)?;
        Some(self)
    }

    fn fingerprint(&self) -> String {
        serde_json::to_string(&(&self.brief, &self.mill.card, self.mill.fingerprint()))
            .unwrap_or_default()
    }

    fn batch_size(&self) -> usize {
        self.brief.recipe.batch_size.min(self.training.classes.len())
    }

    async fn outcomes(&self, body: &Body) -> Result<Vec<Outcome>, Failure> {
        let (Self { mill, validation, engine, .. }, mut all) = (self, Vec::new());
        let read = |batch: Range<usize>| mill.inputs(validation, batch.map(|patch| (patch, None)));
        let (candidate, count) =
            (Candidate { body, shape: mill.stem.shape, engine }, validation.classes.len());
        for first in (0..count).step_by(ROUND) {
            all.extend(candidate.run(first..count.min(first + ROUND), read).await?);
        }
        let each = all.chunks(mill.card.subject.classes.len()).zip(&validation.classes);
        Ok(each.map(|(own, &truth)| Outcome { truth, probabilities: own.to_vec() }).collect())
    }

    async fn gradients_on_noise(&self) -> Result<Vec<Vec<f32>>, Failure> {
        let (size, classes) = (self.batch_size(), self.mill.card.subject.classes.len());
        // Summed rather than averaged, so that the gradients are large beside the tolerance.
        let targets = targets((0..size).map(|patch| patch % classes), &vec![size as f32; classes]);
        let batch = Batch {
            inputs: noise(size * self.mill.stem.shape.iter().product::<usize>()),
            targets,
            seed: 1,
        };
        let device = self.engine.device.clone().autodiff();
        self.ledger
            .trainer
            .gradients(|body| batch.loss(body, self.mill, &self.brief.recipe, &device))
            .await
    }
}

impl Batch {
    /// The mean of its weighted cross-entropies.
    fn loss(self, body: &Body, mill: &Mill, recipe: &Recipe, device: &Device) -> Tensor<1> {
        let mut random = Rng::with_seed(self.seed);
        let logits = body.forward(
            upload(self.inputs, mill, device),
            &mut Pass::Training(recipe.dropout, &mut random),
        );
        let shape @ [patches, _] = logits.dims();
        let targets = Tensor::from_data(TensorData::new(self.targets, shape), device);
        -(log_softmax(logits, 1) * targets).sum() / patches as f32
    }
}

/// A body as it would be saved.
struct Candidate<'a> {
    body: &'a Body,
    shape: [usize; 3],
    engine: &'a Engine,
}

impl ImageNetwork for Candidate<'_> {
    fn engine(&self) -> &Engine {
        self.engine
    }

    fn batch(&self) -> [usize; 4] {
        let [rows, columns, channels] = self.shape;
        [ClassifierInfo::BATCH, rows, columns, channels]
    }

    fn forward(&self, inputs: Tensor<4>) -> Tensor<2> {
        softmax(self.body.forward(inputs, &mut Pass::Inference), 1)
    }
}

fn upload(inputs: Vec<f32>, mill: &Mill, device: &Device) -> Tensor<4> {
    let [rows, columns, channels] = mill.stem.shape;
    let shape = [inputs.len() / (rows * columns * channels), rows, columns, channels];
    Tensor::from_data(TensorData::new(inputs, shape), device)
}

/// The number of records of each class.
fn counts(mill: &Mill, records: &Records) -> Vec<usize> {
    let mut counts = vec![0; mill.card.subject.classes.len()];
    records.classes.iter().for_each(|&class| counts[class] += 1);
    counts
}

/// So that each class counts equally in the loss, however few its patches.
fn class_weights(mill: &Mill, records: &Records) -> Vec<f32> {
    let counts = counts(mill, records);
    let even_share = records.classes.len() as f32 / counts.len() as f32;
    counts.into_iter().map(|count| even_share / count.max(1) as f32).collect()
}

fn targets(classes: impl Iterator<Item = usize>, weights: &[f32]) -> Vec<f32> {
    let row = |own| {
        weights
            .iter()
            .enumerate()
            .map(move |(class, &weight)| if class == own { weight } else { 0.0 })
    };
    classes.flat_map(row).collect()
}
