//! Hands a file to the user.

use std::time::Duration;

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, BlobPropertyBag, File, HtmlAnchorElement, Url};

/// Has the browser save `bytes` under `name`.
pub fn download(name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    save(name, &Uint8Array::from(bytes))
}

/// Likewise, a file under its own name.
pub fn download_file(file: &File) -> Result<(), JsValue> {
    save(&file.name(), file)
}

fn save(name: &str, contents: &JsValue) -> Result<(), JsValue> {
    // Without a type, some browsers add `.txt`.
    let options = BlobPropertyBag::new();
    options.set_type("application/octet-stream");
    let parts = Array::of1(contents);
    let address = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(
        &parts, &options,
    )?)?;

    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    set_timeout(move || drop(Url::revoke_object_url(&address)), Duration::from_mins(1));
    Ok(())
}
