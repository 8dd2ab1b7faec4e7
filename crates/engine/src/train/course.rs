//! The training of one attention-MIL model, from its first weights to its model file.

use burn::tensor::Device;
use fastrand::Rng;
use milscope_core::prediction::EngineKind;
use milscope_core::profile::Profile;
use milscope_core::recipe::{Provenance, Recipe};
use milscope_core::settings::Choices;
use milscope_core::training::{Epoch, History, Validation};
use milscope_formats::{Array, Contents, safetensors};
use milscope_models::{Architecture, AttentionMil, Blueprint, ImportError, Notes, convert, import};
use serde::{Deserialize, Serialize};

use super::trainer::State;
use super::{Example, Optimisation, Preparer, Trainer};
use crate::{Engine, Failure, check};

/// The key of the metadata under which a saved course has its [`Bookmark`].
const KEY: &str = "milscope-course";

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
    trainer: Trainer<AttentionMil>,
    device: Device,
    history: History,
    /// Of this epoch's steps.
    losses: Vec<f32>,
    /// The weights of the best epoch.
    best: Vec<Vec<f32>>,
}

/// All of a saved course but its vectors.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    brief: String,
    history: History,
    steps: usize,
    random: u64,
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
            learning_rate,
            weight_decays: start.attention_parameters().map(decay).collect(),
            averaging,
        };
        let trainer = Trainer::new(
            AttentionMil::new(&start, &device),
            optimisation,
            Rng::with_seed(brief.seed),
        );
        Self {
            best: start.parameters(),
            brief,
            start,
            trainer,
            device,
            history: History::default(),
            losses: Vec::new(),
        }
    }

    /// What is being trained.
    pub fn brief(&self) -> &Brief {
        &self.brief
    }

    /// The epochs that are finished.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Whether the last epoch has been reached, or patience has run out.
    pub fn is_over(&self) -> bool {
        let (Recipe { epochs, patience, .. }, done) = (&self.brief.recipe, self.history.0.len());
        let (best, chance) = (self.history.best(), (self.brief.slides.len() as f64).ln());
        // On large bags nothing may happen for many epochs, until attention finds the rare patches.
        let has_learnt = self
            .history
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
        let slides = 0..self.brief.slides.iter().sum();
        let mut draws: Vec<_> =
            slides.map(|slide| Draw { slide, seed: self.trainer.random.u64(..) }).collect();
        // `shuffle` would draw other numbers where `usize` has 32 bits, as in a browser.
        draws.sort_by_key(|draw| draw.seed);
        draws
    }

    /// Learns from one bag, and gives the loss on it.
    pub async fn step(&mut self, example: Example) -> Result<f32, Failure> {
        let loss = self.trainer.step(|model| example.loss(model, &self.device)).await?;
        self.losses.push(loss);
        Ok(loss)
    }

    /// The gradient of the loss on a bag, in the place of each weight.
    pub async fn gradients(&self, example: Example) -> Result<Blueprint, Failure> {
        let gradients = self.trainer.gradients(|model| example.loss(model, &self.device)).await?;
        Ok(self.start.with_parameters(&gradients))
    }

    /// The model as it would be saved now.
    pub async fn candidate(&self) -> Result<Blueprint, Failure> {
        Ok(self.blueprint(&self.trainer.weights().await?))
    }

    /// Ends an epoch, given how its candidate did.
    pub async fn finish_epoch(&mut self, validation: Option<Validation>) -> Result<Epoch, Failure> {
        let loss =
            milscope_core::metrics::mean(self.losses.drain(..).map(f64::from)).unwrap_or_default();
        let epoch = Epoch { loss, validation };
        self.history.0.push(epoch);
        if self.history.best() == self.history.0.len() {
            self.best = self.trainer.weights().await?;
        }
        Ok(epoch)
    }

    /// The model of the best epoch.
    pub fn best(&self) -> Blueprint {
        self.blueprint(&self.best)
    }

    /// Its model file.
    pub fn model_file(
        &self,
        classes: Vec<String>,
        encoder: Option<String>,
    ) -> Result<Vec<u8>, ImportError> {
        let Brief { recipe, seed, profile, slides, .. } = self.brief.clone();
        let provenance = Provenance { recipe, seed, epoch: self.history.best(), slides };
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
        let State { steps, random, vectors } = self.trainer.state().await?;
        let bookmark =
            Bookmark { brief: self.fingerprint(), history: self.history.clone(), steps, random };
        let numbered = self.best.iter().chain(&vectors).enumerate();
        let arrays: Contents = numbered
            .map(|(index, vector)| {
                (format!("{index:06}"), Array::from_f32(vector, vec![vector.len()]))
            })
            .collect();
        let bookmark = serde_json::to_string(&bookmark).map_err(Failure::device)?;
        let arrays = arrays.arrays.iter().map(|(name, array)| (name.as_str(), array));
        safetensors::encode(arrays, (KEY, bookmark)).map_err(Failure::device)
    }

    /// Goes on from what [`save`](Self::save) wrote, unless that is damaged or had another brief.
    pub fn resume(mut self, saved: &Contents) -> Option<Self> {
        let Bookmark { brief, history, steps, random } =
            serde_json::from_str(saved.text(KEY)?).ok()?;
        let mut best =
            saved.arrays.values().map(|array| array.to_f32().ok()).collect::<Option<Vec<_>>>()?;
        let vectors = best.split_off(self.best.len().min(best.len()));
        (brief == self.fingerprint()
            && best.iter().map(Vec::len).eq(self.best.iter().map(Vec::len)))
        .then_some(())?;
        self.trainer.restore(&State { steps, random, vectors }, &self.device.clone().inner())?;
        Some(Self { history, best, ..self })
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
