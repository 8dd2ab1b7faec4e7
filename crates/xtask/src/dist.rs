//! `cargo xtask dist`.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use xshell::cmd;

use crate::tools::Tools;
use crate::{announce, build_site};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PAPERS: [&str; 5] =
    ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// Something that is released.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Product {
    Site,
    Cli,
}

/// Writes the archives, each of which unpacks into one folder of its own name.
pub fn run(tools: &Tools, only: Option<Product>) -> Result<()> {
    let root = tools.shell.current_dir();
    if only != Some(Product::Cli) {
        build_site(tools)?;
        pack(&root, &format!("milscope-{VERSION}-site"), &root.join("pkg/site"))?;
    }
    if only != Some(Product::Site) {
        let name = format!("milscope-{VERSION}-{OS}-{ARCH}");
        pack(&root, &name, &build_cli(tools)?)?;
    }
    Ok(())
}

/// Builds the CLI and gives its path.
pub fn build_cli(tools: &Tools) -> Result<PathBuf> {
    announce("Building the CLI");
    cmd!(tools.shell, "cargo build --locked --release -p milscope").run()?;
    tools.cli("release")
}

/// Packs a program, or all that is in a folder, with the project's papers.
fn pack(root: &Path, name: &str, product: &Path) -> Result<()> {
    let path = root.join(format!("pkg/{name}.tar.gz"));
    let mut archive =
        tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    let inside = Path::new(name);
    if product.is_dir() {
        archive.append_dir_all(inside, product)?;
    } else {
        archive
            .append_path_with_name(product, inside.join(product.file_name().unwrap_or_default()))?;
    }
    for paper in PAPERS {
        archive.append_path_with_name(root.join(paper), inside.join(paper))?;
    }
    archive.append_dir_all(inside.join("docs"), root.join("docs"))?;
    archive.into_inner()?.finish()?;
    announce(&format!("Wrote {}", path.display()));
    Ok(())
}
