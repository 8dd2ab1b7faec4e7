//! The training of one attention-MIL model, from its first weights to its model file.

use burn::tensor::Device;
use fastrand::Rng;
use milscope_core::patches::Optimiser;
use milscope_core::prediction::EngineKind;
use milscope_core::profile::Profile;
use milscope_core::recipe::{Provenance, Recipe};
use milscope_core::settings::Choices;
use milscope_core::training::{Epoch, History, Validation};
use milscope_formats::Contents;
use milscope_models::{Architecture, AttentionMil, Blueprint, ImportError, Notes, convert, import};
use serde::Serialize;

use super::ledger::Ledger;
use super::{Example, Optimisation, Preparer, Trainer};
use crate::{Engine, Failure, check};

/// What is to be trained, and how.
#[derive(Clone, Debug, Serialize)]
pub struct Brief {
    /// The model's sizes.
    pub architecture: Architecture,
    /// How to train it.
    pub recipe: Recipe,
    /// Of all that is random.
    pub seed: u64,
    /// Of the training slides' features.
    pub profile: Profile,
    /// The number of training slides of each class.
    pub slides: Vec<usize>,
    /// Which slides are used for what, in any form. A course is resumed only with the same.
    pub cohort: String,
}

/// A training slide's turn.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// Its index among the training slides.
    pub slide: usize,
    /// For [`Preparer::prepare`].
    pub seed: u64,
}

/// A model in training. For each epoch: [`draw`](Self::draw) the slides, [`step`](Self::step) on
/// each, try the [`candidate`](Self::candidate), and [`finish_epoch`](Self::finish_epoch).
pub struct Course {
    brief: Brief,
    /// The layers, with the weights that they started from.
    start: Blueprint,
    ledger: Ledger<AttentionMil>,
    device: Device,
}

impl Course {
    /// Starts from fresh weights. A GPU must first give the CPU's gradients on a synthetic bag.
    pub async fn new(brief: Brief, engine: &Engine) -> Result<Self, Failure> {
        let checkpoint = brief.architecture.initialise(&mut Rng::with_seed(brief.seed).fork());
        let mut start = import(&checkpoint, &Choices::new()).map_err(Failure::device)?;
        if brief.recipe.standardise && brief.recipe.novelty > 0.0 {
            start.favour_novelty(brief.recipe.novelty as f32);
        }
        let course = Self::from_weights(brief, start, engine);
        if engine.kind != EngineKind::Cpu {
            let on_cpu =
                Self::from_weights(course.brief.clone(), course.start.clone(), &Engine::cpu());
            let bag = course.preparer().prepare(course.synthetic_bag(), 0, 1);
            check::agree(
                &on_cpu.gradients(bag.clone()).await?.parameters(),
                &course.gradients(bag).await?.parameters(),
            )?;
        }
        Ok(course)
    }

    /// Starts from given weights, which must have the brief's architecture.
    pub fn from_weights(brief: Brief, start: Blueprint, engine: &Engine) -> Self {
        let device = engine.device.clone().autodiff();
        let Recipe { learning_rate, weight_decay, attention_decay, averaging, .. } = brief.recipe;
        let averaging = averaging * brief.slides.iter().sum::<usize>() as f64;
        let decay = |is_attention| weight_decay + if is_attention { attention_decay } else { 0.0 };
        let optimisation = Optimisation {
            optimiser: Optimiser::Adam,
            momentum: Optimisation::MOMENTUM,
            learning_rate,
            weight_decays: start.attention_parameters().map(decay).collect(),
            averaging,
        };
        let trainer = Trainer::new(
            AttentionMil::new(&start, &device),
            optimisation,
            Rng::with_seed(brief.seed),
        );
        Self { ledger: Ledger::new(trainer, start.parameters()), brief, start, device }
    }

    /// What is being trained.
    pub fn brief(&self) -> &Brief {
        &self.brief
    }

    /// The epochs that are finished.
    pub fn history(&self) -> &History {
        &self.ledger.history
    }

