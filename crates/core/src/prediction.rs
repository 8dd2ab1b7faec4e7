//! What a model made of one slide.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::attention::Attention;
use crate::layout::Layout;
use crate::model::ModelInfo;

/// Where the arithmetic ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// burn's Flex backend, with SIMD.
    #[default]
    Cpu,
    /// burn-wgpu: WebGPU in a browser; Vulkan, Metal or Direct3D natively.
    WebGpu,
}

impl fmt::Display for EngineKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::WebGpu => "WebGPU",
        })
    }
}

/// A patch's true class, or `None` where it is unknown.
pub type PatchLabel = Option<u8>;

/// One slide's result, with all that is needed to draw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// The slide's name.
    pub name: String,
    /// The model that made it.
    pub model: ModelInfo,
    /// Where it was computed.
    pub engine: EngineKind,
    /// One for each class; `None` if the model has no head.
    pub probabilities: Option<Vec<f32>>,
    /// The attention of each branch. There is at least one.
    pub branches: Vec<Attention>,
    /// Where the patches lie, if coordinates were given.
    pub layout: Option<Layout>,
    /// The truth about each patch, if it was given.
    pub patch_labels: Option<Vec<PatchLabel>>,
    /// The truth about the slide, if it was given.
    pub label: Option<String>,
}

impl Prediction {
    /// The number of patches.
    pub fn patches(&self) -> usize {
        self.branches[0].scores.len()
    }

    /// The most probable class and its probability. A tie goes to the later class, so a binary
    /// model is positive from 0.5 up.
    pub fn top_class(&self) -> Option<(usize, f32)> {
        let classes = self.probabilities.as_ref()?.iter().copied().enumerate();
        classes.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The branch to show first: the predicted class's own, where each class has one.
    pub fn main_branch(&self) -> usize {
        match self.top_class() {
            Some((class, _)) if self.model.branch_per_class => class,
            _ => 0,
        }
    }

    /// The class that the slide's label names, if it names one of the model's.
    pub fn true_class(&self) -> Option<usize> {
        let label = self.label.as_ref()?;
        self.model.classes.iter().position(|class| class == label)
    }

    /// Whether the prediction agrees with the slide's label, where the two can be compared.
    pub fn is_correct(&self) -> Option<bool> {
        Some(self.true_class()? == self.top_class()?.0)
    }
}
