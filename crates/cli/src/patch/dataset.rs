//! The labelled patches of one dataset, and what each is used for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use milscope_core::cohort::{Member, Part, Scheme, partition, patient_of};
use milscope_core::file::{FileRef, Problem};
use milscope_core::naming::fold;
use milscope_core::patches::{Patch, Place, true_classes};
use milscope_core::words;
use milscope_engine::patches::{Listing, PatchReader, list};
use rayon::prelude::*;

use crate::disk::Disk;
use crate::terminal;

/// Of the patches outside the test split, where a dataset has no validation split.
const VALIDATION_SHARE: f64 = 0.125;

/// Where a dataset is.
#[derive(clap::Args)]
#[command(next_help_heading = "Dataset")]
pub struct Source {
    /// A folder for each class, a zip of those, PatchCamelyon's HDF5 files, or pictures with a table of labels
    #[arg(long, value_name = "DIR|ZIP")]
    root: PathBuf,

    /// The names of the classes, in order, for labels that are those or 0, 1 and so on; of two, the second is the positive one
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    pub classes: Option<Vec<String>>,

    /// Leave out patches that cannot be used, instead of stopping
    #[arg(long)]
    pub skip_unusable: bool,
}

pub struct Dataset {
    pub disk: Disk,
    pub reader: PatchReader,
    /// Each has a label, and a split if any has.
    pub patches: Vec<Patch>,
    /// Of those that can be read.
    pub side: usize,
    /// The folder that their names start with.
    root: String,
}

impl Source {
    /// Lists the patches and tries each. They must have this `side`, or else the commonest.
    pub fn open(&self, side: Option<usize>) -> anyhow::Result<Dataset> {
        ensure!(self.root.exists(), "There is no folder or file {}.", self.root.display());
        let (mut disk, reader) = (Disk::default(), PatchReader::default());
        let (files, mut problems) = disk.add_all([&self.root]);
        let root = folder_of(&mut disk, &self.root);
        let Listing { patches: all, problems: more, remarks } = list(&disk, files, &root);
        remarks.iter().for_each(terminal::note);
        problems.extend(more);

        let count = all.len();
        let mut patches = Vec::from_iter(all.into_iter().filter(|patch| patch.label.is_some()));
        if patches.len() < count && !patches.is_empty() {
            terminal::note(format_args!(
                "{} left out, for want of a label.",
                are(count - patches.len())
            ));
        }
        settle_splits(&mut patches)?;

        // The rows of an array are all alike.
        let side_of = |patch: &Patch| match patch.place {
            Place::Row(1..) => None,
            _ => reader
                .read(&disk, std::slice::from_ref(patch), None)
                .pop()
                .map(|read| read.map(|own| own.width() as usize)),
        };
        let sides: Vec<_> = patches.par_iter().map(side_of).collect();
        let mut counts = BTreeMap::new();
        sides.iter().flatten().flatten().for_each(|&side| *counts.entry(side).or_insert(0) += 1);
        let side =
            side.or(counts.into_iter().max_by_key(|&(_, count)| count).map(|(side, _)| side));

        let (mut sides, mut is_sound) = (sides.into_iter(), true);
        patches.retain(|patch| {
            if let Some(own) = sides.next().flatten() {
                is_sound = own.as_ref().ok() == side.as_ref();
                let again = || reader.read(&disk, std::slice::from_ref(patch), side).pop()?.err();
                problems.extend((!is_sound).then(again).flatten());
            }
            is_sound
        });
        self.settle(&problems)?;
        let side = side.filter(|_| !patches.is_empty()).with_context(|| {
            format!(
                "{} holds no labelled patches; give it a folder of pictures for each class, or a table with the columns id and label.",
                self.root.display()
            )
        })?;
        Ok(Dataset { disk, reader, patches, side, root })
    }

    fn settle(&self, problems: &[Problem]) -> anyhow::Result<()> {
        let count = words::counted(problems.len(), "file", "files");
        if self.skip_unusable && !problems.is_empty() {
            terminal::note(format_args!(
                "Leaving out {count} that cannot be used, such as {}",
                problems[0]
            ));
        } else if !problems.is_empty() {
            Problem::condense(problems).iter().take(10).for_each(terminal::report);
            bail!("{count} cannot be used; put that right, or go on without with --skip-unusable.");
        }
        Ok(())
    }
}

impl Dataset {
    /// The class of each patch. A label that stands for none is an error.
    pub fn truths(&self, classes: &[String]) -> anyhow::Result<Vec<usize>> {
        let each = true_classes(&self.patches, classes).into_iter().zip(&self.patches);
        each.map(|(class, patch)| {
            let label = patch.label.as_deref().unwrap_or_default();
            Ok(class.ok_or_else(|| {
                patch.problem(format_args!(
                    "Its label {label} is none of the classes {}; give the labels in their order with --classes.",
                    words::first_few(classes)
                ))
            })?)
        })
        .collect()
    }

    pub fn has_splits(&self) -> bool {
        self.patches[0].split.is_some()
    }

    /// What each patch is used for, given its class. Whatever the dataset does not say is drawn.
    pub fn parts(&self, truths: &[usize], seed: u64) -> anyhow::Result<Vec<Part>> {
        let member = |(patch, &class): (&Patch, _)| {
            let file = FileRef::new(0, self.name_below_root(patch));
            let known = Some(patient_of(file.name(), patch.patient.as_deref()))
                .filter(|own| *own != fold(file.name()));
            Member { patient: known.unwrap_or(file.path), class, part: patch.split }
        };
        let members = Vec::from_iter(self.patches.iter().zip(truths).map(member));
        Ok(partition(&members, Scheme { validation: VALIDATION_SHARE, fold: None, seed })?)
    }

    /// A hash of the patches' names below the root, with all that decides their parts.
    pub fn fingerprint(&self) -> String {
        let mut hash = flate2::Crc::new();
        for patch @ Patch { label, split, patient, .. } in &self.patches {
            let (name, split) = (self.name_below_root(patch), split.map(Part::split));
            for text in [Some(&*name), label.as_deref(), split, patient.as_deref()] {
                hash.update(format!("{}\n", text.unwrap_or_default()).as_bytes());
            }
        }
        format!("{}-{:08x}", self.patches.len(), hash.sum())
    }

    /// The same wherever the dataset is moved to.
    fn name_below_root(&self, patch: &Patch) -> String {
        let name = patch.name();
        name.strip_prefix(&self.root).unwrap_or(&name).trim_start_matches('/').to_owned()
    }
}

/// A folder's path, or that of the folder of a file, as the paths of files start with it.
pub fn folder_of(disk: &mut Disk, path: &Path) -> String {
    let own = disk.add(path);
    if path.is_dir() { own.path } else { own.folder().to_owned() }
}

/// One split alone, as in Kaggle's `train`, is as good as none. Of several, every patch must have one.
fn settle_splits(patches: &mut [Patch]) -> anyhow::Result<()> {
    let splits = BTreeSet::from_iter(patches.iter().map(|patch| patch.split));
    if splits.len() == 1 {
        for patch in patches {
            patch.split = None;
        }
        return Ok(());
    }
    let loose = patches.iter().filter(|patch| patch.split.is_none()).map(Patch::name);
    ensure!(
        !splits.contains(&None),
        "Some patches are in no split though others are ({}); move them into train, val or test.",
        words::first_few(loose)
    );
    Ok(())
}

fn are(count: usize) -> String {
    words::counted(count, "patch is", "patches are")
}
