//! Lists what was dropped, folders and all.

use std::collections::HashSet;

use futures::future::join_all;
use js_sys::{Array, Function, Promise};
use milscope_core::file::{FileRef, Role};
use milscope_core::naming::{fold, is_hidden, is_picture, may_hold_data, slide_name};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use super::{Intake, NamedFile};

/// Among more pictures than this, most are tiles, of which a folder can hold a million.
const FEW_PICTURES: usize = 2000;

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
        let mut pictures = Vec::new();
        while let Some(folder) = folders.pop() {
            match children(folder.unchecked_ref()).await {
                Ok(children) => {
                    let visible = children.into_iter().filter(|child| !is_hidden(&child.name()));
                    let (inner, mut files): (Vec<_>, _) =
                        visible.partition(FileSystemEntry::is_directory);
                    folders.extend(inner);
                    pictures.extend(
                        files.extract_if(.., |file| is_picture(&FileRef::new(0, file.name()))),
                    );
                    intake.take(files).await;
                }
                Err(_) => intake.miss(&folder),
            }
        }
        if pictures.len() > FEW_PICTURES {
            intake.keep_wanted(&mut pictures);
        }
        intake.take(pictures).await;
        intake
    }
}

impl Intake {
    async fn take(&mut self, mut entries: Vec<FileSystemEntry>) {
        // One file of no use is enough to show that a folder was not empty.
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
                    self.files.push(NamedFile {
                        path: path(entry),
                        file: file.unchecked_into(),
                        came_with_folder: true,
                    });
                }
                Err(_) => self.miss(entry),
            }
        }
    }

    /// Keeps the pictures that are named as one of the files taken so far.
    fn keep_wanted(&self, pictures: &mut Vec<FileSystemEntry>) {
        let name = |path: &str, role| fold(slide_name(&FileRef::new(0, path), role));
        let slides: HashSet<_> =
            self.files.iter().map(|file| name(&file.path, Role::Bag)).collect();
        pictures.retain(|picture| slides.contains(&name(&path(picture), Role::Picture)));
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
