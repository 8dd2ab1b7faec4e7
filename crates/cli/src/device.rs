//! `--device`: where a model runs, and the move to the CPU when a GPU lets it down.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::anyhow;
use clap::ValueEnum;
use milscope_core::catalog::SlideFiles;
use milscope_core::file::Problem;
use milscope_core::messages::Progress;
use milscope_core::prediction::{EngineKind, Prediction};
use milscope_engine::{Engine, Failure, Files, Predictor};
use milscope_models::Blueprint;
use pollster::block_on;

use crate::disk::Disk;

/// In bytes of features. Two cores are through with fewer in about a second, which is what a GPU
/// may take to start, to compile its shaders and to be checked.
const WORTH_A_GPU: u64 = 2_000_000_000;

/// The value of `--device`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Choice {
    /// A hardware GPU for 2 GB of features or more, if there is one that works; otherwise the CPU
    Auto,
    /// The CPU
    Cpu,
    /// Any GPU adapter, or fail
    Gpu,
}

/// The chosen device. There can be only one in a process.
pub struct Device {
    engine: Engine,
    choice: Choice,
}

impl Device {
    /// Starts it, for so many `passes` over some slides.
    pub fn start<'a>(
        choice: Choice,
        disk: &Disk,
        slides: impl IntoIterator<Item = &'a SlideFiles>,
        passes: usize,
    ) -> anyhow::Result<Self> {
        let bags = slides.into_iter().filter(|slide| slide.needs_model());
        let work =
            bags.map(|slide| disk.size(&slide.bag)).sum::<u64>().saturating_mul(passes as u64);
        Self::for_work(choice, work >= WORTH_A_GPU)
    }

    /// Starts it, for work that is long enough for a GPU or is not.
    pub fn for_work(choice: Choice, is_long: bool) -> anyhow::Result<Self> {
        let start = || guarded(|| Ok(block_on(start_gpu(choice))?));
        let engine = match choice {
            Choice::Cpu => Engine::cpu(),
            Choice::Auto if !is_long => Engine::cpu(),
            Choice::Auto => start().unwrap_or_else(|_| Engine::cpu()),
            Choice::Gpu => start().map_err(|cause| unusable(&cause))?,
        };
        Ok(Self { engine, choice })
    }

    /// Does some work, and does it again on the CPU if a GPU that was not asked for fails at it.
    pub fn attempt<T>(
        &mut self,
        mut work: impl FnMut(&Engine) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        match guarded(|| work(&self.engine)) {
            Err(cause)
                if self.engine.kind() != EngineKind::Cpu
                    && matches!(cause.downcast_ref(), Some(Failure::Device(_))) =>
            {
                if self.choice == Choice::Gpu {
                    return Err(unusable(&cause));
                }
                eprintln!("warning: going on with the CPU, because the GPU failed: {cause}");
                self.engine = Engine::cpu();
                self.attempt(work)
            }
            outcome => outcome,
        }
    }
}

/// A model, which is put on the device when it is first needed there.
pub struct Session<'a> {
    blueprint: &'a Blueprint,
    loaded: Option<(EngineKind, Predictor)>,
}

impl<'a> Session<'a> {
    pub fn new(blueprint: &'a Blueprint) -> Self {
        Self { blueprint, loaded: None }
    }

    /// Runs the model on one slide. The inner error is the slide's fault.
    pub fn predict(
        &mut self,
        device: &mut Device,
        files: &impl Files,
        slide: &SlideFiles,
        progress: &dyn Fn(Progress),
    ) -> anyhow::Result<Result<Prediction, Problem>> {
        device.attempt(|engine| {
            let (_, predictor) = match &mut self.loaded {
                Some(loaded) if loaded.0 == engine.kind() => loaded,
                stale => {
                    stale.insert((engine.kind(), block_on(Predictor::new(self.blueprint, engine))?))
                }
            };
            match block_on(predictor.predict(files, slide, progress)) {
                Err(Failure::Input(problem)) => Ok(Err(problem)),
                outcome => Ok(Ok(outcome?)),
            }
        })
    }
}

/// burn reports some failures of a GPU by panicking.
fn guarded<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Failure::Device("it stopped with the panic above".to_owned()).into())
    })
}

fn unusable(cause: &anyhow::Error) -> anyhow::Error {
    anyhow!("The GPU cannot be used ({cause}); try --device cpu.")
}

#[cfg(feature = "gpu")]
fn start_gpu(choice: Choice) -> impl Future<Output = Result<Engine, Failure>> {
    use milscope_engine::gpu::{self, Adapters};

    let adapters = if choice == Choice::Gpu { Adapters::Any } else { Adapters::Hardware };
    gpu::start(adapters, |_| ())
}

#[cfg(not(feature = "gpu"))]
fn start_gpu(_: Choice) -> impl Future<Output = Result<Engine, Failure>> {
    std::future::ready(Err(Failure::Device("this build has no GPU support".to_owned())))
}
