//! The page's end of its line to one worker.

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use gloo::events::EventListener;
use js_sys::{Array, Map, Uint8Array};
use milscope_core::messages::{Message, Progress, Response, decode, encode};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ErrorEvent, MessageEvent, Url, Worker, WorkerOptions, WorkerType};

use super::program::{BUILD, Program};

const NOT_FETCHED: &str = "its code could not be fetched";

/// A running worker, which is terminated when this is dropped.
pub struct Link {
    worker: Worker,
    script: String,
    ready: bool,
    news: UnboundedReceiver<Result<News, String>>,
    _listeners: [EventListener; 2],
}

enum News {
    Ready,
    Response(Response),
}

impl Link {
    /// Starts fetching and running a worker. Errors, here and below, say why it failed.
    pub fn start(program: &Program) -> Result<Self, String> {
        let module = program.module().map_err(describe)?;
        let script = program.starter().map_err(describe)?;
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(&script, &options).map_err(describe)?;

        let (sender, news) = mpsc::unbounded();
        let listen = |kind, interpret: fn(&web_sys::Event) -> Result<News, String>| {
            let sender = sender.clone();
            EventListener::new(&worker, kind, move |event| {
                drop(sender.unbounded_send(interpret(event)));
            })
        };
        let listeners = [listen("message", message), listen("error", crash)];
        let starting = worker.clone();
        leptos::task::spawn_local(async move {
            if module.await.is_none_or(|module| starting.post_message(&module).is_err()) {
                drop(sender.unbounded_send(Err(NOT_FETCHED.to_owned())));
            }
        });
        Ok(Self { worker, script, ready: false, news, _listeners: listeners })
    }

    /// Sends a request and waits for its final response.
    pub async fn call(
        &mut self,
        request: &impl Message,
        files: &Map,
        progress: &dyn Fn(Progress),
    ) -> Result<Response, String> {
        while !self.ready {
            self.ready = matches!(self.next().await?, News::Ready);
        }
        let bytes = Uint8Array::from(encode(request).as_slice());
        self.worker.post_message(&Array::of2(&bytes, files)).map_err(describe)?;
        loop {
            match self.next().await? {
                News::Response(Response::Progress(so_far)) => progress(so_far),
                News::Response(response) => return Ok(response),
                News::Ready => {}
            }
        }
    }

    async fn next(&mut self) -> Result<News, String> {
        self.news.next().await.unwrap_or_else(|| Err("it stopped".to_owned()))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.terminate();
        Url::revoke_object_url(&self.script).unwrap_or_default();
    }
}

fn message(event: &web_sys::Event) -> Result<News, String> {
    let data = event.unchecked_ref::<MessageEvent>().data();
    match data.as_string().as_deref() {
        Some(BUILD) => Ok(News::Ready),
        Some(_) => Err("Milscope has been updated since this page was loaded".to_owned()),
        None => match decode(&data.unchecked_into::<Uint8Array>().to_vec()) {
            Some(Response::Failed(cause)) => Err(cause),
            Some(response) => Ok(News::Response(response)),
            None => Err("its answer could not be read".to_owned()),
        },
    }
}

fn crash(event: &web_sys::Event) -> Result<News, String> {
    let thrown = event.dyn_ref().map(ErrorEvent::message);
    Err(thrown.unwrap_or_else(|| NOT_FETCHED.to_owned()))
}

fn describe(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Object>().to_string().into()
}