    /// Whether the last epoch has been reached, or patience has run out.
    pub fn is_over(&self) -> bool {
        let (Recipe { epochs, patience, .. }, done) =
            (&self.brief.recipe, self.ledger.history.0.len());
        let (best, chance) = (self.ledger.history.best(), (self.brief.slides.len() as f64).ln());
        // On large bags nothing may happen for many epochs, until attention finds the rare patches.
        let has_learnt = self
            .history()
            .0
            .iter()
            .filter_map(|epoch| epoch.validation)
            .any(|v| v.loss < 0.95 * chance);
        done >= *epochs || (*patience > 0 && done - best >= *patience && has_learnt)
    }

    /// What makes examples of bags.
    pub fn preparer(&self) -> Preparer {
        Preparer::new(&self.brief)
    }

    /// The training slides in the order of the next epoch.
    pub fn draw(&mut self) -> Vec<Draw> {
        let draws = self.ledger.draw(self.brief.slides.iter().sum()).into_iter();
        draws.map(|(slide, seed)| Draw { slide, seed }).collect()
    }

    /// Learns from one bag, and gives the loss on it.
    pub async fn step(&mut self, example: Example) -> Result<f32, Failure> {
        self.ledger.step(|model| example.loss(model, &self.device)).await
    }

    /// The gradient of the loss on a bag, in the place of each weight.
    pub async fn gradients(&self, example: Example) -> Result<Blueprint, Failure> {
        let gradients =
            self.ledger.trainer.gradients(|model| example.loss(model, &self.device)).await?;
        Ok(self.start.with_parameters(&gradients))
    }

    /// The model as it would be saved now.
    pub async fn candidate(&self) -> Result<Blueprint, Failure> {
        Ok(self.blueprint(&self.ledger.trainer.weights().await?))
    }

    /// Ends an epoch, given how its candidate did.
    pub async fn finish_epoch(&mut self, validation: Option<Validation>) -> Result<Epoch, Failure> {
        let weights = self.ledger.trainer.weights().await?;
        Ok(self.ledger.finish_epoch(validation, weights))
    }

    /// The model of the best epoch.
    pub fn best(&self) -> Blueprint {
        self.blueprint(&self.ledger.best)
    }

    /// Its model file.
    pub fn model_file(
        &self,
        classes: Vec<String>,
        encoder: Option<String>,
    ) -> Result<Vec<u8>, ImportError> {
        let Brief { recipe, seed, profile, slides, .. } = self.brief.clone();
        let provenance = Provenance { recipe, seed, epoch: self.ledger.history.best(), slides };
        let notes = Notes {
            classes: Some(classes),
            encoder,
            provenance: Some(provenance),
            profile: Some(profile),
        };
        convert(&self.best().checkpoint(), &Choices::new(), notes)
    }

    /// All that is needed to go on after the last finished epoch, as safetensors.
    pub async fn save(&self) -> Result<Vec<u8>, Failure> {
        self.ledger.save(self.fingerprint()).await
    }

    /// Goes on from what [`save`](Self::save) wrote, unless that is damaged or had another brief.
    pub fn resume(mut self, saved: &Contents) -> Option<Self> {
        self.ledger.resume(saved, &self.fingerprint(), &self.device.clone().inner())?;
        Some(self)
    }

    /// The profile in it changes with any training slide's features.
    fn fingerprint(&self) -> String {
        serde_json::to_string(&self.brief).unwrap_or_default()
    }

    fn blueprint(&self, weights: &[Vec<f32>]) -> Blueprint {
        let blueprint =
            self.start.with_parameters(weights).pooling_by(self.brief.architecture.pooling);
        if self.brief.recipe.standardise {
            blueprint.standardising(&self.brief.profile)
        } else {
            blueprint
        }
    }

    /// Patches that are spread as the training features are.
    fn synthetic_bag(&self) -> Vec<f32> {
        let (Profile { mean, deviation, .. }, mut random) =
            (&self.brief.profile, Rng::with_seed(1));
        let features = mean.iter().zip(deviation).cycle().take(101 * mean.len());
        features.map(|(mean, deviation)| mean + deviation * (random.f32() - 0.5)).collect()
    }
}
