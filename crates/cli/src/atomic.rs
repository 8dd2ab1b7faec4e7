//! Files that are written whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, anyhow};

/// Writes a file. One that exists is an error, unless it is to be replaced.
pub fn write(path: &Path, bytes: &[u8], replace: bool) -> anyhow::Result<()> {
    match write_beside(path, bytes, replace) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(taken(path)),
        written => written.with_context(|| format!("cannot write {}", path.display())),
    }
}

/// What to say of a file that is in the way.
pub fn taken(path: &Path) -> anyhow::Error {
    anyhow!("{} exists already; choose another name, or replace it with --force.", path.display())
}

fn write_beside(path: &Path, bytes: &[u8], replace: bool) -> io::Result<()> {
    // Made as any new file is, since a temporary one would be for its owner alone.
    let mut draft = tempfile::Builder::new()
        .make_in(path.with_file_name("."), |path| File::create_new(path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    if replace { draft.persist(path) } else { draft.persist_noclobber(path) }?;
    Ok(())
}
