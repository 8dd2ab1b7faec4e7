//! The page's end of its line to one worker.

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use gloo::events::EventListener;
use js_sys::{Array, Map, Uint8Array};
use leptos::prelude::window;
use milscope_core::messages::{Message, Progress, Response, decode, encode};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{
    Blob, BlobPropertyBag, ErrorEvent, MessageEvent, Url, Worker, WorkerOptions, WorkerType,
};

const BUILD: &str = env!("MILSCOPE_BUILD");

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
    pub fn start(program: &str) -> Result<Self, String> {
        let script = starter_script(program).map_err(describe)?;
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

/// The address of a script that starts a worker.
///
/// It is a blob because a worker started from one inherits the page's content security policy,
/// while a worker started from a file gets only that of its HTTP headers, which is none.
fn starter_script(name: &str) -> Result<String, JsValue> {
    let page = window().location().href()?;
    let address = |ending| Url::new_with_base(&format!("{name}{ending}?{BUILD}"), &page);
    let (glue, wasm) = (address(".js")?.href(), address("_bg.wasm")?.href());
    let source = format!(
        "import start from {glue:?}; start({{ module_or_path: {wasm:?} }}).catch(reportError);"
    );

    let options = BlobPropertyBag::new();
    options.set_type("text/javascript");
    let blob = Blob::new_with_str_sequence_and_options(&Array::of1(&source.into()), &options)?;
    Url::create_object_url_with_blob(&blob)
}

fn message(event: &web_sys::Event) -> Result<News, String> {
    let data = event.unchecked_ref::<MessageEvent>().data();
    match data.as_string().as_deref() {
        Some(BUILD) => Ok(News::Ready),
        Some(_) => Err("Milscope has been updated since this page was loaded".to_owned()),
        None => match decode(&data.unchecked_into::<Uint8Array>().to_vec()) {
            Ok(Response::Failed(cause)) => Err(cause),
            Ok(response) => Ok(News::Response(response)),
            Err(cause) => Err(cause.to_string()),
        },
    }
}

fn crash(event: &web_sys::Event) -> Result<News, String> {
    let thrown = event.dyn_ref().map(ErrorEvent::message);
    Err(thrown.unwrap_or_else(|| "its code could not be fetched".to_owned()))
}

fn describe(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Object>().to_string().into()
}
