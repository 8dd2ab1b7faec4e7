//! From a slide's files to its [`Prediction`].

use milscope_core::attention::Attention;
use milscope_core::catalog::SlideFiles;
use milscope_core::encoder;
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Progress;
use milscope_core::model::ModelInfo;
use milscope_core::pooling::above_quantile;
use milscope_core::prediction::{EngineKind, Prediction, Subject};
use milscope_core::profile::{Moments, Profile};
use milscope_core::settings::{ACCEPT, Key};
use milscope_formats::Bag;
use milscope_models::Blueprint;

use crate::files::{Files, Opened};
use crate::slide::Context;
use crate::stream::{Outputs, Runner};
use crate::survey::{chunks, encoder_of};
use crate::{Engine, Failure, check};

/// About this many of a bag's patches are compared with the training features.
const PROFILED_PATCHES: usize = 1000;

/// A model that is ready to run on slides.
pub struct Predictor {
    pub(crate) runner: Runner,
    model: ModelInfo,
    profile: Option<Profile>,
}

impl Predictor {
    /// Puts a model on an engine. A GPU must first give the CPU's result on a synthetic bag.
    pub async fn new(blueprint: &Blueprint, engine: &Engine) -> Result<Self, Failure> {
        let runner = Runner::new(blueprint, engine);
        if engine.kind != EngineKind::Cpu {
            check::against_cpu(&runner, blueprint).await?;
        }
        Ok(Self { runner, model: blueprint.info().clone(), profile: blueprint.profile().cloned() })
    }

    /// Runs the model on a slide. The small files are read first, so that a mismatch among them
    /// is reported before the long part starts.
    pub async fn predict(
        &self,
        files: &impl Files,
        slide: &SlideFiles,
        mut progress: impl FnMut(Progress),
    ) -> Result<Prediction, Failure> {
        let main = Opened::new(files, &slide.bag)?;
        let bag = main.read(Bag::open)?;
        self.check_fit(&slide.bag, &bag)?;
        let context = Context::read(files, slide, &main, bag.patches())?;

        let total = bag.patches().count();
        let mut compared =
            self.profile.as_ref().map(|profile| (profile, Moments::new(bag.width())));
        let mut pass = async |kept: Option<&[bool]>| {
            progress(Progress { done: 0, total });
            let chunks = chunks(&bag, &slide.bag).map(|chunk| {
                let rows = chunk?;
                if let Some((_, moments)) = &mut compared {
                    moments.add(&rows, total.div_ceil(PROFILED_PATCHES));
                }
                Ok(rows)
            });
            let outputs =
                self.runner.run(chunks, kept, |done| progress(Progress { done, total })).await?;
            let is_finite = outputs.parts().flatten().all(|value| value.is_finite());
            if is_finite { Ok(outputs) } else { Err(self.overflow(slide)) }
        };
        let mut outputs = pass(None).await?;
        // Which patches pass a gate is known only once all are scored.
        let kept = self
            .model
            .attention_gate
            .and_then(|quantile| above_quantile(&outputs.scores[0], quantile));
        if kept.is_some() {
            outputs = pass(kept.as_deref()).await?;
        }

        let Outputs { scores, logits, terms, .. } = outputs;
        let branches =
            scores.into_iter().map(|scores| Attention::among(scores, kept.as_deref())).collect();
        Ok(Prediction {
            engine: self.runner.kind,
            outputs: logits,
            terms,
            doubt: compared.and_then(|(profile, moments)| profile.doubt(&moments)),
            ..context.with(Subject::Attention(self.model.clone()), branches)
        })
    }

    /// Fails on features of another width or, unless the user insists, from another encoder.
    pub(crate) fn check_fit(&self, file: &FileRef, bag: &Bag) -> Result<(), Problem> {
        let ModelInfo { features, encoder, settings, .. } = &self.model;
        if bag.width() != *features {
            let name = encoder.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            return Err(file.problem(format_args!(
                "This bag has {} features per patch but the model expects {features}; use features \
                 from the encoder that the model was trained with{name}.",
                bag.width(),
            )));
        }
        match encoder.as_deref().zip(encoder_of(bag, file)) {
            Some((expected, actual))
                if !encoder::same(expected, actual)
                    && self.model.setting(Key::OtherEncoders) != Some(ACCEPT) =>
            {
                let setting = settings.iter().find(|setting| setting.key == Key::OtherEncoders);
                let problem = file.problem(format_args!(
                    "These features are from {actual} but the model was trained on {expected}, so a \
                     result would mean nothing; use features from {expected}, or insist if the two \
                     are the same encoder."
                ));
                Err(Problem { setting: setting.cloned().map(Box::new), ..problem })
            }
            _ => Ok(()),
        }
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
