//! Finds out whether WebGPU is worth using, before its engine is fetched.

use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

// `web-sys` has these only behind a compiler flag for unstable APIs.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "gpu"], js_name = requestAdapter)]
    async fn request_adapter(options: &Object) -> Result<JsValue, JsValue>;

    type FeatureSet;

    #[wasm_bindgen(method)]
    fn has(this: &FeatureSet, feature: &str) -> bool;
}

/// Succeeds if the adapter that burn would get is fit for use, and otherwise says why not.
pub async fn probe(accept_software: bool) -> Result<(), &'static str> {
    let options = Object::new();
    Reflect::set(&options, &"powerPreference".into(), &"high-performance".into()).unwrap_throw();
    let adapter = request_adapter(&options).await.ok().filter(JsValue::is_object);
    let adapter = adapter.ok_or("this browser offers no WebGPU")?;

    let get = |object: &JsValue, key: &str| Reflect::get(object, &key.into()).unwrap_or_default();
    // The flag has moved from the adapter to its `info`.
    let holders = [&get(&adapter, "info"), &adapter];
    let is_software = holders.iter().any(|holder| get(holder, "isFallbackAdapter").is_truthy());
    if is_software && !accept_software {
        return Err("this browser's WebGPU runs in software, which is slower");
    }
    // In a browser, burn-wgpu panics on a device that cannot time its own work.
    if !get(&adapter, "features").unchecked_into::<FeatureSet>().has("timestamp-query") {
        return Err("this browser's WebGPU lacks timestamp queries");
    }
    Ok(())
}
