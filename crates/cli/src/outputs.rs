//! `--out`: a heatmap and a table of patches for each slide.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::ValueEnum;
use milscope_core::attention::Scale;
use milscope_core::naming::fold;
use milscope_core::prediction::Prediction;
use milscope_formats::export;
use milscope_render::figure;

use crate::terminal::printable;

/// The value of `--scale`.
#[derive(Clone, Copy, ValueEnum)]
pub enum ScaleName {
    /// By rank within the slide; every slide has hot patches
    Percentile,
    /// In proportion to the share of attention
    Linear,
}

/// A folder that results are written to.
pub struct Outputs {
    folder: PathBuf,
    scale: Scale,
    taken: HashSet<String>,
}

impl Outputs {
    /// Creates the folder if need be.
    pub fn create(folder: &Path, scale: ScaleName) -> anyhow::Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self {
            folder: folder.to_owned(),
            scale: match scale {
                ScaleName::Percentile => Scale::Percentile,
                ScaleName::Linear => Scale::Linear,
            },
            taken: HashSet::new(),
        })
    }

    /// Writes `NAME_attention.csv` and `NAME_attention.png`, the latter for the main branch, and
    /// `NAME_attention_B.png` for each other branch.
    pub fn write(&mut self, prediction: &Prediction) -> anyhow::Result<()> {
        let stem = format!("{}_attention", self.claim(&prediction.name));
        self.save(&format!("{stem}.csv"), |out| Ok(export::write_patches(prediction, out)?))?;
        for branch in 0..prediction.branches.len() {
            let Some(image) = figure::draw(prediction, branch, self.scale) else {
                let name = printable(&prediction.name);
                eprintln!("note: {name} has no coordinates, so it has a table but no heatmap.");
                break;
            };
            let name = if branch == prediction.main_branch() {
                format!("{stem}.png")
            } else {
                format!("{stem}_{branch}.png")
            };
            self.save(&name, |out| Ok(figure::write_png(&image, out)?))?;
        }
        Ok(())
    }

    /// `name`, or `name-2` and so on if an earlier slide of this run had it.
    fn claim(&mut self, name: &str) -> String {
        let (mut candidate, mut number) = (name.to_owned(), 1);
        while !self.taken.insert(fold(&candidate)) {
            number += 1;
            candidate = format!("{name}-{number}");
        }
        candidate
    }

    fn save(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let path = self.folder.join(name);
        let save = || {
            let mut out = BufWriter::new(File::create(&path)?);
            write(&mut out)?;
            anyhow::Ok(out.flush()?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }
}
