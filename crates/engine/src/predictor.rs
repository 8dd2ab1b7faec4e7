//! From a slide's files to its [`Prediction`].

use std::ops::Range;

use milscope_core::attention::Attention;
use milscope_core::catalog::SlideFiles;
use milscope_core::encoder;
use milscope_core::file::Problem;
use milscope_core::messages::Progress;
use milscope_core::model::ModelInfo;
use milscope_core::part::Part;
use milscope_core::pooling::above_quantile;
use milscope_core::prediction::{EngineKind, Prediction, Subject};
use milscope_core::profile::{Moments, Profile};
use milscope_core::settings::{ACCEPT, Key};
use milscope_kernels::first_not_finite;
use milscope_models::Blueprint;

use crate::stream::{Runner, column, numbers};
use crate::{Engine, Failure, Files, OpenBag, OpenSlide, check};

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

    /// Runs the model on a slide.
    pub async fn predict(
        &self,
        files: &impl Files,
        slide: &SlideFiles,
        progress: impl FnMut(Progress),
    ) -> Result<Prediction, Failure> {
        self.finish(self.open(files, slide)?, Vec::new(), progress).await
    }

    /// Reads a slide's small files, so that a mismatch is reported before the long work starts.
    pub fn open(&self, files: &impl Files, slide: &SlideFiles) -> Result<OpenSlide, Problem> {
        OpenSlide::new(files, slide, |bag| self.check_fit(bag))
    }

    /// Runs the model on some of a bag's [rows](OpenBag::rows), for another to [finish](Self::finish).
    pub async fn share(
        &self,
        bag: &OpenBag,
        rows: Range<usize>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Part, Failure> {
        self.check_fit(bag)?;
        self.pass(bag, rows, None, |done| progress(Progress { done, total: bag.patches() })).await
    }

    /// Gives a slide's result, from the parts that are `done` and by computing all other rows.
    /// The parts are in the order of their rows, and do not overlap.
    pub async fn finish(
        &self,
        OpenSlide { bag, context }: OpenSlide,
        done: Vec<(Range<usize>, Part)>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Prediction, Failure> {
        let (total, end) = (bag.patches(), bag.rows().end);
        let mut count: usize = done.iter().map(|(_, part)| part.patches()).sum();
        let mut tell = |done| progress(Progress { done, total });
        tell(count);
        let (mut whole, mut next) = (Part::default(), 0);
        for (rows, part) in done.into_iter().chain([(end..end, Part::default())]) {
            let gap = self.pass(&bag, next..rows.start, None, |done| tell(count + done)).await?;
            (count, next) = (count + gap.patches(), rows.end);
            whole.append(gap);
            whole.append(part);
        }

        // Which patches pass a gate is known only once all are scored.
        let gate = self.model.attention_gate;
        let kept = gate.and_then(|quantile| above_quantile(&whole.scores[0], quantile));
        if kept.is_some() {
            whole = self.pass(&bag, bag.rows(), kept.as_deref(), tell).await?;
        }

        let Part { scores, pools, terms, moments } = whole;
        let outputs = self.runner.logits(&pools).await?;
        self.check_finite(&bag, &outputs)?;
        let branches =
            scores.into_iter().map(|scores| Attention::among(scores, kept.as_deref())).collect();
        Ok(Prediction {
            engine: self.runner.kind,
            outputs,
            terms: self.runner.terms(terms),
            doubt: self
                .profile
                .as_ref()
                .zip(moments)
                .and_then(|(profile, own)| profile.doubt(&own)),
            ..context.with(Subject::Attention(self.model.clone()), branches)
        })
    }

    /// The first branch's scores of some rows of features, if the model takes that `width`. This is
    /// for the CPU.
    pub async fn scores(
        &self,
        features: Vec<f32>,
        width: usize,
    ) -> Result<Option<Vec<f32>>, Failure> {
        if width != self.model.features {
            return Ok(None);
        }
        let [_, scores] = self.runner.embed(features).await?;
        Ok(Some(column(&scores, 0, self.runner.branches).collect()))
    }

    async fn pass(
        &self,
        bag: &OpenBag,
        rows: Range<usize>,
        kept: Option<&[bool]>,
        progress: impl FnMut(usize),
    ) -> Result<Part, Failure> {
        let (width, step) = (bag.width(), bag.patches().div_ceil(PROFILED_PATCHES));
        let mut moments = self.profile.as_ref().map(|_| Moments::new(width));
        let read = |rows: Range<usize>| {
            // Every `step`th of the file's rows, unless augmented ones have been taken from among them.
            let skipped = (rows.start.next_multiple_of(step) - rows.start) * width;
            let features = bag.read(rows)?;
            if let Some((moments, rest)) = moments.as_mut().zip(features.get(skipped..)) {
                moments.add(rest, step);
            }
            Ok(features)
        };
        let prefetch = async |next| bag.bag.prefetch(next, rows.end).await;
        let chunks = bag.pieces(rows.clone(), self.runner.chunk_rows());
        let part = self.runner.run(&chunks, prefetch, read, kept, progress).await?;
        self.check_finite(bag, numbers(&part))?;
        Ok(Part { moments, ..part })
    }

    /// Fails on features of another width or, unless the user insists, from another encoder.
    pub(crate) fn check_fit(&self, bag: &OpenBag) -> Result<(), Problem> {
        let file = &bag.file;
        let ModelInfo { features, encoder, settings, .. } = &self.model;
        if bag.width() != *features {
            let name = encoder.as_ref().map_or_default(|name| format!(" ({name})"));
            return Err(file.problem(format_args!(
                "This bag has {} features per patch but the model expects {features}; use features \
                 from the encoder that the model was trained with{name}.",
                bag.width(),
            )));
        }
        match encoder.as_deref().zip(bag.encoder()) {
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

    /// Fails if finite features and weights gave NaN or infinity. Only the CPU's word is final on that.
    fn check_finite(
        &self,
        bag: &OpenBag,
        lists: impl IntoIterator<Item = impl AsRef<[f32]>>,
    ) -> Result<(), Failure> {
        if lists.into_iter().all(|list| first_not_finite(list.as_ref()).is_none()) {
            return Ok(());
        }
        Err(match self.runner.kind {
            EngineKind::WebGpu => Failure::device("it gave a result that is not a number"),
            EngineKind::Cpu => Failure::Input(bag.file.problem(
                "These features are so large that the model overflows; check that the file holds \
                 features from the encoder that the model was trained with.",
            )),
        })
    }
}
