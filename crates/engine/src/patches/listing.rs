//! From some files to the patches in them, with their labels and splits.

use milscope_core::catalog::{Recognised, SlideTable};
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::naming::{extension, fold, is_hidden, is_picture, mentions, stem};
use milscope_core::patches::{Patch, Place, is_about, label};
use milscope_core::words::grouped;
use milscope_formats::{Contents, Stack, unzip};

use crate::files::Opened;
use crate::{Files, recognise};

/// What was found among some files.
#[derive(Default)]
pub struct Listing {
    /// In the order of their files. None has been read, so a picture may yet turn out to be a slide.
    pub patches: Vec<Patch>,
    /// The files that could not be used.
    pub problems: Vec<Problem>,
    /// What the user should know of how the others were read.
    pub remarks: Vec<Problem>,
}

/// The tables that have been read, and the files that might have been such tables.
#[derive(Default)]
struct Tables {
    read: Vec<SlideTable>,
    candidates: Vec<FileRef>,
}

/// Lists the patches in a `batch` of files. Folders from `root` up say nothing about them.
pub fn list(files: &impl Files, mut batch: Vec<FileRef>, root: &str) -> Listing {
    batch
        .retain(|file| !(file.came_with_folder && (is_hidden(file.name()) || is_submission(file))));
    // `recognise` passes over what lies in folders with names such as `masks`, which may be classes.
    let (pictures, mut others): (Vec<_>, Vec<_>) = batch.into_iter().partition(is_picture);
    let mut patches = Vec::from_iter(pictures.iter().map(|file| Patch::new(file, Place::Whole)));
    // Beside pictures, an archive is most likely what they were unpacked from.
    for file in
        others.iter_mut().filter(|file| pictures.is_empty() && extension(&file.path) == "zip")
    {
        file.came_with_folder = false;
    }

    let (count, candidates) =
        (others.len(), others.iter().filter(|file| is_table(file)).cloned().collect());
    let Recognised { entries, tables, mut problems, skipped, .. } = recognise(files, others);
    if !pictures.is_empty() && skipped == count {
        problems.clear();
    }
    let mut tables = Tables { read: tables, candidates };
    let holders =
        Vec::from_iter(entries.iter().filter(|own| own.role == Role::Patches).map(|own| &own.file));
    for entry in &entries {
        match entry.role {
            Role::Picture => patches.push(Patch::new(&entry.file, Place::Whole)),
            Role::Patches => match within(files, &entry.file, &holders, &mut tables) {
                Ok(found) => patches.extend(found),
                Err(problem) => problems.push(problem),
            },
            role if !entry.file.came_with_folder => {
                problems
                    .push(entry.file.problem(format_args!("This file holds {role}, not patches.")));
            }
            _ => {}
        }
    }
    tables.read.retain(|table| is_about(table, &patches));
    match label(&mut patches, &tables.read, root) {
        Ok(remark) => {
            Listing { remarks: tables.unused(&patches).chain(remark).collect(), patches, problems }
        }
        Err(problem) => Listing { problems: vec![problem], ..Listing::default() },
    }
}

impl Tables {
    /// Rows of an array have no names, so no table is missed beside those.
    fn unused(&self, patches: &[Patch]) -> impl Iterator<Item = Problem> {
        let are_named = patches.iter().any(Patch::is_picture);
        let unused = self
            .candidates
            .iter()
            .filter(move |&file| are_named && self.read.iter().all(|table| table.file != *file));
        unused.map(|file| {
            file.problem("This table gives no labels or splits here; for that it needs a column id that names the patches, and no columns x and y.")
        })
    }
}

fn is_table(file: &FileRef) -> bool {
    matches!(&*extension(&file.path), "csv" | "tsv")
}

/// Kaggle's `sample_submission.csv` gives each test patch the label 0.
fn is_submission(file: &FileRef) -> bool {
    is_table(file) && mentions(file, &["submission"])
}

/// The patches in one of the `holders`. Any tables in it are added to the others.
fn within(
    files: &impl Files,
    file: &FileRef,
    holders: &[&FileRef],
    tables: &mut Tables,
) -> Result<Vec<Patch>, Problem> {
    let opened = Opened::new(files, file)?;
    if opened.contents.document.is_some() {
        return in_archive(files, file, tables);
    }
    let Some(stack) = opened.read(Stack::open)? else { return Ok(Vec::new()) };
    let name = fold(stem(file));
    let twin = holders.iter().find(|other| {
        other.folder() == file.folder()
            && name
                .strip_suffix('x')
                .is_some_and(|start| fold(stem(other)).strip_suffix('y') == Some(start))
    });
    let source = twin.map_or_else(|| Ok(opened.clone()), |twin| Opened::new(files, twin))?;
    let mut labels = source.read(Stack::read_labels)?.map(Vec::into_iter);
    if let Some(count) =
        labels.as_ref().map(ExactSizeIterator::len).filter(|&count| count != stack.count())
    {
        return Err(source.file.problem(format_args!(
            "This has {} labels, but {} has {} patches; use the two files of one split.",
            grouped(count as u64),
            file.name(),
            grouped(stack.count() as u64)
        )));
    }
    let patch = |row| Patch {
        label: labels.as_mut().and_then(Iterator::next),
        ..Patch::new(file, Place::Row(row))
    };
    Ok((0..stack.count()).map(patch).collect())
}

fn in_archive(
    files: &impl Files,
    file: &FileRef,
    tables: &mut Tables,
) -> Result<Vec<Patch>, Problem> {
    let mut patches = Vec::new();
    for (path, bytes) in files.read(file, unzip)? {
        let member = FileRef::new(0, format!("{}/{path}", file.path));
        if path.split('/').any(|name| name != "." && is_hidden(name)) {
            continue;
        }
        if is_picture(&member) {
            patches.push(Patch::new(file, Place::Member(path)));
        } else if is_table(&member) && !is_submission(&member) {
            tables.candidates.push(member.clone());
            match Contents::open(&bytes) {
                Ok(contents) => {
                    tables.read.extend(contents.slides.map(|rows| SlideTable::named(member, rows)));
                }
                Err(milscope_formats::Error::UnknownTable) => {}
                Err(cause) => return Err(member.problem(cause)),
            }
        }
    }
    Ok(patches)
}
