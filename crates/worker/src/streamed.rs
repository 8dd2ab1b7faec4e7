//! Reads long runs of a `File` as a stream.
//!
//! The browser fills a stream while the worker computes, and into a buffer that is used again. In
//! Chromium that takes a quarter of the processor time of reading the same bytes on demand.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::{ArrayBuffer, Uint8Array};
use milscope_formats::Source;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, ReadableStreamByobReader, ReadableStreamReadResult};

/// A gap of up to this many bytes is read through, which costs less than a new stream.
const LARGEST_SKIP: u64 = 1 << 20;

thread_local! {
    /// Asked of an empty file, since a stream may start to load all of its file as soon as it is made.
    static HAS_STREAMS: bool = Blob::new().and_then(|empty| ReadableStreamByobReader::new(&empty.stream())).is_ok();
}

/// A file with one range of it at hand. Everything else is left to `on_demand`, and so is all of it
/// where the browser has no such streams, or one fails.
pub struct Streamed<S> {
    file: File,
    on_demand: S,
    run: Mutex<Option<Run>>,
}

/// A stream, and the last bytes that it gave.
struct Run {
    reader: Reader,
    /// Where in the file it ends.
    end: u64,
    held: Range<u64>,
    buffer: ArrayBuffer,
}

/// Lets go of the file when dropped.
struct Reader(ReadableStreamByobReader);

impl<S> Streamed<S> {
    pub fn new(file: File, on_demand: S) -> Self {
        Self { file, on_demand, run: Mutex::default() }
    }

    fn run(&self) -> MutexGuard<'_, Option<Run>> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn advance(&self, last: Option<Run>, next: Range<u64>, end: u64) -> Result<Run, JsValue> {
        let leads_on = |run: &Run| {
            (run.held.end..=run.held.end + LARGEST_SKIP).contains(&next.start)
                && next.end <= run.end
        };
        let (reader, end, start, mut buffer) = match last {
            Some(run) if leads_on(&run) => (run.reader, run.end, run.held.end, run.buffer),
            other => {
                let end = end.max(next.end);
                let rest = self.file.slice_with_f64_and_f64(next.start as f64, end as f64)?;
                let reader = Reader(ReadableStreamByobReader::new(&rest.stream())?);
                (
                    reader,
                    end,
                    next.start,
                    other.map_or_else(|| ArrayBuffer::new(0), |run| run.buffer),
                )
            }
        };
        let (size, mut filled) = ((next.end - start) as u32, 0);
        if buffer.byte_length() < size {
            buffer = ArrayBuffer::new(size);
        }
        while filled < size {
            let room = Uint8Array::new_with_byte_offset_and_length(&buffer, filled, size - filled);
            let read = JsFuture::from(reader.0.read_with_array_buffer_view(&room)).await?;
            let given: Uint8Array =
                read.unchecked_into::<ReadableStreamReadResult>().get_value().dyn_into()?;
            if given.length() == 0 {
                return Err("it ended early".into());
            }
            // Each read takes the buffer away, and gives it back as another.
            (buffer, filled) = (given.buffer(), filled + given.length());
        }
        Ok(Run { reader, end, held: start..next.end, buffer })
    }
}

impl<S: Source> Source for Streamed<S> {
    fn size(&self) -> u64 {
        self.on_demand.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match &*self.run() {
            Some(Run { held, buffer: bytes, .. })
                if held.start <= offset && offset + buffer.len() as u64 <= held.end =>
            {
                let start = (offset - held.start) as u32;
                Uint8Array::new_with_byte_offset_and_length(bytes, start, buffer.len() as u32)
                    .copy_to(buffer);
                Ok(())
            }
            _ => self.on_demand.read_at(offset, buffer),
        }
    }

    fn prefetch(&self, next: Range<u64>, end: u64) -> LocalBoxFuture<'_, ()> {
        if !HAS_STREAMS.with(|&has| has) {
            return async {}.boxed_local();
        }
        let last = self.run().take();
        self.advance(last, next, end).map(|run| *self.run() = run.ok()).boxed_local()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // A stream that has failed says so once more.
        wasm_bindgen_futures::spawn_local(JsFuture::from(self.0.cancel()).map(drop));
    }
}
