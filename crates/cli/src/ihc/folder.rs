//! Folders of models and of pictures.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::{Choice, Model, Options};
use milscope_core::naming::{fold, is_hidden, is_picture, stem};
use milscope_core::words;
use milscope_engine::ihc::{describe_network, open_model, read_options};

use crate::atomic;
use crate::disk::Disk;

/// The files in a folder itself, by name.
pub fn list(disk: &mut Disk, folder: &Path) -> anyhow::Result<Vec<FileRef>> {
    let paths = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = paths.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.retain(|path| !path.is_dir());
    paths.sort();
    Ok(paths.iter().map(|path| disk.add(path)).filter(|file| !is_hidden(file.name())).collect())
}

/// The pictures among those, of which there must be one.
pub fn pictures(disk: &mut Disk, folder: &Path) -> anyhow::Result<Vec<FileRef>> {
    let all = Vec::from_iter(list(disk, folder)?.into_iter().filter(is_picture));
    ensure!(!all.is_empty(), "{} holds no PNG, JPEG or TIFF pictures.", folder.display());
    Ok(all)
}

/// Files by their folded stems, or else the first two that share one.
pub fn by_stem(files: &[FileRef]) -> Result<HashMap<String, &FileRef>, [&FileRef; 2]> {
    let mut all = HashMap::new();
    for file in files {
        if let Some(twin) = all.insert(fold(stem(file)), file) {
            return Err([twin, file]);
        }
    }
    Ok(all)
}

/// The model in a folder.
pub fn model(disk: &mut Disk, folder: &Path, choice: &Choice) -> anyhow::Result<Model> {
    let files = list(disk, folder)?;
    ensure!(
        !files.is_empty(),
        "{} holds no files; give the folder that has {}.",
        folder.display(),
        Options::FILE
    );
    if let Some(epoch) = &choice.epoch {
        ensure!(
            files.iter().any(|file| file.name().starts_with(&format!("{epoch}_net_"))),
            "{} has no weights of epoch {epoch}.",
            folder.display()
        );
    }
    Ok(open_model(disk, &files, choice)?)
}

/// Where results are written.
#[derive(Clone)]
pub struct Destination {
    pub folder: PathBuf,
    /// Whether files there may be replaced.
    pub force: bool,
}

impl Destination {
    /// Makes the folder if need be.
    pub fn write(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let path = self.folder.join(name);
        let folder = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        atomic::write(&path, bytes, self.force)
    }

    /// Fails before any work is done, if a file of one of these names could not be written.
    pub fn check(&self, names: impl IntoIterator<Item = String>) -> anyhow::Result<()> {
        let taken = names
            .into_iter()
            .map(|name| self.folder.join(name))
            .find(|path| !self.force && path.exists());
        taken.map_or(Ok(()), |path| Err(atomic::taken(&path)))
    }
}

/// What `milscope info` says of a model's options or of one of its networks.
pub fn describe(
    disk: &Disk,
    file: &FileRef,
    is_network: bool,
) -> Result<Vec<(&'static str, String)>, Problem> {
    if is_network {
        let (design, weights) = describe_network(disk, file)?;
        return Ok(vec![
            ("Network", design.to_string()),
            ("Inputs", format!("{} channels", design.inputs)),
            ("Numbers", words::grouped(weights as u64)),
        ]);
    }
    let options = read_options(disk, file)?;
    let counts = [
        ("Inputs", options.inputs),
        ("Modalities", options.modalities),
        ("Masks", options.masks()),
    ];
    let facts = counts.map(|(name, count)| (name, count.to_string())).into_iter();
    Ok([("Model", options.kind.name().to_owned())]
        .into_iter()
        .chain(facts)
        .chain([("Tiles", format!("{} px", options.size))])
        .collect())
}
