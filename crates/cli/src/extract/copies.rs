//! `--also`: a bag once more, where another tool looks for it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::ValueEnum;
use milscope_core::file::FileRef;
use milscope_engine::Files;
use milscope_formats::{Bag, read_layout, write};

use super::save;
use crate::disk::Disk;

#[derive(Clone, Copy, ValueEnum)]
pub enum Tool {
    /// `pt_files/NAME.pt`
    Clam,
    /// `torchmil/features/NAME.npy` and `torchmil/coords/NAME.npy`
    Torchmil,
}

impl Tool {
    /// Writes a slide's files, unless they are there.
    pub fn copy(self, disk: &Disk, file: &FileRef, out: &Path, name: &str) -> anyhow::Result<()> {
        let paths = self.paths(out, name);
        if paths.iter().all(|path| path.exists()) {
            return Ok(());
        }
        let contents = disk.contents(file)?;
        let bag = Bag::open(&contents)?;
        let (features, patches) = (bag.read_all()?, bag.patches().count());
        let files = match self {
            Self::Clam => vec![write::torch(&features, bag.width())?],
            Self::Torchmil => {
                let layout = read_layout(file, &contents, bag.patches())?;
                let coords =
                    layout.corners().iter().flat_map(|corner| [corner.x as i64, corner.y as i64]);
                vec![
                    write::npy(features, &[patches, bag.width()]),
                    write::npy(coords, &[patches, 2]),
                ]
            }
        };
        paths.iter().zip(files).try_for_each(|(path, bytes)| save(path, &bytes))
    }

    /// A slide's files.
    pub fn paths(self, out: &Path, name: &str) -> Vec<PathBuf> {
        match self {
            Self::Clam => vec![out.join(format!("pt_files/{name}.pt"))],
            Self::Torchmil => ["features", "coords"]
                .map(|part| out.join(format!("torchmil/{part}/{name}.npy")))
                .into(),
        }
    }

    /// Those that have a copy of a slide's bag.
    pub fn with_copy(out: &Path, name: &str) -> impl Iterator<Item = Self> {
        let has_copy = move |tool: &Self| tool.paths(out, name).iter().any(|path| path.exists());
        Self::value_variants().iter().copied().filter(has_copy)
    }

    /// Takes away its copy of a bag that is about to be replaced.
    pub fn remove(self, out: &Path, name: &str) -> anyhow::Result<()> {
        self.paths(out, name).iter().try_for_each(|path| match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot replace {}", path.display())),
        })
    }
}
