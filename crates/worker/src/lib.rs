//! The web workers behind the page. They only carry [messages](milscope_core::messages) to and
//! from the engine.

mod files;
mod port;

use futures::StreamExt;

use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;
use milscope_engine::{Engine, Failure, Predictor, load_model, magnitudes, read_scores, recognise};

use self::files::BrowserFiles;
pub use self::port::report_failure;

/// Starts an engine, then answers requests for as long as the worker lives.
pub fn serve(engine: impl Future<Output = Result<Engine, Failure>> + 'static) {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        report_failure(panic.payload_as_str().unwrap_or("it crashed"));
    }));
    wasm_bindgen_futures::spawn_local(async {
        let mut server = match engine.await {
            Ok(engine) => Server { engine, loaded: None },
            Err(failure) => return report_failure(&failure.to_string()),
        };
        let mut requests = port::open();
        while let Some((request, files)) = requests.next().await {
            port::send(&match server.answer(request, &files).await {
                Ok(response) => response,
                Err(Failure::Input(problem)) => Response::Refused(problem),
                Err(Failure::Device(cause)) => Response::Failed(cause),
            });
        }
    });
}

struct Server {
    engine: Engine,
    /// The model of the last prediction.
    loaded: Option<(ModelRef, Predictor)>,
}

impl Server {
    async fn answer(
        &mut self,
        request: Request,
        files: &BrowserFiles,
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
        })
    }

    async fn predictor(
        &mut self,
        model: ModelRef,
        files: &BrowserFiles,
    ) -> Result<&Predictor, Failure> {
        let predictor = match self.loaded.take() {
            Some((loaded, predictor)) if loaded == model => predictor,
            _ => Predictor::new(&load_model(files, &model)?, &self.engine).await?,
        };
        Ok(&self.loaded.insert((model, predictor)).1)
    }
}
