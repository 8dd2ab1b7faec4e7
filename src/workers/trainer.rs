//! The worker that trains: on the CPU, or on WebGPU where that is worth it.

use std::cell::{Cell, OnceCell};

use js_sys::Map;
use milscope_core::catalog::SlideFiles;
use milscope_core::messages::{Message, Progress, Response};
use milscope_core::training::live::{Command, News, Source};
use web_sys::File;

use super::adapter;
use super::post::Post;
use super::program::Program;
use crate::intake::fetch;
use crate::workspace::Workspace;

/// The mean size of a bag, in bytes, from which a step takes the CPU longer than a wait for a GPU.
const WORTH_A_GPU: f64 = 8e6;

pub struct Trainer {
    workspace: Workspace,
    cpu: Post,
    gpu: Post,
    /// Whether the run under way is there.
    is_on_gpu: Cell<bool>,
    has_gpu_failed: Cell<bool>,
    archive: OnceCell<File>,
}

/// Why a command gave no news.
pub enum Setback {
    /// For the user to read.
    Refused(String),
    /// The run is lost with its GPU, and can be started again on the CPU.
    GpuFailed,
}

impl Trainer {
    /// Neither worker is fetched until it is needed.
    pub fn new(workspace: Workspace) -> Self {
        let [cpu, gpu] =
            ["worker-train", "worker-train-gpu"].map(|name| Post::new(Program::new(name)));
        let (is_on_gpu, has_gpu_failed, archive) = Default::default();
        Self { workspace, cpu, gpu, is_on_gpu, has_gpu_failed, archive }
    }

    /// Dropping the future stops the worker, and its run with it.
    pub async fn call(
        &self,
        command: &Command,
        progress: &dyn Fn(Progress),
    ) -> Result<News, Setback> {
        let files = Map::new();
        if let Command::Start(plan) = command {
            self.is_on_gpu.set(self.suits_gpu(&plan.source).await);
            for file in command.files() {
                let held = match plan.source {
                    Source::Archive(_) => self.archive(&file.path).await?,
                    _ => self.workspace.file(file),
                };
                files.set(&file.id.into(), &held);
            }
        }
        let post = if self.is_on_gpu.get() { &self.gpu } else { &self.cpu };
        match post.call(command, &files, progress).await {
            Ok(Response::Trained(news)) => Ok(news),
            Ok(Response::Refused(problem)) => {
                Err(Setback::Refused(format!("{} {}", problem.file, problem.message)))
            }
            _ if self.is_on_gpu.get() => {
                self.has_gpu_failed.set(true);
                Err(Setback::GpuFailed)
            }
            other => Err(Setback::Refused(format!(
                "Training has stopped ({}); try again, or reload the page.",
                other.err().unwrap_or_default()
            ))),
        }
    }

    async fn suits_gpu(&self, source: &Source) -> bool {
        let are_large = |slides: &[SlideFiles]| {
            let bytes = slides.iter().map(|slide| self.workspace.file(&slide.bag).size());
            bytes.sum::<f64>() >= WORTH_A_GPU * slides.len() as f64
        };
        match (crate::address::query("engine").pop().as_deref(), source) {
            (engine, _) if engine == Some("cpu") || self.has_gpu_failed.get() => false,
            (Some("webgpu"), _) => adapter::probe(true).await.is_ok(),
            (_, Source::Slides(slides)) => are_large(slides) && adapter::probe(false).await.is_ok(),
            _ => false,
        }
    }

    async fn archive(&self, address: &str) -> Result<File, Setback> {
        if let Some(file) = self.archive.get() {
            return Ok(file.clone());
        }
        let fetched = fetch([address.to_owned()]).await.files.pop().ok_or_else(|| {
            Setback::Refused("These slides could not be fetched; check the connection.".to_owned())
        })?;
        Ok(self.archive.get_or_init(|| fetched.file).clone())
    }
}
