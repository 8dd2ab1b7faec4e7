//! The page's workers: which engine gets a job, and who takes over when one fails.

mod adapter;
mod crew;
mod encoders;
mod gpu;
mod link;
mod post;
mod program;
mod trainer;
mod turns;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Map;
use milscope_core::catalog::SlideFiles;
use milscope_core::messages::{Message, Progress, Request, Response};
use milscope_core::model::ModelRef;
use milscope_render::Order;
use web_sys::File;

use self::crew::Crew;
pub use self::encoders::Encoders;
use self::gpu::Gpu;
use self::post::Post;
use self::program::Program;
pub use self::trainer::{Setback, Trainer};
pub use self::turns::Turns;

/// Holds the user's files and gets work done on them. Dropping a future stops its workers.
pub struct Workers {
    /// By [`FileRef::id`](milscope_core::file::FileRef::id).
    files: RefCell<Vec<File>>,
    /// Apart from the others, so that a drop is answered while a long job runs.
    reader: Post,
    crew: Crew,
    gpu: Gpu,
    exporter: Post,
    /// There is one exporter, since it keeps the slide that is being looked at.
    exporting: Turns,
}

impl Workers {
    /// Starts the CPU workers and looks for a GPU.
    pub fn start() -> Self {
        let program = Rc::new(Program::for_cpu("worker-cpu", "worker-cpu-relaxed"));
        let reader = Post::new(Rc::clone(&program));
        reader.warm_up();
        Self {
            files: RefCell::default(),
            reader,
            crew: Crew::start(&program),
            gpu: Gpu::look(),
            exporter: Post::new(Program::new("worker-export")),
            exporting: Turns::default(),
        }
    }

    /// Gets the GPU ready for a model, if it is going to be used.
    pub async fn warm_up_gpu(&self, model: &ModelRef) {
        self.gpu.warm_up(model, &self.attachments(&Request::Describe(model.clone()))).await;
    }

    /// Starts fetching the code that reads slides, since one has come.
    pub fn expect_slide(&self) {
        self.exporter.fetch();
    }

    /// Keeps a file and gives its id.
    pub fn hold(&self, file: File) -> usize {
        let mut files = self.files.borrow_mut();
        files.push(file);
        files.len() - 1
    }

    /// The file with this id.
    pub fn file(&self, id: usize) -> File {
        self.files.borrow()[id].clone()
    }

    /// Answers a request that needs no engine. The error is the cause of a crash.
    pub async fn read(&self, request: &Request) -> Result<Response, String> {
        self.reader.call_twice(request, &self.attachments(request), &drop).await
    }

    /// Answers a request that is only ever for the CPU.
    pub async fn on_cpu(
        &self,
        request: &Request,
        progress: &dyn Fn(Progress),
    ) -> Result<Response, String> {
        self.crew.lead.call_twice(request, &self.attachments(request), progress).await
    }

    /// Has a picture read or a file written.
    pub async fn fulfil(&self, order: &Order) -> Result<Response, String> {
        let _turn = self.exporting.take().await;
        self.exporter.call_twice(order, &self.attachments(order), &drop).await
    }

    /// Runs a model on the best engine that is ready, and says why if that was not the GPU.
    pub async fn predict(
        &self,
        model: &ModelRef,
        slide: &SlideFiles,
        progress: &dyn Fn(Progress),
    ) -> Result<(Response, Option<String>), String> {
        let whole =
            Request::Predict { model: model.clone(), slide: slide.clone(), done: Vec::new() };
        let files = self.attachments(&whole);
        let failure = match self.gpu.call(model, &whole, &files, progress).await {
            Some(Ok(response)) => return Ok((response, None)),
            other => other.and_then(Result::err),
        };
        let response = self.crew.predict((model, slide), &files, progress).await?;
        // What the CPU refuses too is the file's fault, and is not held against the GPU.
        if let Some(cause) = failure.filter(|_| !matches!(response, Response::Refused(_))) {
            self.gpu.give_up(&cause);
        }
        let why = self.gpu.why_never().unwrap_or_else(|| "WebGPU was not ready yet".to_owned());
        Ok((response, Some(why)))
    }

    fn attachments(&self, request: &impl Message) -> Map {
        let (held, attached) = (self.files.borrow(), Map::new());
        for file in request.files() {
            attached.set(&file.id.into(), &held[file.id]);
        }
        attached
    }
}
