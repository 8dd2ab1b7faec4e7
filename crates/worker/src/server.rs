//! Answers the requests that need an engine.

use milscope_core::catalog::SlideFiles;
use milscope_core::file::FileRef;
use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;
use milscope_engine::{
    Embeddings, Engine, Failure, Files, OpenBag, OpenSlide, Predictor, load_model, magnitudes,
    read_scores, recognise,
};

use crate::last::Last;
use crate::port;

/// An engine, and what is worth keeping from one request to the next.
pub struct Server {
    engine: Engine,
    model: Last<ModelRef, Predictor>,
    /// That of a helper. The first worker has its own in `slide`.
    bag: Last<FileRef, OpenBag>,
    slide: Last<(ModelRef, SlideFiles), OpenSlide>,
    /// A bag, and the model that it was seen through.
    probed: Last<(FileRef, Option<ModelRef>), Embeddings>,
}

impl Server {
    pub fn new(engine: Engine) -> Self {
        Self { engine, model: Last(None), bag: Last(None), slide: Last(None), probed: Last(None) }
    }

    pub async fn answer(
        &mut self,
        request: Request,
        files: &impl Files,
    ) -> Result<Response, Failure> {
        let progress = |progress| port::send(&Response::Progress(progress));
        let load =
            async |model: &ModelRef| Predictor::new(&load_model(files, model)?, &self.engine).await;

        Ok(match request {
            Request::Recognise(batch) => Response::Recognised(recognise(files, batch)),
            Request::Preview(slide) => {
                let preview = if slide.needs_model() {
                    magnitudes(files, &slide, progress)
                } else {
                    read_scores(files, &slide)
                };
                Response::Predicted(Box::new(preview?))
            }
            Request::Describe(model) => {
                Response::Described(load_model(files, &model)?.info().clone())
            }
            Request::Prepare(model, slide) => {
                let predictor = self.model.get(model.clone(), load).await?;
                if let Some(slide) = slide {
                    self.slide
                        .get((model, slide), async |(_, slide)| predictor.open(files, slide))
                        .await?;
                }
                Response::Ready
            }
            Request::Measure(bag) => {
                let bag = OpenBag::new(files, &bag)?;
                Response::Measured { rows: bag.rows().len(), is_plain: bag.is_plain() }
            }
            Request::Share { model, bag, rows } => {
                let predictor = self.model.get(model, load).await?;
                let bag = match &self.slide.0 {
                    Some(((_, slide), prepared)) if slide.bag == bag => prepared.bag(),
                    _ => self.bag.get(bag, async |bag| OpenBag::new(files, bag)).await?,
                };
                Response::Shared(predictor.share(bag, rows, progress).await?)
            }
            Request::Predict { model, slide, done } => {
                let predictor = self.model.get(model.clone(), load).await?;

                let prepared = self.slide.take(&(model, slide.clone()));
                let slide = prepared.map_or_else(|| predictor.open(files, &slide), Ok)?;
                Response::Predicted(Box::new(predictor.finish(slide, done, progress).await?))
            }
            Request::Probe { model, bag, probe } => {
                let open = async |(bag, _): &_| Embeddings::open(files, bag);
                let embeddings = self.probed.get((bag, model.clone()), open).await?;
                let predictor = match model {
                    Some(model) => Some(&*self.model.get(model, load).await?),
                    None => None,
                };
                Response::Probed(embeddings.probe(predictor, probe, progress).await?)
            }
        })
    }
}
