//! The worker's end of its line to the page.

use futures::Stream;
use futures::channel::mpsc;
use js_sys::{Array, Uint8Array};
use milscope_core::messages::{Response, decode, encode};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::files::BrowserFiles;

/// Tells the page that this worker is ready, and yields its requests.
pub fn open<R: DeserializeOwned + 'static>() -> impl Stream<Item = (R, BrowserFiles)> + Unpin {
    let (sender, requests) = mpsc::unbounded();
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        let files = BrowserFiles(message.get(1).unchecked_into());
        match decode(&message.get(0).unchecked_into::<Uint8Array>().to_vec()) {
            Some(request) => drop(sender.unbounded_send((request, files))),
            None => report_failure("its request could not be read"),
        }
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    scope().post_message(&env!("MILSCOPE_BUILD").into()).unwrap_throw();
    requests
}

/// Sends a response, handing its buffer over without a further copy.
pub fn send(response: &Response) {
    let bytes = Uint8Array::from(encode(response).as_slice());
    let handed_over = Array::of1(&bytes.buffer());
    scope().post_message_with_transfer(&bytes, &handed_over).unwrap_throw();
}

/// Tells the page to replace this worker.
pub fn report_failure(cause: &str) {
    send(&Response::Failed(cause.lines().next().unwrap_or_default().to_owned()));
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
