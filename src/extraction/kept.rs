//! The encoder that the browser keeps for the next visit: its files as they were dropped, in a cache
//! of their own, each under an address that holds its path.

use js_sys::{Array, decode_uri_component, encode_uri_component};
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Cache, CacheStorage, File, Request, Response};

use crate::intake::NamedFile;

/// Browsers store these names, so they must not change.
const CACHE: &str = "milscope encoder";
const BEFORE_PATH: &str = "kept?path=";

/// Replaces whatever is kept. Half an encoder is never left.
pub async fn store(files: Vec<(String, File)>) -> Result<(), JsValue> {
    let forget = async || JsFuture::from(storage()?.delete(CACHE)).await;
    let put_all = async || {
        for (path, file) in files {
            let address = format!("{BEFORE_PATH}{}", encode_uri_component(&path));
            JsFuture::from(
                open().await?.put_with_str(&address, &Response::new_with_opt_blob(Some(&file))?),
            )
            .await?;
        }
        Ok(())
    };
    forget().await?;
    let outcome = put_all().await;
    if outcome.is_err() {
        forget().await?;
    }
    outcome
}

pub async fn load() -> Result<Vec<NamedFile>, JsValue> {
    let mut files = Vec::new();
    if JsFuture::from(storage()?.has(CACHE)).await?.is_falsy() {
        return Ok(files);
    }
    let cache = open().await?;
    for request in
        Array::from(&JsFuture::from(cache.keys()).await?).iter().map(Request::unchecked_from_js)
    {
        let path = String::from(decode_uri_component(
            request.url().rsplit(BEFORE_PATH).next().unwrap_or_default(),
        )?);
        let response: Response =
            JsFuture::from(cache.match_with_request(&request)).await?.dyn_into()?;
        let file = File::new_with_blob_sequence(
            &Array::of1(&JsFuture::from(response.blob()?).await?),
            &path,
        )?;
        files.push(NamedFile { came_with_folder: path.contains('/'), path, file });
    }
    Ok(files)
}

async fn open() -> Result<Cache, JsValue> {
    JsFuture::from(storage()?.open(CACHE)).await?.dyn_into()
}

/// There is none on a host without HTTPS.
fn storage() -> Result<CacheStorage, JsValue> {
    JsValue::from(window().caches()?).dyn_into()
}
