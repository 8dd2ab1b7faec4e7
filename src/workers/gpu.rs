//! The WebGPU worker. Unless the address asks for it, no job waits for it to be fetched, started or
//! checked: it is given a model in the background, and takes that model's slides from then on.

use std::cell::{Cell, RefCell};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use js_sys::Map;
use milscope_core::messages::{Request, Response};
use milscope_core::model::ModelRef;

use super::adapter;
use super::post::Post;
use super::program::Program;

pub struct Gpu {
    pub post: Post,
    is_forced: bool,
    offered: Shared<LocalBoxFuture<'static, Result<(), &'static str>>>,
    failure: RefCell<Option<String>>,
    /// The models that have passed their check on it.
    checked: RefCell<Vec<ModelRef>>,
    is_checking: Cell<bool>,
}

impl Gpu {
    /// Looks for an adapter, as `?engine=` allows.
    pub fn look() -> Self {
        let asked = crate::address::query("engine").pop();
        let is_forced = asked.as_deref() == Some("webgpu");
        let offered = async move {
            match asked.as_deref() {
                Some("cpu") => Err("the address asks for it"),
                _ => adapter::probe(is_forced).await,
            }
        };
        Self {
            post: Post::new(Program::new("worker-gpu")),
            is_forced,
            offered: offered.boxed_local().shared(),
            failure: RefCell::default(),
            checked: RefCell::default(),
            is_checking: Cell::default(),
        }
    }

    /// Why a job with this model is not for the GPU, if it is not.
    pub async fn why_not(&self, model: &ModelRef) -> Option<String> {
        let is_ready = || !self.is_checking.get() && self.checked.borrow().contains(model);
        let starting =
            || (!self.is_forced && !is_ready()).then(|| "WebGPU was not ready yet".to_owned());
        self.why_never().await.or_else(starting)
    }

    /// Compiles a model's shaders and checks their results, unless that is done or of no use.
    pub async fn check(&self, model: &ModelRef, files: &Map) {
        let is_of_use = !self.is_forced && self.why_never().await.is_none();
        if !is_of_use || self.checked.borrow().contains(model) || self.is_checking.replace(true) {
            return;
        }
        match self.post.call(&Request::Prepare(model.clone(), None), files, &drop).await {
            Ok(Response::Ready) => self.checked.borrow_mut().push(model.clone()),
            Ok(_) => {}
            Err(cause) => self.give_up(&cause),
        }
        self.is_checking.set(false);
    }

    /// Leaves all further work to the CPU.
    pub fn give_up(&self, cause: &str) {
        self.failure.replace(Some(format!("WebGPU failed: {cause}")));
    }

    async fn why_never(&self) -> Option<String> {
        let unfit = self.offered.clone().await.err().map(str::to_owned);
        unfit.or_else(|| self.failure.borrow().clone())
    }
}
