//! `--device`: where a model runs, and the move to the CPU when a GPU lets it down.

use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::ValueEnum;
use milscope_core::catalog::SlideFiles;
use milscope_core::messages::Progress;
use milscope_core::prediction::Prediction;
use milscope_engine::{Engine, Failure, Files, Predictor};
use milscope_models::Blueprint;
use pollster::block_on;

/// The value of `--device`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Choice {
    /// A hardware GPU if there is one that works, otherwise the CPU
    Auto,
    /// The CPU
    Cpu,
    /// Any GPU adapter, or fail
    Gpu,
}

/// A model on the chosen device.
pub struct Session<'a> {
    blueprint: &'a Blueprint,
    predictor: Predictor,
    /// Whether a failure of the device is to be answered by moving to the CPU.
    may_fall_back: bool,
}

impl<'a> Session<'a> {
    /// Starts the device and puts the model on it.
    pub fn start(blueprint: &'a Blueprint, choice: Choice) -> Result<Self, Failure> {
        let engine = match choice {
            Choice::Cpu => return Self::on_cpu(blueprint),
            Choice::Auto | Choice::Gpu => guarded(start_gpu(choice)),
        };
        let may_fall_back = choice == Choice::Auto;
        if engine.is_err() && may_fall_back {
            return Self::on_cpu(blueprint);
        }
        match guarded(Predictor::new(blueprint, &engine?)) {
            Err(Failure::Device(cause)) if may_fall_back => Self::fall_back(blueprint, &cause),
            predictor => Ok(Self { blueprint, predictor: predictor?, may_fall_back }),
        }
    }

    /// Runs the model on one slide.
    pub fn predict(
        &mut self,
        files: &impl Files,
        slide: &SlideFiles,
        progress: &dyn Fn(Progress),
    ) -> Result<Prediction, Failure> {
        match guarded(self.predictor.predict(files, slide, progress)) {
            Err(Failure::Device(cause)) if self.may_fall_back => {
                *self = Self::fall_back(self.blueprint, &cause)?;
                self.predict(files, slide, progress)
            }
            outcome => outcome,
        }
    }

    fn on_cpu(blueprint: &'a Blueprint) -> Result<Self, Failure> {
        Ok(Self {
            blueprint,
            predictor: block_on(Predictor::new(blueprint, &Engine::cpu()))?,
            may_fall_back: false,
        })
    }

    fn fall_back(blueprint: &'a Blueprint, cause: &str) -> Result<Self, Failure> {
        eprintln!("warning: going on with the CPU, because the GPU failed: {cause}");
        Self::on_cpu(blueprint)
    }
}

/// Waits for work on a device. burn reports some failures of a GPU by panicking.
fn guarded<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(|| block_on(work)))
        .unwrap_or_else(|_| Err(Failure::Device("it stopped with the panic above".to_owned())))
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
