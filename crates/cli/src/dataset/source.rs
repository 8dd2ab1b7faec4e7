//! Finds the slides of one dataset, with one set of features.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use milscope_core::catalog::{Catalog, Facts, Recognised, SlideFiles};
use milscope_core::cohort::{Roster, split_by_folders, twin_among};
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::naming::fold;
use milscope_core::{encoder, words};
use milscope_engine::{Survey, read_label, recognise, survey};

use crate::disk::Disk;
use crate::terminal::{self, printable};

/// The datasets that ABMIL-CAMELYON16 keeps side by side, its default first.
const KNOWN: [&str; 2] = ["camelyon16", "panda"];

/// Where a dataset is.
#[derive(clap::Args)]
#[command(next_help_heading = "Dataset")]
pub struct Source {
    /// The dataset's folder, in any layout that the page opens
    #[arg(long, value_name = "DIR", default_value = "./datasets")]
    root: PathBuf,

    /// The folder below the root that holds the dataset [default: camelyon16, if it is there]
    #[arg(long, value_name = "NAME")]
    dataset_name: Option<String>,

    /// Which folder of features to use where there are several, such as resnet50
    /// [default: the model's, or else UNI]
    #[arg(long, value_name = "NAME")]
    features: Option<String>,

    /// Take labels from this table alone
    #[arg(long, value_name = "CSV")]
    labels: Option<PathBuf>,

    /// Take splits from this table alone
    #[arg(long, value_name = "CSV")]
    splits: Option<PathBuf>,

    /// The labels that are classes, in order; of two, the second is the positive one
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    pub classes: Option<Vec<String>>,

    /// Leave out files that cannot be used, instead of stopping
    #[arg(long)]
    pub skip_unusable: bool,
}

/// The bags of a dataset, in the order of their paths.
pub struct Dataset {
    pub disk: Disk,
    pub slides: Vec<SlideFiles>,
    /// Files that belong to no slide.
    pub unpaired: Vec<Entry>,
    /// Files that cannot be used.
    pub problems: Vec<Problem>,
}

impl Source {
    /// Lists the dataset, reading hardly any of its bags. Of several sets of features, that of
    /// `encoder` is the default.
    pub fn list(&self, encoder: Option<&str>) -> anyhow::Result<Dataset> {
        let (mut disk, folder) = (Disk::default(), self.folder()?);
        let (files, mut problems) = disk.add_all([&folder]);
        let mut recognised = recognise(&disk, files);
        recognised.entries.retain(|entry| {
            !(matches!(entry.role, Role::Model | Role::Scores) || entry.role.is_optional())
        });
        self.overrule_tables(&mut disk, &mut recognised)?;

        let mut catalog = Catalog::default();
        let added = catalog.add(recognised);
        problems.extend(added.problems);
        if added.slides.is_empty() {
            problems.iter().for_each(terminal::report);
            bail!(
                "{} holds no feature bags; give the dataset's folder with --root.",
                folder.display()
            );
        }
        let disputed = catalog.disputed();
        ensure!(
            disputed.is_empty(),
            "More than one split or patient is given for {}; keep one for each slide, or choose a table with --splits.",
            words::first_few(disputed),
        );
        let mut slides = self.choose_features(added.slides, encoder.unwrap_or("UNI"))?;
        split_by_folders(&mut slides, &folder);
        Ok(Dataset { disk, slides, unpaired: catalog.unpaired().cloned().collect(), problems })
    }

    fn folder(&self) -> anyhow::Result<PathBuf> {
        let (root, name) = (&self.root, self.dataset_name.as_deref());
        ensure!(
            root.is_dir(),
            "{} is not a folder; give the dataset's with --root.",
            root.display()
        );
        let wanted = name.unwrap_or(KNOWN[0]);
        let mut spellings =
            [wanted, &wanted.to_lowercase()].map(|name| root.join(name)).into_iter();
        match (spellings.find(|folder| folder.is_dir()), name) {
            (Some(folder), _) => return Ok(folder),
            (None, Some(name)) if KNOWN.iter().any(|other| root.join(other).is_dir()) => {
                bail!(
                    "{} has no folder {name}; fetch it with `milscope dataset fetch`.",
                    root.display()
                )
            }
            (None, Some(name)) => terminal::note(format_args!(
                "{} has no folder {name}, so it is itself the dataset.",
                root.display()
            )),
            (None, None) => {}
        }
        Ok(root.clone())
    }

