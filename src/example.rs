//! The example that runs on a first visit. Its model is never applied to the user's own slides.

use futures::future::try_join_all;
use gloo::net::http::Request;
use js_sys::{Array, Uint8Array};
use web_sys::File;

use crate::intake::NamedFile;
use crate::workspace::Workspace;

const FILES: [&str; 4] = [
    "idc_model.safetensors",
    "idc_14082.npy",
    "idc_14082_coords.npy",
    "idc_14082_patch_labels.npy",
];

/// Fetches the example and runs it. If it cannot be fetched, the page simply asks for files.
pub async fn show(workspace: Workspace) {
    let files = try_join_all(FILES.map(fetch)).await;
    workspace.open_example(files.unwrap_or_default()).await;
}

async fn fetch(name: &str) -> Result<NamedFile, ()> {
    let response = Request::get(&format!("example/{name}")).send().await.map_err(drop)?;
    let bytes = response.binary().await.ok().filter(|_| response.ok()).ok_or(())?;
    let parts = Array::of1(&Uint8Array::from(bytes.as_slice()));
    File::new_with_u8_array_sequence(&parts, name).map(NamedFile::from).map_err(drop)
}
