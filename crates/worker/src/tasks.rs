//! Carries out the tasks of an extraction.

use milscope_core::extraction::{Assignment, EncoderRef, Task, Tiling, Yield};
use milscope_core::file::FileRef;
use milscope_core::messages::{Response, encode};
use milscope_core::model::ModelRef;
use milscope_engine::extract::{CutSlide, Extractor, describe};
use milscope_engine::{Engine, Failure, Files, Predictor, load_model};

use crate::last::Last;
use crate::sorting::Sorter;
use crate::staining::Lab;

/// An engine, and what it is working with.
pub struct Bench {
    engine: Engine,
    /// For patches of a size.
    extractor: Last<(EncoderRef, usize), Extractor>,
    slide: Last<(FileRef, Tiling), CutSlide>,
    model: Last<ModelRef, Predictor>,
    sorter: Sorter,
    lab: Lab,
}

impl Bench {
    pub fn new(engine: Engine) -> Self {
        Self {
            lab: Lab::new(&engine),
            engine,
            extractor: Last(None),
            slide: Last(None),
            model: Last(None),
            sorter: Sorter::new(),
        }
    }

    pub async fn answer(
        &mut self,
        task: Task,
        files: &(impl Files + Sync),
    ) -> Result<Response, Failure> {
        Ok(match task {
            Task::Describe(encoder, patch_size) => {
                Response::Extracted(Yield::Described(describe(files, &encoder, patch_size)?))
            }
            Task::Encode(assignment, patches, model) => {
                let (extractor, slide) = self.prepare(assignment, files).await?;
                let (features, engine) =
                    (extractor.encode(slide, patches, drop).await?, extractor.engine());
                let (bytes, width) = (
                    features.iter().flat_map(|value| value.to_le_bytes()).collect(),
                    extractor.info().features,
                );
                let scores = match model {
                    Some(model) => {
                        let load = async |model: &_| {
                            Predictor::new(&load_model(files, model)?, &Engine::cpu()).await
                        };
                        self.model.get(model, load).await?.scores(features, width).await?
                    }
                    None => None,
                };
                Response::Extracted(Yield::Encoded { features: bytes, scores, engine })
            }
            Task::Patches(task) => {
                Response::Written(encode(&self.sorter.answer(task, files, &self.engine).await?))
            }
            Task::Ihc(task) => Response::Written(encode(&self.lab.answer(task, files).await?)),
            Task::Pack(assignment, features) => {
                let (extractor, slide) = self.prepare(assignment, files).await?;
                let features = files.read(&features, |bytes| bytes.read(0, bytes.size()))?;
                Response::Written(extractor.pack(slide, features)?)
            }
        })
    }

    async fn prepare(
        &mut self,
        Assignment { slide, tiling, encoder }: Assignment,
        files: &impl Files,
    ) -> Result<(&Extractor, &CutSlide), Failure> {
        let load =
            async |(encoder, size): &_| Extractor::new(files, encoder, *size, &self.engine).await;
        let extractor = self.extractor.get((encoder, tiling.patch_size), load).await?;
        let slide = self
            .slide
            .get((slide, tiling), async |(file, _)| CutSlide::new(files, file, tiling))
            .await?;
        Ok((extractor, slide))
    }
}
