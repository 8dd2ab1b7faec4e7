//! Gives the page and its workers one `MILSCOPE_BUILD`, a hash of the workers' sources.
//!
//! Trunk puts no hash in a worker's file name, so a browser's cache or a new deployment could
//! pair a page with a worker that speaks differently. The id rules that out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SOURCES: [&str; 11] = [
    "Cargo.lock",
    "crates/core/src",
    "crates/formats/src",
    "crates/kernels/src",
    "crates/models/src",
    "crates/phantom/src",
    "crates/slides/src",
    "crates/engine/src",
    "crates/render/src",
    "crates/export/src",
    "crates/worker/src",
];

fn main() -> io::Result<()> {
    // Relative, so that Cargo watches this checkout even if another has used its target folder.
    let is_root = |folder: &&Path| folder.join("trunk.toml").exists();
    let root =
        [".", "../.."].map(Path::new).into_iter().find(is_root).ok_or(io::ErrorKind::NotFound)?;

    let mut hasher = DefaultHasher::new();
    for source in SOURCES.map(|source| root.join(source)) {
        println!("cargo::rerun-if-changed={}", source.display());
        hash(&source, &mut hasher)?;
    }
    println!("cargo::rustc-env=MILSCOPE_BUILD={:016x}", hasher.finish());

    // Stripping would remove this section too, from which wasm-bindgen learns what it may use.
    if env::var("TARGET").is_ok_and(|target| target.starts_with("wasm")) {
        println!("cargo::rustc-link-arg=--keep-section=target_features");
        // For `xtask`, which splits the page's code by them.
        if env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "milscope-page") {
            println!("cargo::rustc-link-arg=--emit-relocs");
        }
    }
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut children: Vec<PathBuf> = entries.collect::<io::Result<_>>()?;
    children.sort();
    children.iter().try_for_each(|child| hash(child, hasher))
}
