//! Lists what was dropped, folders and all.

use futures::future::join_all;
use js_sys::{Array, Function, Promise};
use milscope_core::file::FileRef;
use milscope_core::naming::{is_hidden, may_hold_data};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use super::{Intake, NamedFile};

/// The files of a drop. A browser gives access only during the event, so call this there.
pub fn list(data: &DataTransfer) -> impl Future<Output = Intake> + use<> {
    let (mut intake, mut folders) = (Intake::default(), Vec::new());
    let items = data.items();
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match item.webkit_get_as_entry().ok().flatten() {
            Some(entry) if entry.is_directory() => folders.push(entry),
            _ => intake.files.extend(item.get_as_file().ok().flatten().map(NamedFile::from)),
        }
    }
    async move {
        while let Some(folder) = folders.pop() {
            match children(folder.unchecked_ref()).await {
                Ok(children) => {
                    let visible = children.into_iter().filter(|child| !is_hidden(&child.name()));
                    let (inner, files): (Vec<_>, _) =
                        visible.partition(FileSystemEntry::is_directory);
                    folders.extend(inner);
                    intake.take(files).await;
                }
                Err(_) => intake.miss(&folder),
            }
        }
        intake
    }
}

impl Intake {
    async fn take(&mut self, mut entries: Vec<FileSystemEntry>) {
        // A folder can hold a million tiles. One is enough to show that it was not empty.
        let mut is_first = true;
        entries.retain(|entry| {
            std::mem::take(&mut is_first) || may_hold_data(&FileRef::new(0, entry.name()))
        });

        let files = entries.iter().map(|entry| {
            let entry: &FileSystemFileEntry = entry.unchecked_ref();
            outcome(|done, failed| {
                entry.file_with_callback_and_callback(done, failed);
                Ok(())
            })
        });
        for (entry, file) in entries.iter().zip(join_all(files).await) {
            match file {
                Ok(file) => {
                    self.files.push(NamedFile { path: path(entry), file: file.unchecked_into() });
                }
                Err(_) => self.miss(entry),
            }
        }
    }

    fn miss(&mut self, entry: &FileSystemEntry) {
        let cause = "The browser could not read this; check that it is not a link and that you may read it.";
        self.problems.push(FileRef::new(0, path(entry)).problem(cause));
    }
}

/// A reader gives a folder's entries a hundred or so at a time, and then none.
async fn children(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let (reader, mut children) = (folder.create_reader(), Vec::new());
    loop {
        let next =
            outcome(|done, failed| reader.read_entries_with_callback_and_callback(done, failed));
        let next: Array = next.await?.unchecked_into();
        if next.length() == 0 {
            return Ok(children);
        }
        children.extend(next.into_iter().map(JsCast::unchecked_into));
    }
}

/// Awaits a call that takes one callback for success and one for failure.
fn outcome(call: impl Fn(&Function, &Function) -> Result<(), JsValue>) -> JsFuture {
    JsFuture::from(Promise::new(&mut |done, failed| {
        if let Err(error) = call(&done, &failed) {
            drop(failed.call1(&JsValue::NULL, &error));
        }
    }))
}

fn path(entry: &FileSystemEntry) -> String {
    entry.full_path().trim_start_matches('/').to_owned()
}
