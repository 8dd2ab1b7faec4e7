//! A place for one worker, which is started when needed and replaced when it fails.

use std::cell::Cell;
use std::rc::Rc;

use futures::FutureExt;
use js_sys::Map;
use milscope_core::messages::{Message, Progress, Response};

use super::link::Link;
use super::program::Program;

/// Dropping the future of a call stops the worker.
pub struct Post {
    program: Rc<Program>,
    idle: Cell<Option<Link>>,
}

impl Post {
    pub fn new(program: impl Into<Rc<Program>>) -> Self {
        Self { program: program.into(), idle: Cell::default() }
    }

    /// Has the worker's code fetched and compiled ahead of its first request.
    pub fn fetch(&self) {
        if let Ok(module) = self.program.module() {
            leptos::task::spawn_local(module.map(drop));
        }
    }

    /// Starts the worker ahead of its first request.
    pub fn warm_up(&self) {
        self.idle.set(self.take().ok());
    }

    /// The worker's final response, or else why it failed.
    pub async fn call(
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
    pub async fn call_twice(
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

    fn take(&self) -> Result<Link, String> {
        self.idle.take().map_or_else(|| Link::start(&self.program), Ok)
    }
}
