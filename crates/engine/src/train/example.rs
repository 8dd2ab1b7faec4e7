//! One bag as a training step sees it, and the loss on it.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::metrics::LEAST_PROBABILITY;
use milscope_core::profile::Profile;
use milscope_core::recipe::Recipe;
use milscope_core::training::Pooling;
use milscope_models::{Architecture, AttentionMil, dropout_mask};

use super::Brief;
use crate::stream::upload;

/// Turns bags into examples. It needs no device, so another thread can work ahead with it.
#[derive(Clone)]
pub struct Preparer {
    recipe: Recipe,
    profile: Profile,
    architecture: Architecture,
    class_weights: Vec<f32>,
}

/// A bag with all that is random about its step decided.
#[derive(Clone)]
pub struct Example {
    patches: usize,
    /// `[patches, features]`.
    features: Vec<f32>,
    /// `[patches, embedding]`, by which dropout multiplies the embeddings.
    mask: Option<Vec<f32>>,
    class: usize,
    weight: f32,
    clamp: bool,
    pooling: Pooling,
}

impl Preparer {
    pub(super) fn new(Brief { recipe, profile, architecture, slides, .. }: &Brief) -> Self {
        let even_share = slides.iter().sum::<usize>() as f32 / slides.len() as f32;
        let weight = |&count: &usize| {
            if recipe.balance_classes { even_share / count.max(1) as f32 } else { 1.0 }
        };
        let class_weights = slides.iter().map(weight).collect();
        Self {
            recipe: recipe.clone(),
            profile: profile.clone(),
            architecture: *architecture,
            class_weights,
        }
    }

    /// Prepares a bag, given row after row, with the seed of its [`Draw`](super::Draw).
    pub fn prepare(&self, mut features: Vec<f32>, class: usize, seed: u64) -> Example {
        let (Self { recipe, profile, .. }, width) = (self, self.profile.mean.len());
        let mut random = Rng::with_seed(seed);

        let mut patches = 0;
        for row in 0..features.len() / width {
            if random.f64() >= recipe.patch_dropout {
                if patches < row {
                    features.copy_within(row * width..(row + 1) * width, patches * width);
                }
                patches += 1;
            }
        }
        if patches > 0 {
            features.truncate(patches * width);
        }

        if recipe.standardise {
            for row in features.chunks_mut(width) {
                for ((value, mean), deviation) in
                    row.iter_mut().zip(&profile.mean).zip(&profile.deviation)
                {
                    *value = (*value - mean) / deviation;
                }
            }
        }
        let patches = features.len() / width;
        let mask = dropout_mask(patches * self.architecture.embedding, recipe.dropout, &mut random);
        Example {
            patches,
            features,
            mask,
            class,
            weight: self.class_weights[class],
            clamp: recipe.clamp_loss,
            pooling: self.architecture.pooling,
        }
    }
}

impl Example {
    /// The weighted cross-entropy of the model's prediction.
    pub(super) fn loss(self, model: &AttentionMil, device: &Device) -> Tensor<1> {
        let mut embeddings = model.embed(upload(self.features, self.patches, device));
        if let Some(mask) = self.mask {
            embeddings = embeddings * upload(mask, self.patches, device);
        }
        let logits = match self.pooling {
            Pooling::Mean => model.logits(embeddings.mean_dim(0)),
            Pooling::Max => model.logits_of_each(embeddings).map(|each| each.max_dim(0)),
            Pooling::Attention | Pooling::Gated => {
                let scores = model.scores(&embeddings);
                model.logits(AttentionMil::pool(embeddings, scores))
            }
        };
        let mut logits = logits.expect("a model is trained only with a head");
        if logits.dims() == [1, 1] {
            logits = Tensor::cat(vec![logits.zeros_like(), logits], 1);
        }
        let mut loss = -log_softmax(logits, 1).narrow(1, self.class, 1).reshape([1]);
        if self.clamp {
            loss = loss.clamp(-(-LEAST_PROBABILITY).ln_1p(), -LEAST_PROBABILITY.ln());
        }
        loss * self.weight
    }
}
