//! Answers the requests that need an engine.

use milscope_core::file::FileRef;
use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;
use milscope_engine::{
    Embeddings, Engine, Failure, Files, Predictor, load_model, magnitudes, read_scores, recognise,
};

use crate::port;

/// An engine, and what is worth keeping from one request to the next.
pub struct Server {
    engine: Engine,
    /// The model that was last used.
    loaded: Option<(ModelRef, Predictor)>,
    /// The bag that was last probed, and the model that it was seen through.
    probed: Option<((FileRef, Option<ModelRef>), Embeddings)>,
}

impl Server {
    pub fn new(engine: Engine) -> Self {
        Self { engine, loaded: None, probed: None }
    }

    pub async fn answer(
        &mut self,
        request: Request,
        files: &impl Files,
    ) -> Result<Response, Failure> {
        let progress = |progress| port::send(&Response::Progress(progress));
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
            Request::Predict { model, slide } => {
                let predictor = self.predictor(model, files).await?;
                Response::Predicted(Box::new(predictor.predict(files, &slide, progress).await?))
            }
            Request::Probe { model, bag, probe } => {
                let subject = (bag, model.clone());
                let mut embeddings = match self.probed.take() {
                    Some((probed, embeddings)) if probed == subject => embeddings,
                    _ => Embeddings::open(files, &subject.0)?,
                };
                let predictor = match model {
                    Some(model) => Some(self.predictor(model, files).await?),
                    None => None,
                };
                let finding = embeddings.probe(predictor, probe, progress).await?;
                self.probed = Some((subject, embeddings));
                Response::Probed(finding)
            }
        })
    }

    async fn predictor(
        &mut self,
        model: ModelRef,
        files: &impl Files,
    ) -> Result<&Predictor, Failure> {
        let predictor = match self.loaded.take() {
            Some((loaded, predictor)) if loaded == model => predictor,
            _ => Predictor::new(&load_model(files, &model)?, &self.engine).await?,
        };
        Ok(&self.loaded.insert((model, predictor)).1)
    }
}
