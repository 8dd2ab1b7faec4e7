//! The code of a kind of worker, fetched and compiled once for all that run it.

use std::cell::RefCell;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use js_sys::{Array, Uint8Array, WebAssembly};
use leptos::prelude::window;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, Response, Url};

pub const BUILD: &str = env!("MILSCOPE_BUILD");

/// A module with one function, whose only instruction of note is `f32x4.relaxed_madd`.
const RELAXED_SIMD_PROBE: &[u8] = b"\0asm\x01\0\0\0\
    \x01\x06\x01\x60\x01\x7b\x01\x7b\
    \x03\x02\x01\0\
    \x0a\x0d\x01\x0b\0\x20\0\x20\0\x20\0\xfd\x85\x02\x0b";

/// A `WebAssembly.Module` that may still be on its way.
pub type Compiling = Shared<LocalBoxFuture<'static, Option<JsValue>>>;

/// One of the site's workers.
pub struct Program {
    name: &'static str,
    module: RefCell<Option<Compiling>>,
}

impl Program {
    pub fn new(name: &'static str) -> Self {
        Self { name, module: RefCell::default() }
    }

    /// The faster of two builds of a worker, if this browser can run that.
    pub fn for_cpu(plain: &'static str, relaxed: &'static str) -> Self {
        let is_relaxed = WebAssembly::validate(&Uint8Array::from(RELAXED_SIMD_PROBE)) == Ok(true);
        Self::new(if is_relaxed { relaxed } else { plain })
    }

    /// Its wasm, which is fetched now unless it has been, or that failed.
    pub fn module(&self) -> Result<Compiling, JsValue> {
        if let Some(module) =
            self.module.borrow().clone().filter(|module| module.peek() != Some(&None))
        {
            return Ok(module);
        }
        let compiled = compile(self.address("_bg.wasm")?).map(Result::ok);
        Ok(self.module.borrow_mut().insert(compiled.boxed_local().shared()).clone())
    }

    /// The address of a script that starts a worker, once that is sent the [module](Self::module).
    ///
    /// It is a blob because a worker started from one inherits the page's content security policy,
    /// while a worker started from a file gets only that of its HTTP headers, which is none.
    pub fn starter(&self) -> Result<String, JsValue> {
        let source = format!(
            "import start from {:?}; \
             onmessage = ({{ data }}) => start({{ module_or_path: data }}).catch(reportError);",
            self.address(".js")?,
        );
        let options = BlobPropertyBag::new();
        options.set_type("text/javascript");
        let blob = Blob::new_with_str_sequence_and_options(&Array::of1(&source.into()), &options)?;
        Url::create_object_url_with_blob(&blob)
    }

    fn address(&self, ending: &str) -> Result<String, JsValue> {
        let page = window().location().href()?;
        Ok(Url::new_with_base(&format!("{}{ending}?{BUILD}", self.name), &page)?.href())
    }
}

/// Not as a stream, which browsers refuse from a host that does not know the type of wasm.
async fn compile(address: String) -> Result<JsValue, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str(&address)).await?.into();
    let bytes = JsFuture::from(response.array_buffer()?).await?;
    JsFuture::from(WebAssembly::compile(&bytes)).await
}
