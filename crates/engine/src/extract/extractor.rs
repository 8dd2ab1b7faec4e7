//! Passes a slide's patches through an encoder, a batch at a time.

use std::ops::Range;

use burn::tensor::{Tensor, TensorData};
use milscope_core::extraction::{EncoderInfo, EncoderRef};
use milscope_core::file::{FileRef, Problem};
use milscope_core::prediction::EngineKind;
use milscope_formats::read_config;
use milscope_kernels::first_not_finite;
use milscope_models::{Design, Encoder, ImportError};
use milscope_slides::Preparer;

use super::CutSlide;
use crate::files::Opened;
use crate::stream::fetch;
use crate::threads::map_in_order;
use crate::{Engine, Failure, Files, check};

/// Patches in a batch. Every batch on a GPU is padded to this, so that the shaders that passed the
/// check are the only ones that run.
const BATCH: usize = EncoderInfo::BATCH;

/// Says what an encoder is, without reading its weights.
pub fn describe(
    files: &impl Files,
    encoder: &EncoderRef,
    patch_size: usize,
) -> Result<EncoderInfo, Problem> {
    with_design(files, encoder, patch_size, |design| Ok(design.info().clone()))
}

/// An encoder that is ready to run on slides.
pub struct Extractor {
    pub(super) source: EncoderRef,
    pub(super) info: EncoderInfo,
    pub(super) encoder: Encoder,
    engine: Engine,
}

impl Extractor {
    /// Puts an encoder on an engine. A GPU must first give the CPU's features of a patch of noise.
    pub async fn new(
        files: &impl Files,
        source: &EncoderRef,
        patch_size: usize,
        engine: &Engine,
    ) -> Result<Self, Failure> {
        let load = |engine: &Engine| {
            with_design(files, source, patch_size, |design| {
                let (info, encoder) = (design.info().clone(), design.load(&engine.device)?);
                Ok(Self { source: source.clone(), info, encoder, engine: engine.clone() })
            })
        };
        if engine.kind == EngineKind::Cpu {
            return Ok(load(engine)?);
        }
        // One after the other, so that the weights are never in memory twice.
        let expected = load(&Engine::cpu())?.of_noise(1).await?;
        let extractor = load(engine)?;
        let actual = extractor.of_noise(BATCH).await?;
        check::agree_within(1e-3, [&expected.repeat(BATCH)], [&actual])?;
        Ok(extractor)
    }

    /// What it is.
    pub fn info(&self) -> &EncoderInfo {
        &self.info
    }

    /// Where it runs.
    pub fn engine(&self) -> EngineKind {
        self.engine.kind
    }

    /// The features of some of a slide's patches, row after row. `progress` is told of each batch's size.
    pub async fn encode(
        &self,
        cut: &CutSlide,
        patches: Range<usize>,
        progress: impl Fn(usize) + Send + Sync,
    ) -> Result<Vec<f32>, Failure> {
        let batches =
            patches.clone().step_by(BATCH).map(|first| Ok(first..patches.end.min(first + BATCH)));
        let submit = |batch: Range<usize>| -> Result<_, Problem> {
            let features = self.submit(self.pixels(cut, batch.clone())?);
            progress(batch.len());
            Ok(features)
        };
        let submitted: Result<Vec<_>, Problem> =
            map_in_order(batches, submit).and_then(Result::from_iter);
        let mut features = fetch(submitted?).await?.concat();
        features.truncate(patches.len() * self.info.features);
        match first_not_finite(&features) {
            None => Ok(features),
            Some(_) => Err(self.overflow(&self.source.weights)),
        }
    }

    fn pixels(
        &self,
        CutSlide { file, slide, grid, .. }: &CutSlide,
        batch: Range<usize>,
    ) -> Result<Vec<f32>, Problem> {
        let (mut pixels, mut preparer) = (Vec::with_capacity(BATCH * self.patch_length()), None);
        for patch in batch {
            let patch = slide.patch(grid, patch).map_err(|cause| file.problem(cause))?;
            let preparer = preparer.get_or_insert_with(|| {
                Preparer::new(self.info.preparation, patch.width() as usize)
            });
            preparer.prepare(&patch, &mut pixels);
        }
        Ok(pixels)
    }

    fn submit(&self, mut pixels: Vec<f32>) -> Tensor<2> {
        if self.engine.kind == EngineKind::WebGpu {
            pixels.resize(BATCH * self.patch_length(), 0.0);
        }
        let side = self.info.preparation.crop;
        let shape = [pixels.len() / self.patch_length(), side, side, 3];
        self.encoder.encode(Tensor::from_data(TensorData::new(pixels, shape), &self.engine.device))
    }

    /// The features of so many copies of one patch of noise.
    async fn of_noise(&self, copies: usize) -> Result<Vec<f32>, Failure> {
        let mut random = fastrand::Rng::with_seed(1);
        let patch = Vec::from_iter((0..self.patch_length()).map(|_| 4.0 * random.f32() - 2.0));
        Ok(fetch([self.submit(patch.repeat(copies))]).await?.concat())
    }

    fn patch_length(&self) -> usize {
        3 * self.info.preparation.crop.pow(2)
    }

    /// Only the CPU's word on that is final.
    fn overflow(&self, weights: &FileRef) -> Failure {
        match self.engine.kind {
            EngineKind::WebGpu => Failure::device("it gave a result that is not a number"),
            EngineKind::Cpu => weights
                .problem("This encoder gives values that are not numbers; download it again.")
                .into(),
        }
    }
}

fn with_design<T>(
    files: &impl Files,
    EncoderRef { weights, configs, choices, .. }: &EncoderRef,
    patch_size: usize,
    act: impl FnOnce(&Design) -> Result<T, ImportError>,
) -> Result<T, Problem> {
    let configs: Vec<_> =
        configs.iter().map(|file| files.read(file, read_config)).collect::<Result<_, _>>()?;
    Opened::new(files, weights)?
        .import(|checkpoint| act(&Design::read(checkpoint, &configs, choices, patch_size)?))
}
