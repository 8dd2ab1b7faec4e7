//! The folder that training writes: DeepLIIF's files, and beside them what it takes to go on.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use milscope_core::file::FileRef;
use milscope_core::ihc::{Choice, Options};
use milscope_core::naming::extension;
use milscope_engine::ihc::read_options;
use milscope_engine::train::gan::{Contest, Losses, Plan, Saved};
use pollster::block_on;
use serde::de::DeserializeOwned;

use super::folder::{self, Destination};
use crate::disk::Disk;

/// Has each finished epoch's mean losses.
const LOG: &str = "losses.json";
/// Has the options that a run must repeat to go on.
const SETTINGS: &str = "settings.json";
/// A save is put together in this folder, and is whole once that has its log.
const DRAFT: &str = ".saving";

/// The sum of each loss in one epoch, and the number of its terms.
#[derive(Default)]
pub struct Means(BTreeMap<String, (f64, u32)>);

impl Means {
    pub fn add(&mut self, prefix: &str, losses: Losses) {
        for (name, loss) in losses {
            let (sum, count) = self.0.entry(format!("{prefix}{name}")).or_default();
            (*sum, *count) = (*sum + f64::from(loss), *count + 1);
        }
    }

    fn each(&self) -> impl Iterator<Item = (String, f64)> {
        self.0.iter().map(|(name, &(sum, count))| (name.clone(), sum / f64::from(count)))
    }

    /// Those that tell how training goes: the totals, and how far pictures are from the real ones.
    pub fn summary(&self) -> String {
        let telling = self
            .each()
            .filter(|(name, _)| ["total", "L1", "cycle"].iter().any(|word| name.contains(word)));
        Vec::from_iter(telling.map(|(name, mean)| format!("{name} {mean:.3}"))).join("  ")
    }
}

pub struct Checkpoints {
    folder: PathBuf,
    /// Those that were there when it was opened.
    files: Vec<FileRef>,
    log: Vec<BTreeMap<String, f64>>,
    settings: BTreeMap<String, String>,
}

impl Checkpoints {
    /// Those of the model in a folder, which is there if and only if training is to go on.
    pub fn stored_options(
        disk: &mut Disk,
        path: &Path,
        goes_on: bool,
    ) -> anyhow::Result<Option<Options>> {
        let files = Self::open(disk, path)?.files;
        let options = files.iter().find(|file| file.name() == Options::FILE);
        if !goes_on {
            let is_taken =
                options.is_some() || files.iter().any(|file| extension(&file.path) == "pth");
            ensure!(
                !is_taken,
                "{} holds a model already; go on with --continue-train, or choose another --name.",
                path.display()
            );
            return Ok(None);
        }
        let script = files.iter().find(|file| extension(&file.path) == "pt");
        ensure!(
            script.is_none(),
            "The .pt files in {} would be run in the place of the new weights; move them away.",
            path.display()
        );
        Ok(Some(read_options(
            disk,
            options.with_context(|| format!("{} holds no model to go on with.", path.display()))?,
        )?))
    }

    pub fn open(disk: &mut Disk, path: &Path) -> anyhow::Result<Self> {
        settle(path)?;
        let files = if path.exists() { folder::list(disk, path)? } else { Vec::new() };
        Ok(Self {
            folder: path.to_owned(),
            files,
            log: read(&path.join(LOG))?,
            settings: read(&path.join(SETTINGS))?,
        })
    }

    /// The number that are finished.
    pub fn epochs(&self) -> usize {
        self.log.len()
    }

    /// Fails if it holds a model that had other `settings`, or that lacks one of a plan's networks.
    pub fn begin(
        &mut self,
        plan: &Plan,
        settings: impl Iterator<Item = (&'static str, String)>,
    ) -> anyhow::Result<()> {
        for (key, value) in settings {
            if let Some(old) =
                self.settings.insert(key.to_owned(), value.clone()).filter(|old| *old != value)
            {
                bail!(
                    "This model was trained with {key} {old}, not {value}; repeat the options of its training, or change them in its {SETTINGS} too."
                );
            }
        }
        let missing =
            plan.cast().into_iter().flatten().find(|(name, _)| self.saved(name).is_none());
        let missing = missing.filter(|_| self.file(Options::FILE).is_some());
        missing.map_or(Ok(()), |(name, _)| {
            Err(anyhow::anyhow!(
                "Training cannot go on without {}.",
                self.folder.join(Choice::default().state_file(&name)).display()
            ))
        })
    }

    /// The files of a network, if it has been saved.
    pub fn saved(&self, network: &str) -> Option<Saved<FileRef>> {
        Some((
            self.file(&Choice::default().state_file(network))?,
            self.file(&optimiser_file(network)),
        ))
    }

    pub fn note(&mut self, means: &Means) {
        self.log.push(means.each().collect());
    }

    /// Saves all that has been noted. Weights that `are_kept` go under their epoch's number too.
    pub fn save(&self, contest: &Contest, options: &str, are_kept: bool) -> anyhow::Result<()> {
        let draft = Destination { folder: self.folder.join(DRAFT), force: true };
        let numbered = are_kept
            .then(|| Choice { epoch: Some(self.epochs().to_string()), ..Choice::default() });
        block_on(contest.save(|name, (weights, optimiser)| {
            numbered
                .iter()
                .chain([&Choice::default()])
                .try_for_each(|choice| draft.write(&choice.state_file(name), &weights))?;
            optimiser.iter().try_for_each(|bytes| draft.write(&optimiser_file(name), bytes))
        }))?;
        if self.file(Options::FILE).is_none() {
            draft.write(Options::FILE, options.as_bytes())?;
        }
        draft.write(SETTINGS, &serde_json::to_vec_pretty(&self.settings)?)?;
        draft.write(LOG, &serde_json::to_vec_pretty(&self.log)?)?;
        settle(&self.folder)
    }

    fn file(&self, name: &str) -> Option<FileRef> {
        self.files.iter().find(|file| file.name() == name).cloned()
    }
}

/// Moves a whole save into its place, or drops one that was cut short. So no folder is left with two epochs' networks.
fn settle(folder: &Path) -> anyhow::Result<()> {
    let draft = folder.join(DRAFT);
    if draft.join(LOG).exists() {
        let mut names = fs::read_dir(&draft)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<anyhow::Result<Vec<_>>>()?;
        names.sort_by_key(|name| name == LOG);
        names.iter().try_for_each(|name| fs::rename(draft.join(name), folder.join(name)))?;
    }
    if draft.exists() {
        fs::remove_dir_all(draft)?;
    }
    Ok(())
}

/// A JSON file's value, or an empty one if there is no such file.
fn read<T: DeserializeOwned + Default>(path: &Path) -> anyhow::Result<T> {
    let value =
        path.exists().then(|| anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?)).transpose();
    Ok(value.with_context(|| format!("cannot read {}", path.display()))?.unwrap_or_default())
}

/// It is safetensors, under an extension that nothing takes for a network or for a bag.
fn optimiser_file(network: &str) -> String {
    format!("latest_{network}.adam")
}
