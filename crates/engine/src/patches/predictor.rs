//! A patch classifier that is ready to run.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use milscope_core::extraction::Preparation;
use milscope_core::file::{FileRef, Problem};
use milscope_core::patches::{ClassifierInfo, Input, Patch};
use milscope_core::prediction::EngineKind;
use milscope_kernels::first_not_finite;
use milscope_models::classifier::{Classifier, Pass, Stem};
use milscope_slides::{Preparer, RgbImage};

use super::PatchReader;
use crate::batches::ImageNetwork;
use crate::extract::CutSlide;
use crate::files::Opened;
use crate::{Engine, Failure, Files};

/// Reads and checks a classifier, and says what it is.
pub fn describe_classifier(files: &impl Files, file: &FileRef) -> Result<ClassifierInfo, Problem> {
    Ok(Opened::new(files, file)?.import(|own| Classifier::load(own, &Engine::cpu().device))?.info)
}

/// A classifier on an engine.
pub struct PatchPredictor {
    file: FileRef,
    pub(super) classifier: Classifier,
    engine: Engine,
}

impl PatchPredictor {
    /// Reads a model file. A GPU must first give the CPU's result for a patch of noise.
    pub async fn new(files: &impl Files, file: &FileRef, engine: &Engine) -> Result<Self, Failure> {
        let load = |engine: &Engine| {
            let classifier =
                Opened::new(files, file)?.import(|own| Classifier::load(own, &engine.device))?;
            Ok(Self { file: file.clone(), classifier, engine: engine.clone() })
        };
        Box::pin(Self::checked(engine, load)).await
    }

    /// What it is.
    pub fn info(&self) -> &ClassifierInfo {
        &self.classifier.info
    }

    /// Where it runs.
    pub fn engine(&self) -> EngineKind {
        self.engine.kind
    }

    /// Each patch's probabilities, or what is wrong with it.
    pub async fn classify(
        &self,
        (files, reader): (&(impl Files + Sync), &PatchReader),
        patches: &[Patch],
    ) -> Result<Vec<Result<Vec<f32>, Problem>>, Failure> {
        let (side, problems) = (self.info().subject.input.size, Mutex::new(Vec::new()));
        let read = |batch: Range<usize>| {
            let images = reader.read(files, &patches[batch.clone()], Some(side));
            let or_blank = |(index, image): (_, Result<_, _>)| {
                image.unwrap_or_else(|problem| {
                    problems.lock().unwrap_or_else(PoisonError::into_inner).push((index, problem));
                    RgbImage::new(side as u32, side as u32)
                })
            };
            Ok(self.prepare(&Vec::from_iter(batch.zip(images).map(or_blank))))
        };
        let mut results =
            Vec::from_iter(self.probabilities(0..patches.len(), read).await?.into_iter().map(Ok));
        for (index, problem) in problems.into_inner().unwrap_or_else(PoisonError::into_inner) {
            results[index] = Err(problem);
        }
        Ok(results)
    }

    /// The probabilities of some of a slide's squares, each from the patch around it.
    pub async fn map(
        &self,
        cut: &CutSlide,
        squares: Range<usize>,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let widened = self.info().subject.input.size as f64 / cut.patch_size() as f64;
        let read = |batch: Range<usize>| {
            Ok(self.prepare(
                &batch.map(|square| cut.patch(square, widened)).collect::<Result<Vec<_>, _>>()?,
            ))
        };
        self.probabilities(squares, read).await
    }

    pub(super) fn prepare(&self, patches: &[RgbImage]) -> Vec<f32> {
        prepare(patches, self.info().subject.input, &self.classifier.stem)
    }

    async fn probabilities(
        &self,
        patches: Range<usize>,
        read: impl Fn(Range<usize>) -> Result<Vec<f32>, Problem> + Sync,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let all = self.run(patches, read).await?;
        if first_not_finite(&all).is_some() {
            return Err(self.engine.overflow(&self.file));
        }
        Ok(all.chunks(self.info().subject.classes.len()).map(<[_]>::to_vec).collect())
    }
}

impl ImageNetwork for PatchPredictor {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn batch(&self) -> [usize; 4] {
        batch_of(&self.classifier.stem)
    }

    fn forward(&self, pictures: Tensor<4>) -> Tensor<2> {
        let Classifier { stem, body, .. } = &self.classifier;
        softmax(body.forward(stem.maps(pictures), &mut Pass::Inference), 1)
    }
}

/// The shape of a batch for a stem.
pub(crate) fn batch_of(stem: &Stem) -> [usize; 4] {
    let side = stem.preparation.crop;
    [if side <= 128 { ClassifierInfo::BATCH } else { ClassifierInfo::BATCH / 4 }, side, side, 3]
}

/// What a stem takes of some squares of one size, each of which shows the tissue of a patch.
pub(crate) fn prepare(
    patches: &[RgbImage],
    Input { size, crop, .. }: Input,
    stem: &Stem,
) -> Vec<f32> {
    let (side, mut pixels) =
        (patches.first().map_or(size, |patch| patch.width() as usize), Vec::new());
    let cropper = Preparer::new(Preparation::centred(size, crop, Preparation::IMAGENET), side);
    let preparer = Preparer::new(stem.preparation, crop);
    for patch in patches {
        let middle =
            RgbImage::from_raw(crop as u32, crop as u32, cropper.resize(patch).into_flattened());
        preparer.prepare(&middle.expect("it has the size of the crop"), &mut pixels);
    }
    pixels
}
