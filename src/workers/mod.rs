//! The page's workers: which engine gets a job, and who takes over when one fails.

mod adapter;
mod link;
mod turns;

use std::cell::{Cell, RefCell};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use js_sys::Map;
use milscope_core::messages::{Message, Progress, Request, Response};
use milscope_render::Order;
use web_sys::File;

use self::link::Link;
pub use self::turns::Turns;

/// Whether a job should wait for the GPU engine, which is slow to fetch and to start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Haste {
    /// Use the GPU if there is one.
    Normal,
    /// Use the CPU, unless the address asks for the GPU.
    AtOnce,
}

/// Holds the user's files and gets work done on them. Dropping a future stops its worker.
pub struct Workers {
    /// By [`FileRef::id`](milscope_core::file::FileRef::id).
    files: RefCell<Vec<File>>,
    /// Apart from the others, so that a drop is answered while a long job runs.
    reader: Post,
    cpu: Post,
    gpu: Post,
    exporter: Post,
    gpu_forced: bool,
    gpu_offered: Shared<LocalBoxFuture<'static, Result<(), &'static str>>>,
    gpu_failure: RefCell<Option<String>>,
}

impl Workers {
    /// Starts the CPU workers and looks for a GPU, as `?engine=` allows.
    pub fn start() -> Self {
        let asked = crate::address::query("engine").pop();
        let gpu_forced = asked.as_deref() == Some("webgpu");
        let gpu_offered = async move {
            match asked.as_deref() {
                Some("cpu") => Err("the address asks for it"),
                _ => adapter::probe(gpu_forced).await,
            }
        };
        let workers = Self {
            files: RefCell::default(),
            reader: Post::new("worker-cpu"),
            cpu: Post::new("worker-cpu"),
            gpu: Post::new("worker-gpu"),
            exporter: Post::new("worker-export"),
            gpu_forced,
            gpu_offered: gpu_offered.boxed_local().shared(),
            gpu_failure: RefCell::default(),
        };
        workers.reader.warm_up();
        workers.cpu.warm_up();
        workers
    }

    /// Starts fetching the GPU engine, if it is going to be used.
    pub async fn warm_up_gpu(&self) {
        if self.why_not_gpu(Haste::Normal).await.is_none() {
            self.gpu.warm_up();
        }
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
        self.cpu.call_twice(request, &self.attachments(request), progress).await
    }

    /// Has a picture placed or a file written.
    pub async fn fulfil(&self, order: &Order) -> Result<Response, String> {
        self.exporter.call_twice(order, &self.attachments(order), &drop).await
    }

    /// Answers a request on the best engine that works, and says why if that was not the GPU.
    pub async fn compute(
        &self,
        request: &Request,
        haste: Haste,
        progress: &dyn Fn(Progress),
    ) -> Result<(Response, Option<String>), String> {
        let files = self.attachments(request);
        let mut failure = None;
        if self.why_not_gpu(haste).await.is_none() {
            match self.gpu.call(request, &files, progress).await {
                Ok(response) => return Ok((response, None)),
                Err(cause) => failure = Some(format!("WebGPU failed: {cause}")),
            }
        }
        let response = self.cpu.call_twice(request, &files, progress).await?;
        // What the CPU refuses too is the file's fault, and is not held against the GPU.
        if failure.is_some() && !matches!(response, Response::Refused(_)) {
            self.gpu_failure.replace(failure);
        }
        Ok((response, self.why_not_gpu(haste).await))
    }

    async fn why_not_gpu(&self, haste: Haste) -> Option<String> {
        if haste == Haste::AtOnce && !self.gpu_forced {
            return Some("the example is too small to need a GPU".to_owned());
        }
        let unfit = self.gpu_offered.clone().await.err().map(str::to_owned);
        unfit.or_else(|| self.gpu_failure.borrow().clone())
    }

    fn attachments(&self, request: &impl Message) -> Map {
        let (held, attached) = (self.files.borrow(), Map::new());
        for file in request.files() {
            attached.set(&file.id.into(), &held[file.id]);
        }
        attached
    }
}

/// A place for one worker, which is started when needed and replaced when it fails.
struct Post {
    program: &'static str,
    idle: Cell<Option<Link>>,
}

impl Post {
    fn new(program: &'static str) -> Self {
        Self { program, idle: Cell::default() }
    }

    fn take(&self) -> Result<Link, String> {
        self.idle.take().map_or_else(|| Link::start(self.program), Ok)
    }

    fn warm_up(&self) {
        self.idle.set(self.take().ok());
    }

    async fn call(
        &self,
        request: &impl Message,
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Result<Response, String> {
        let mut link = self.take()?;
        let response = link.call(request, files, progress).await?;
        self.idle.set(Some(link));
        Ok(response)
    }

    /// Gives a fresh worker one more try, there being no other engine to fall back to.
    async fn call_twice(
        &self,
        request: &impl Message,
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Result<Response, String> {
        match self.call(request, files, progress).await {
            Err(_) => self.call(request, files, progress).await,
            response => response,
        }
    }
}
