//! What every kind of run keeps beside its trainer: how each epoch went, and the best weights.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use milscope_core::metrics::mean;
use milscope_core::training::{Epoch, History, Validation};
use milscope_formats::{Array, Contents, safetensors};
use serde::{Deserialize, Serialize};

use super::{State, Trainer};
use crate::Failure;

/// The key of the metadata under which a saved run has its [`Bookmark`].
const KEY: &str = "milscope-course";

pub(super) struct Ledger<M> {
    pub trainer: Trainer<M>,
    pub history: History,
    /// The weights of the best epoch.
    pub best: Vec<Vec<f32>>,
    /// Of this epoch's steps.
    losses: Vec<f32>,
}

/// All of a saved run but its vectors.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    brief: String,
    history: History,
    steps: usize,
    random: u64,
}

impl<M: Module> Ledger<M> {
    /// For a trainer that starts from these `weights`.
    pub fn new(trainer: Trainer<M>, weights: Vec<Vec<f32>>) -> Self {
        Self { trainer, history: History::default(), best: weights, losses: Vec::new() }
    }

    /// So many examples in the order of the next epoch, each with a seed of its own.
    pub fn draw(&mut self, count: usize) -> Vec<(usize, u64)> {
        let mut draws =
            Vec::from_iter((0..count).map(|index| (index, self.trainer.random.u64(..))));
        // `shuffle` would draw other numbers where `usize` has 32 bits, as in a browser.
        draws.sort_by_key(|&(_, seed)| seed);
        draws
    }

    pub async fn step(&mut self, loss: impl FnOnce(&M) -> Tensor<1>) -> Result<f32, Failure> {
        let loss = self.trainer.step(loss).await?;
        self.losses.push(loss);
        Ok(loss)
    }

    /// Ends an epoch, given the `weights` that it would save and how they did.
    pub fn finish_epoch(
        &mut self,
        validation: Option<Validation>,
        weights: Vec<Vec<f32>>,
    ) -> Epoch {
        let loss = mean(self.losses.drain(..).map(f64::from)).unwrap_or_default();
        let epoch = *self.history.0.push_mut(Epoch { loss, validation });
        if self.history.best() == self.history.0.len() {
            self.best = weights;
        }
        epoch
    }

    /// All that is needed to go on after the last finished epoch, as safetensors. The `brief` says
    /// what is being trained, in any form.
    pub async fn save(&self, brief: String) -> Result<Vec<u8>, Failure> {
        let State { steps, random, vectors } = self.trainer.state().await?;
        let bookmark = Bookmark { brief, history: self.history.clone(), steps, random };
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

    /// Goes on from what [`save`](Self::save) wrote, unless that is damaged or had another `brief`.
    #[must_use]
    pub fn resume(&mut self, saved: &Contents, brief: &str, device: &Device) -> Option<()> {
        let Bookmark { brief: own, history, steps, random } =
            serde_json::from_str(saved.text(KEY)?).ok()?;
        let mut best =
            saved.arrays.values().map(|array| array.to_f32().ok()).collect::<Option<Vec<_>>>()?;
        let vectors = best.split_off(self.best.len().min(best.len()));
        (own == brief && best.iter().map(Vec::len).eq(self.best.iter().map(Vec::len)))
            .then_some(())?;
        self.trainer.restore(&State { steps, random, vectors }, device)?;
        (self.history, self.best) = (history, best);
        Some(())
    }
}
