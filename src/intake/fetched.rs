//! Files from the page's own site: the example's, and those that `?open=` names.

use futures::future::join_all;
use js_sys::{Array, decode_uri_component};
use leptos::prelude::{location, window};
use milscope_core::file::FileRef;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, Response, Url};

use super::{Intake, NamedFile};

/// Fetches files by their addresses, relative to the page's. Each keeps its folders, by which it
/// may be paired.
pub async fn fetch(addresses: impl IntoIterator<Item = String>) -> Intake {
    let outcomes = addresses.into_iter().map(async |address| {
        let refuse = |cause| FileRef::new(0, &address).problem(cause);
        let url = Url::new_with_base(&address, &location().href().unwrap_or_default()).ok();
        let url = url.filter(|url| Ok(url.origin()) == location().origin()).ok_or_else(|| {
            refuse("This is on another site, and the page fetches only from its own; put the file beside the page.")
        })?;
        file(&url).await.map_err(|_| refuse("This file could not be fetched; check the link."))
    });
    let mut intake = Intake::default();
    for outcome in join_all(outcomes).await {
        match outcome {
            Ok(file) => intake.files.push(file),
            Err(problem) => intake.problems.push(problem),
        }
    }
    intake
}

async fn file(url: &Url) -> Result<NamedFile, JsValue> {
    let response: Response =
        JsFuture::from(window().fetch_with_str(&url.href())).await?.unchecked_into();
    let content = JsFuture::from(response.ok().then(|| response.blob()).ok_or("refused")??).await?;

    let [page, path] = [location().pathname()?, url.pathname()]
        .map(|path| decode_uri_component(&path).map(String::from));
    let (page, path) = (page?, path?);
    let folder = page.trim_end_matches(|c| c != '/');
    let path = path.strip_prefix(folder).unwrap_or(&path).to_owned();
    let file = File::new_with_blob_sequence(&Array::of1(&content), &path)?;
    Ok(NamedFile { path, file, came_with_folder: false })
}
