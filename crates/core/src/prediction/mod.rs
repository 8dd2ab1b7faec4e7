//! What a model made of one slide.

mod targets;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::annotation::Annotations;
use crate::attention::Attention;
use crate::catalog::Facts;
use crate::cohort::class_of;
use crate::evidence::Terms;
use crate::file::{FileRef, Problem};
use crate::layout::{Calibration, Layout, Unit};
use crate::metrics::{auc, most_probable};
use crate::model::{ModelInfo, Reading};
use crate::truth::Truth;

/// Where the arithmetic ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// burn's Flex backend, with Milscope's kernels.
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

/// What the scores of a slide's patches are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// The attention of this model.
    Attention(ModelInfo),
    /// Whatever another program has written.
    Scores,
    /// The length of each feature vector, for want of a model.
    Magnitudes {
        /// Of each patch.
        features: usize,
    },
}

/// One slide's result, with all that is needed to draw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// The slide's name.
    pub name: String,
    /// What its branches hold.
    pub subject: Subject,
    /// Where it was computed.
    pub engine: EngineKind,
    /// What the model's head gave, before softmax or any other reading.
    pub outputs: Option<Vec<f32>>,
    /// The attention of each branch. There is at least one.
    pub branches: Vec<Attention>,
    /// What each patch adds to the outputs, if the head is linear.
    pub terms: Option<Terms>,
    /// Where the patches lie, if coordinates were given.
    pub layout: Option<Arc<Layout>>,
    /// The truth about each patch, if it was given or follows from the annotations.
    pub truth: Option<Truth>,
    /// What a pathologist has drawn on the slide.
    pub annotations: Option<Arc<Annotations>>,
    /// A picture of the tissue, which has not been read.
    pub picture: Option<FileRef>,
    /// Why its file of annotations could not be read, which the result can do without.
    pub passed_over: Option<Problem>,
    /// The truth about the slide, as far as it was given.
    pub facts: Facts,
    /// Why the result should not be trusted, if there is a reason.
    pub doubt: Option<String>,
}

/// What the user says of a prediction that its files do not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amendments {
    /// Other names for the model's classes.
    pub classes: Option<Vec<String>>,
    /// How its coordinates are to be read.
    pub calibration: Calibration,
}

impl Amendments {
    /// A prediction as amended, which is copied only if that changes it and it is shared.
    pub fn apply(self, mut prediction: Arc<Prediction>) -> Arc<Prediction> {
        let Self { classes, calibration } = self;
        if let Some(classes) = classes
            && let Subject::Attention(model) = &mut Arc::make_mut(&mut prediction).subject
        {
            model.classes = classes;
        }
        if let Some(layout) =
            prediction.layout.clone().filter(|_| calibration != Calibration::default())
        {
            let amended = Arc::make_mut(&mut prediction);
            amended.layout = Some(Arc::new(layout.calibrated(calibration)));
            if calibration.swap_axes || layout.unit() != Unit::Pixel {
                amended.label_from_annotations();
            }
        }
        prediction
    }
}

impl Prediction {
    /// Labels the patches by the annotations, unless a file has labelled them.
    pub fn label_from_annotations(&mut self) {
        if self.truth.as_ref().is_none_or(|truth| truth.annotated.is_some()) {
            let drawn = self.annotations.as_ref().zip(self.layout.as_ref());
            self.truth = drawn.and_then(|(annotations, layout)| annotations.truth(layout));
        }
    }

    /// The annotations, if it is known where they lie among the patches.
    pub fn placed_annotations(&self) -> Option<Arc<Annotations>> {
        self.layout.as_ref()?.px_per_unit().and(self.annotations.clone())
    }

    /// The model that made it, if one did.
    pub fn model(&self) -> Option<&ModelInfo> {
        if let Subject::Attention(model) = &self.subject { Some(model) } else { None }
    }

    /// What to call a patch's score.
    pub fn score_title(&self) -> &'static str {
        match self.subject {
            Subject::Attention(_) => "Raw score",
            Subject::Scores => "Score",
            Subject::Magnitudes { .. } => "Feature magnitude",
        }
    }

    /// The number of patches.
    pub fn patches(&self) -> usize {
        self.branches[0].scores.len()
    }

    /// The probability of each class, if the model classifies.
    pub fn probabilities(&self) -> Option<Vec<f32>> {
        self.read().filter(|(reading, _)| *reading == Reading::Classes).map(|(_, all)| all)
    }

    /// The risk or the regression values, if that is what the model gives.
    pub fn values(&self) -> Option<Vec<f32>> {
        self.read().filter(|(reading, _)| *reading != Reading::Classes).map(|(_, all)| all)
    }

    /// The [most probable](most_probable) class and its probability.
    pub fn top_class(&self) -> Option<(usize, f32)> {
        most_probable(&self.probabilities()?)
    }

    /// The result in two parts: `Class 1` and `97.6%`, or `Risk` and `0.4200`.
    pub fn verdict(&self) -> Option<(String, String)> {
        let (reading, figures) = self.read()?;
        reading.verdict(&figures, &self.model()?.classes)
    }

    /// The branch to show first: the predicted class's own, where each class has one.
    pub fn main_branch(&self) -> usize {
        match (self.model(), self.top_class()) {
            (Some(model), Some((class, _))) if model.branch_per_class => class,
            _ => 0,
        }
    }

    /// What to call an attention branch.
    pub fn branch_title(&self, branch: usize) -> String {
        match self.model() {
            Some(model) if model.branch_per_class => model.class_title(branch),
            _ => format!("Branch {branch}"),
        }
    }

    /// The class that the slide's label stands for, by its name or else by its number.
    pub fn true_class(&self) -> Option<usize> {
        class_of(self.facts.label.as_ref()?, &self.model()?.classes)
    }

    /// The slide's label, as the name of its class if it stands for one.
    pub fn label(&self) -> Option<&String> {
        let named = self.true_class().and_then(|class| self.model()?.classes.get(class));
        named.or(self.facts.label.as_ref())
    }

    /// Whether the prediction agrees with the slide's label, where the two can be compared.
    pub fn is_correct(&self) -> Option<bool> {
        Some(self.true_class()? == self.top_class()?.0)
    }

    /// How well attention ranks labelled patches above those with label 0, if there are both.
    /// Where each class has a branch, that of the slide's true class is taken.
    pub fn attention_auc(&self) -> Option<f64> {
        let own =
            self.true_class().filter(|_| self.model().is_some_and(|model| model.branch_per_class));
        let patches = self.branches[own.unwrap_or_else(|| self.main_branch())]
            .scores
            .iter()
            .zip(&self.truth.as_ref().filter(|truth| truth.marks_findings())?.labels);
        auc(patches.filter_map(|(&score, &label)| Some((score, label? > 0))))
    }

    fn read(&self) -> Option<(Reading, Vec<f32>)> {
        let reading = self.model()?.reading?;
        Some((reading, reading.apply(self.outputs.as_ref()?)))
    }
}
