//! The browser's `File`s, read a range at a time so that none is ever in memory whole.

use std::io;

use js_sys::{Map, Uint8Array};
use milscope_core::file::FileRef;
use milscope_engine::Files;
use milscope_formats::{Bytes, ReadAhead, Source};
use wasm_bindgen::JsCast;
use web_sys::{File, FileReaderSync};

use crate::streamed::Streamed;

/// The files that came with a request, by id.
pub struct BrowserFiles(pub Map);

impl Files for BrowserFiles {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        let file =
            self.0.get(&file.id.into()).dyn_into::<File>().map_err(|_| io::ErrorKind::NotFound)?;
        Ok(Bytes::new(Streamed::new(file.clone(), ReadAhead::new(BrowserFile(file)))))
    }
}

struct BrowserFile(File);

impl Source for BrowserFile {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (start, length) = (offset as f64, buffer.len());
        let slice = self.0.slice_with_f64_and_f64(start, start + length as f64);
        let bytes = slice
            .and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice))
            .map(|bytes| Uint8Array::new(&bytes))
            .ok()
            .filter(|bytes| bytes.length() as usize == length)
            .ok_or_else(|| io::Error::other("it was moved or changed after being opened"))?;
        bytes.copy_to(buffer);
        Ok(())
    }
}
