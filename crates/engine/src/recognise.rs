//! Finds out what each file of a batch holds, reading as few of them as it can.

use std::collections::HashMap;

use milscope_core::catalog::{Recognised, SlideTable};
use milscope_core::file::{Entry, FileRef, Role};
use milscope_core::naming;
use milscope_formats::{Error, Result, read_work};

use crate::Files;

/// Up to this many files of one [`Kind`] are all read.
const READ_ALL: usize = 64;
/// Of more than that, this many are read.
const SAMPLES: usize = 8;

/// Sorts a batch of files by what they hold.
///
/// Where a folder has many files that are named alike and a sample of them all hold the same, so
/// are the rest taken to. One that does not is refused when it is first used.
pub fn recognise(files: &impl Files, mut batch: Vec<FileRef>) -> Recognised {
    let folder = batch
        .iter()
        .map(FileRef::folder)
        .min_by_key(|folder| folder.len())
        .map(|path| FileRef::new(0, path));
    let count = batch.len();
    let foreign = batch.iter().find_map(|file| naming::foreign_format(&file.path));
    batch.retain(|file| !file.came_with_folder || naming::may_hold_data(file));
    let mut sorted = Recognised { skipped: count - batch.len(), ..Recognised::default() };

    let presumed = presume(files, &batch);
    for file in batch {
        if let Some(&role) = presumed.get(&file.id) {
            sorted.entries.push(Entry { file, role });
            continue;
        }
        match files
            .contents(&file)
            .and_then(|found| Ok((milscope_formats::recognise(&file, &found)?, found.slides)))
        {
            Ok((_, Some(rows))) => sorted.tables.push(SlideTable::named(file, rows)),
            Ok((Role::Work, _)) => match files.read(&file, read_work) {
                Ok(work) => sorted.works.push((file, work)),
                Err(problem) => sorted.problems.push(problem),
            },
            Ok((role, None)) => sorted.entries.push(Entry { file, role }),
            Err(cause) if is_bystander(&file, &cause) => sorted.skipped += 1,
            Err(cause) => sorted.problems.push(file.problem(cause)),
        }
    }
    if sorted.skipped == count {
        let cause = "This folder holds no slides, features, scores or models; open one with .svs, .tif, .h5, .npy, .npz or .pt files.";
        let cause =
            foreign.map_or(cause.to_owned(), |format| Error::ForeignSlide(format).to_string());
        sorted.problems.extend(folder.map(|folder| folder.problem(cause)));
    }
    sorted
}

/// All that a file's path says about it, apart from its slide's name.
#[derive(PartialEq, Eq, Hash)]
struct Kind<'a> {
    folder: &'a str,
    extension: String,
    markers: [bool; Role::PER_SLIDE.len()],
}

/// The roles of the files that need not be read, by their ids.
fn presume(files: &impl Files, batch: &[FileRef]) -> HashMap<usize, Role> {
    let (pictures, others): (Vec<_>, Vec<_>) =
        batch.iter().partition(|file| file.came_with_folder && naming::is_picture(file));
    let mut kinds: HashMap<_, Vec<_>> = HashMap::new();
    for file in others.into_iter().filter(|file| !naming::may_be_one_of_a_kind(file)) {
        let markers = Role::PER_SLIDE.map(|role| naming::suggests(file, role));
        kinds
            .entry(Kind {
                folder: file.folder(),
                extension: naming::extension(&file.path),
                markers,
            })
            .or_default()
            .push(file);
    }

    let role_of = |file| -> Result<_> { milscope_formats::recognise(file, &files.contents(file)?) };
    let mut presumed = HashMap::from_iter(pictures.iter().map(|file| (file.id, Role::Picture)));
    for alike in kinds.into_values().filter(|alike| alike.len() > READ_ALL) {
        let samples = alike.iter().step_by(alike.len().div_ceil(SAMPLES));
        let mut roles: Vec<_> = samples.filter_map(|file| role_of(file).ok()).collect();
        let are_mostly_sound = roles.len() > SAMPLES / 2;
        roles.dedup();
        if let (&[role], true) = (&roles[..], are_mostly_sound)
            && Role::PER_SLIDE.contains(&role)
        {
            presumed.extend(alike.iter().map(|file| (file.id, role)));
        }
    }
    presumed
}

/// Whether a file is a log, a note or a result that merely lies in a dataset's folder.
fn is_bystander(file: &FileRef, cause: &Error) -> bool {
    let is_wanted = naming::mentions(file, &["label", "coord", "splits.", "export.pkl"]);
    file.came_with_folder
        && match (cause, &*naming::extension(&file.path)) {
            (
                Error::UnknownTable | Error::UnknownFormat | Error::UnknownDocument | Error::Empty,
                "txt",
            )
            | (_, "geojson" | "json" | "xml") => true,
            (Error::UnknownTable | Error::UnknownDocument, "csv" | "tsv")
            | (Error::Pickled | Error::NoKnownParts(_), "pkl") => !is_wanted,
            _ => false,
        }
}
