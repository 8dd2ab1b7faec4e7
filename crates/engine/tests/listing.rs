//! A large dataset is listed and paired from its names and a few of its files.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::cell::Cell;
use std::path::Path;
use std::{fs, io};

use milscope_core::catalog::Catalog;
use milscope_core::file::{FileRef, Role};
use milscope_engine::{Files, recognise};
use milscope_formats::Bytes;

/// Paths, each with the fixture that stands in for its contents.
#[derive(Default)]
struct Dataset {
    files: Vec<(String, &'static str)>,
    opened: Cell<usize>,
}

impl Dataset {
    fn with(mut self, count: usize, pattern: &str, fixture: &'static str) -> Self {
        self.files.extend((0..count).map(|n| (pattern.replace('#', &n.to_string()), fixture)));
        self
    }

    fn list(&self) -> Vec<FileRef> {
        let files = self.files.iter().enumerate();
        files
            .map(|(id, (path, _))| FileRef { came_with_folder: true, ..FileRef::new(id, path) })
            .collect()
    }
}

impl Files for Dataset {
    fn open(&self, file: &FileRef) -> io::Result<Bytes> {
        self.opened.update(|opened| opened + 1);
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/mil");
        Ok(Bytes::new(fs::read(fixtures.join(self.files[file.id].1))?))
    }
}

#[test]
fn ten_thousand_slides_are_paired_without_being_read() {
    let dataset = Dataset::default()
        .with(10_000, "d/s#.pt", "bag/tensor.pt")
        .with(1, "d/model.pt", "torch/bare.pt")
        .with(10_000, "d/s#_coords.npy", "slide/slide_coords.npy")
        .with(10_001, "d/labels/s#.npy", "slide/slide_label.npy")
        .with(10_000, "d/masks/s#.jpg", "missing");
    let mut catalog = Catalog::default();
    let added = catalog.add(recognise(&dataset, dataset.list()));

    assert!(dataset.opened.get() < 30, "{} files were opened", dataset.opened.get());
    assert_eq!((added.slides.len(), added.models.len(), added.problems), (10_000, 1, vec![]));
    for slide in &added.slides {
        assert_eq!(
            slide.companion(Role::Coords).unwrap().path,
            format!("d/{}_coords.npy", slide.name)
        );
        assert_eq!(
            slide.companion(Role::SlideLabel).unwrap().path,
            format!("d/labels/{}.npy", slide.name)
        );
    }
    assert_eq!(
        Vec::from_iter(catalog.unpaired().map(|entry| &entry.file.path)),
        ["d/labels/s10000.npy"]
    );
}

#[test]
fn files_named_alike_that_hold_different_things_are_all_read() {
    let dataset = Dataset::default().with(70, "d/a#.h5", "bag/rows.h5").with(
        70,
        "d/b#.h5",
        "clam/patches/a.h5",
    );
    let roles = recognise(&dataset, dataset.list()).entries.into_iter().map(|entry| entry.role);
    assert_eq!(Vec::from_iter(roles), [[Role::Bag; 70], [Role::Coords; 70]].concat());
}
