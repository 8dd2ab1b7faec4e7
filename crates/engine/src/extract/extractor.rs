//! Passes a slide's patches through an encoder, a batch at a time.

use std::ops::Range;

use burn::tensor::Tensor;
use milscope_core::extraction::{EncoderInfo, EncoderRef};
use milscope_core::file::Problem;
use milscope_core::prediction::EngineKind;
use milscope_formats::read_config;
use milscope_kernels::first_not_finite;
use milscope_models::{Design, Encoder, ImportError};
use milscope_slides::Preparer;

use super::CutSlide;
use crate::batches::ImageNetwork;
use crate::files::Opened;
use crate::{Engine, Failure, Files};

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
        Self::checked(engine, load).await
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
        let read = |batch: Range<usize>| {
            let (mut pixels, mut preparer) = (Vec::new(), None);
            for patch in batch.clone() {
                let patch = cut.patch(patch, 1.0)?;
                let new = || Preparer::new(self.info.preparation, patch.width() as usize);
                preparer.get_or_insert_with(new).prepare(&patch, &mut pixels);
            }
            progress(batch.len());
            Ok(pixels)
        };
        let features = self.run(patches, read).await?;
        first_not_finite(&features)
            .map_or(Ok(features), |_| Err(self.engine.overflow(&self.source.weights)))
    }
}

impl ImageNetwork for Extractor {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn batch(&self) -> [usize; 4] {
        [EncoderInfo::BATCH, self.info.preparation.crop, self.info.preparation.crop, 3]
    }

    fn forward(&self, pictures: Tensor<4>) -> Tensor<2> {
        self.encoder.encode(pictures)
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
