//! The WebGPU worker. Unless the address asks for it, no job waits for it to be found, fetched,
//! started or checked: it is given a model in the background, and then takes that model's slides.

use std::cell::RefCell;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use futures::lock::Mutex;
use js_sys::Map;
use milscope_core::messages::{Progress, Request, Response};
use milscope_core::model::ModelRef;

use super::adapter;
use super::post::Post;
use super::program::Program;

pub struct Gpu {
    post: Post,
    is_forced: bool,
    offered: Shared<LocalBoxFuture<'static, Result<(), &'static str>>>,
    failure: RefCell<Option<String>>,
    /// The model that the worker holds and has checked. It is locked while the worker is busy.
    ready_for: Mutex<Option<ModelRef>>,
}

impl Gpu {
    /// Starts looking for an adapter, as `?engine=` allows.
    pub fn look() -> Self {
        let asked = crate::address::query("engine").pop();
        let is_forced = asked.as_deref() == Some("webgpu");
        let offered = async move {
            match asked.as_deref() {
                Some("cpu") => Err("the address asks for it"),
                _ => adapter::probe(is_forced).await,
            }
        };
        let offered = offered.boxed_local().shared();
        leptos::task::spawn_local(offered.clone().map(drop));
        Self {
            post: Post::new(Program::new("worker-gpu")),
            is_forced,
            offered,
            failure: RefCell::default(),
            ready_for: Mutex::default(),
        }
    }

    /// Compiles a model's shaders and checks their results, unless that is done or of no use.
    pub async fn warm_up(&self, model: &ModelRef, files: &Map) {
        if self.is_forced || self.offered.clone().await.is_err() || self.why_never().is_some() {
            return;
        }
        let Some(mut ready_for) = self.ready_for.try_lock() else { return };
        if ready_for.as_ref() != Some(model) {
            let request = Request::Prepare(model.clone(), None);
            let answer = self.post.call(&request, files, &drop).await;
            *ready_for = matches!(answer, Ok(Response::Ready)).then(|| model.clone());
            answer.err().inspect(|cause| self.give_up(cause));
        }
    }

    /// Answers a request that needs a model, unless that is a job for the CPU.
    pub async fn call(
        &self,
        model: &ModelRef,
        request: &Request,
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Option<Result<Response, String>> {
        if self.is_forced {
            self.offered.clone().await.ok()?;
        }
        let mut ready_for = self.ready_for.try_lock().filter(|_| self.why_never().is_none())?;
        // Taken, since a job that is cancelled takes its worker with it.
        let was_ready_for = ready_for.take_if(|own| own == model);
        (was_ready_for.is_some() || self.is_forced).then_some(())?;
        let answer = self.post.call(request, files, progress).await;
        *ready_for = was_ready_for.filter(|_| answer.is_ok());
        Some(answer)
    }

    /// Leaves all further work to the CPU.
    pub fn give_up(&self, cause: &str) {
        self.failure.replace(Some(format!("WebGPU failed: {cause}")));
    }

    /// Why the CPU does all the work, as far as that is known yet.
    pub fn why_never(&self) -> Option<String> {
        let unfit = self.offered.peek().and_then(|offered| offered.err());
        unfit.map(str::to_owned).or_else(|| self.failure.borrow().clone())
    }
}