    fn overrule_tables(&self, disk: &mut Disk, recognised: &mut Recognised) -> anyhow::Result<()> {
        type Field = fn(&mut Facts) -> &mut Option<String>;
        let fields: [(_, Field); 2] =
            [(&self.labels, |facts| &mut facts.label), (&self.splits, |facts| &mut facts.split)];
        let mut chosen = Vec::new();
        for (path, field) in
            fields.into_iter().filter_map(|(path, field)| Some((path.as_ref()?, field)))
        {
            let file = disk.add(path);
            let Recognised { mut tables, problems, .. } = recognise(disk, vec![file]);
            problems.into_iter().next().map_or(Ok(()), Err)?;
            let mut table = tables
                .pop()
                .with_context(|| format!("{} is not a table of slides.", path.display()))?;
            for (_, facts) in &mut table.rows {
                let value = field(facts).take();
                *facts = Facts { case: facts.case.take(), ..Facts::default() };
                *field(facts) = value;
            }
            for (_, facts) in recognised.tables.iter_mut().flat_map(|table| &mut table.rows) {
                *field(facts) = None;
            }
            chosen.push(table);
        }
        if self.labels.is_some() {
            recognised.entries.retain(|entry| entry.role != Role::SlideLabel);
        }
        recognised.tables.extend(chosen);
        Ok(())
    }

    /// Keeps one set of features, so that each slide has one bag.
    fn choose_features(
        &self,
        mut slides: Vec<SlideFiles>,
        usual: &str,
    ) -> anyhow::Result<Vec<SlideFiles>> {
        let folders: BTreeSet<_> =
            slides.iter().map(|slide| slide.bag.folder().to_owned()).collect();
        let is_of = |bag: &FileRef, name: &str| {
            let mut folders = bag.folder().split('/');
            folders.any(|folder| {
                fold(folder) == fold(name)
                    || folder.strip_prefix("features_").is_some_and(|own| encoder::same(own, name))
            })
        };
        let sets =
            BTreeSet::from_iter(slides.iter().filter_map(|slide| encoder::of_folder(&slide.bag)))
                .len();
        let default =
            (sets > 1 && slides.iter().any(|slide| is_of(&slide.bag, usual))).then_some(usual);
        if let Some(name) = self.features.as_deref().or(default) {
            slides.retain(|slide| is_of(&slide.bag, name));
            ensure!(
                !slides.is_empty(),
                "No features are called {name}; there are {}.",
                words::first_few(&folders)
            );
            terminal::note(format_args!("Using the features in {}.", slides[0].bag.folder()));
        }
        if let Some(twin) = twin_among(&slides) {
            bail!(
                "The slide {} has more than one bag; choose among {} with --features.",
                twin.name,
                words::first_few(&folders)
            );
        }
        Ok(slides)
    }
}

impl Dataset {
    /// Reads every slide through. Those that cannot be used become problems.
    pub fn survey(&mut self) -> Vec<Survey> {
        let bar = terminal::progress_bar("Reading", self.slides.len(), "slides");
        self.sift(|disk, slide| {
            bar.inc(1);
            survey(disk, slide).inspect(|survey| slide.facts = survey.facts.clone())
        })
    }

    /// Reads the labels that are in files of their own.
    pub fn read_labels(&mut self) {
        self.sift(|disk, slide| read_label(disk, slide).map(|label| slide.facts.label = label));
    }

    /// Reports the problems so far, and fails on any unless they are to be skipped.
    pub fn settle(&mut self, skip_unusable: bool) -> anyhow::Result<()> {
        let count = self.problems.len();
        for problem in Problem::condense(&std::mem::take(&mut self.problems)) {
            if skip_unusable {
                eprintln!("warning: skipping {}", printable(&problem.to_string()));
            } else {
                terminal::report(&problem);
            }
        }
        let files = words::counted(count, "file", "files");
        ensure!(
            count == 0 || skip_unusable,
            "{files} cannot be used; put that right, or go on with --skip-unusable."
        );
        Ok(())
    }

    /// The labelled slides. The others are named in a note.
    pub fn roster(&self, classes: Option<Vec<String>>) -> anyhow::Result<Roster> {
        let slides: Vec<_> = self.slides.iter().map(|slide| (&*slide.name, &slide.facts)).collect();
        let roster = Roster::of(&slides, classes)?;
        let labels = roster.slides.iter().zip(&roster.members).filter_map(|(&slide, member)| {
            let (label, class) =
                (self.slides[slide].facts.label.as_ref()?, &roster.classes[member.class]);
            (fold(label) != fold(class)).then(|| format!("{label} for {class}"))
        });
        let numbered = BTreeSet::from_iter(labels);
        if !numbered.is_empty() {
            terminal::note(format_args!(
                "Labels are taken for classes by number: {}.",
                words::first_few(numbered)
            ));
        }
        if !roster.left_out.is_empty() {
            terminal::note(format_args!(
                "Left out for want of a label or a split: {}.",
                words::first_few(&roster.left_out)
            ));
        }
        Ok(roster)
    }

    fn sift<T>(
        &mut self,
        mut read: impl FnMut(&Disk, &mut SlideFiles) -> Result<T, Problem>,
    ) -> Vec<T> {
        let mut results = Vec::new();
        self.slides.retain_mut(|slide| {
            let outcome = read(&self.disk, slide).map(|result| results.push(result));
            outcome.map_err(|problem| self.problems.push(problem)).is_ok()
        });
        results
    }
}
