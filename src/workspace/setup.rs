//! What is to be trained, and where the lesson is. A link stores these names, so they must not change.

use milscope_core::training::Pooling;
use milscope_core::training::synthetic::Design;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Of the lesson, from 1.
    pub step: usize,
    pub data: Data,
    pub tumour: f64,
    pub slides: usize,
    pub noise: f64,
    pub marks: bool,
    pub pooling: Pooling,
    /// The learning rate, if one was chosen.
    pub rate: Option<f64>,
    pub seed: u64,
    /// The number of the held-out slide on screen, from 1, if one was chosen.
    pub watch: Option<usize>,
}

/// Which slides to train on.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Data {
    Synthetic,
    Idc,
    Own,
}

impl Default for Setup {
    fn default() -> Self {
        let Design { tumour, slides, noise, marks, seed } = Design::USUAL;
        let (data, pooling) = (Data::Synthetic, Pooling::Gated);
        Self { step: 1, data, tumour, slides, noise, marks, pooling, rate: None, seed, watch: None }
    }
}

impl Setup {
    /// Its synthetic cohort. Whatever is out of range is as usual, as is what cannot be read.
    pub fn design(self) -> Design {
        let usual = Design::USUAL;
        Design {
            tumour: Some(self.tumour)
                .filter(|own| Design::TUMOUR.contains(own))
                .unwrap_or(usual.tumour),
            slides: Some(self.slides)
                .filter(|own| Design::SLIDES.contains(own))
                .unwrap_or(usual.slides),
            noise: Some(self.noise)
                .filter(|own| Design::NOISE.contains(own))
                .unwrap_or(usual.noise),
            marks: self.marks,
            seed: self.seed,
        }
    }

    /// Likewise, its learning rate.
    pub fn learning_rate(self) -> Option<f64> {
        self.rate.filter(|rate| (1e-6..=1.0).contains(rate))
    }
}
