//! Bytes to text, by the Encoding Standard's `decode`: UTF-8, unless a byte order mark says UTF-16.
//! Whatever is malformed becomes U+FFFD.

use crate::Result;

/// A browser's own decoder spares each visitor the library's 150 kB of tables.
#[cfg(target_family = "wasm")]
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    let blob = web_sys::Blob::new_with_u8_array_sequence(&parts);
    let text = blob.and_then(|blob| web_sys::FileReaderSync::new()?.read_as_text(&blob));
    Ok(text.map_err(|_| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?)
}

#[cfg(not(target_family = "wasm"))]
#[expect(clippy::unnecessary_wraps, reason = "a browser's decoder can fail")]
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}
