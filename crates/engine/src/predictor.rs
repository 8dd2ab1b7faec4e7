//! From a slide's files to its [`Prediction`].

use milscope_core::attention::Attention;
use milscope_core::catalog::SlideFiles;
use milscope_core::file::{Problem, Role};
use milscope_core::messages::Progress;
use milscope_core::model::ModelInfo;
use milscope_core::pooling::softmax;
use milscope_core::prediction::{EngineKind, Prediction};
use milscope_formats::{Bag, Contents, read_layout, read_patch_labels, read_slide_label};
use milscope_models::Blueprint;

use crate::files::{Files, read};
use crate::stream::{CHUNK_ROWS, Runner};
use crate::{Engine, Failure, check};

/// A model that is ready to run on slides.
pub struct Predictor {
    runner: Runner,
    model: ModelInfo,
}

impl Predictor {
    /// Puts a model on an engine. A GPU must first give the CPU's result on a synthetic bag.
    pub async fn new(blueprint: &Blueprint, engine: &Engine) -> Result<Self, Failure> {
        let runner = Runner::new(blueprint, engine);
        if engine.kind != EngineKind::Cpu {
            check::against_cpu(&runner, blueprint).await?;
        }
        let model = blueprint.info().clone();
        Ok(Self { runner, model })
    }

    /// Runs the model on a slide. The small files are read first, so that a mismatch among them
    /// is reported before the long part starts.
    pub async fn predict(
        &self,
        files: &impl Files,
        slide: &SlideFiles,
        mut progress: impl FnMut(Progress),
    ) -> Result<Prediction, Failure> {
        let bag = read(files, &slide.bag, Bag::open)?;
        if bag.width() != self.model.features {
            return Err(Failure::Input(slide.bag.problem(format_args!(
                "This bag has {} features per patch but the model expects {}; use features from \
                 the encoder that the model was trained with.",
                bag.width(),
                self.model.features,
            ))));
        }
        let layout = companion(files, slide, Role::Coords, |c| read_layout(c, &bag))?;
        let patch_labels =
            companion(files, slide, Role::PatchLabels, |c| read_patch_labels(c, &bag))?;
        let label = companion(files, slide, Role::SlideLabel, read_slide_label)?;

        let total = bag.patches();
        progress(Progress { done: 0, total });
        let chunks = (bag.chunks(CHUNK_ROWS))
            .map(|chunk| chunk.map_err(|cause| slide.bag.problem(cause).into()));
        let outputs = self.runner.run(chunks, |done| progress(Progress { done, total })).await?;
        if !outputs.parts().flatten().all(|value| value.is_finite()) {
            return Err(self.overflow(slide));
        }

        Ok(Prediction {
            name: slide.name.clone(),
            model: self.model.clone(),
            engine: self.runner.kind,
            probabilities: outputs.logits.as_deref().map(probabilities),
            branches: outputs.scores.into_iter().map(Attention::new).collect(),
            layout,
            patch_labels,
            label,
        })
    }

    /// Finite features and weights gave NaN or infinity. Only the CPU's word is final on that.
    fn overflow(&self, slide: &SlideFiles) -> Failure {
        match self.runner.kind {
            EngineKind::WebGpu => Failure::device("it gave a result that is not a number"),
            EngineKind::Cpu => Failure::Input(slide.bag.problem(
                "These features are so large that the model overflows; check that the file holds \
                 features from the encoder that the model was trained with.",
            )),
        }
    }
}

fn companion<T>(
    files: &impl Files,
    slide: &SlideFiles,
    role: Role,
    reader: impl FnOnce(&Contents) -> milscope_formats::Result<T>,
) -> Result<Option<T>, Problem> {
    slide.companion(role).map(|file| read(files, file, reader)).transpose()
}

/// Softmax over classes; a single logit `y` gives `[1 - σ(y), σ(y)]`.
fn probabilities(logits: &[f32]) -> Vec<f32> {
    match *logits {
        [logit] => softmax(&[0.0, logit]),
        _ => softmax(logits),
    }
}
