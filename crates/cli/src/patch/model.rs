//! `--model`: a classifier's file, or the one that is built in.

use std::path::{Path, PathBuf};

use milscope_core::file::{FileRef, Problem};
use milscope_core::patches::{BUILT_IN, ClassifierInfo, Patch, Score};
use milscope_core::prediction::EngineKind;
use milscope_core::words;
use milscope_engine::Failure;
use milscope_engine::patches::{PatchPredictor, PatchReader, describe_classifier};
use pollster::block_on;

use crate::device::{Choice, Device};
use crate::disk::Disk;
use crate::terminal;

/// The patches between two waits for all threads.
pub const ROUND: usize = 1024;

/// Two cores are through with fewer in the time that a GPU takes to start and to be checked.
const WORTH_A_GPU: usize = 10_000;

#[derive(clap::Args)]
pub struct Options {
    /// A file that `milscope patch train` has written, or `pcam` for the built-in model
    #[arg(long, short, value_name = "FILE", default_value = BUILT_IN)]
    pub model: PathBuf,

    /// Where to compute; auto takes a hardware GPU that works for a slide or 10,000 patches
    #[arg(
        long,
        value_enum,
        default_value = "auto",
        hide_possible_values = true,
        value_name = "auto|cpu|gpu"
    )]
    device: Choice,
}

/// A classifier, which is put on the device when it is first needed there.
pub struct Session<'a> {
    disk: &'a Disk,
    file: FileRef,
    device: Device,
    loaded: Option<PatchPredictor>,
}

impl<'a> Session<'a> {
    /// For about so many `patches`. The `file` is that of the options, on the `disk`.
    pub fn start(
        options: &Options,
        disk: &'a Disk,
        file: FileRef,
        patches: usize,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            disk,
            file,
            device: Device::for_work(options.device, patches >= WORTH_A_GPU)?,
            loaded: None,
        })
    }

    pub fn engine(&self) -> EngineKind {
        self.loaded.as_ref().map_or_default(PatchPredictor::engine)
    }

    /// Each patch's probabilities, or what is wrong with it.
    pub fn classify(
        &mut self,
        reader: &PatchReader,
        patches: &[Patch],
    ) -> anyhow::Result<Vec<Result<Vec<f32>, Problem>>> {
        let (bar, mut all, disk) = (
            terminal::progress_bar("Classifying", patches.len(), "patches"),
            Vec::new(),
            self.disk,
        );
        for round in patches.chunks(ROUND) {
            all.extend(self.attempt(&async |predictor: &PatchPredictor| {
                predictor.classify((disk, reader), round).await
            })??);
            bar.inc(round.len() as u64);
        }
        Ok(all)
    }

    /// Does some work with it. The inner error is the fault of what it was given.
    pub fn attempt<T>(
        &mut self,
        work: &impl AsyncFn(&PatchPredictor) -> Result<T, Failure>,
    ) -> anyhow::Result<Result<T, Problem>> {
        self.device.attempt(|engine| {
            let predictor = match &mut self.loaded {
                Some(loaded) if loaded.engine() == engine.kind() => loaded,
                stale => {
                    stale.insert(block_on(PatchPredictor::new(self.disk, &self.file, engine))?)
                }
            };
            match block_on(work(predictor)) {
                Err(Failure::Input(problem)) => Ok(Err(problem)),
                outcome => Ok(Ok(outcome?)),
            }
        })
    }
}

/// Reads and checks the classifier at a path.
pub fn info(path: &Path) -> Result<ClassifierInfo, Problem> {
    let mut disk = Disk::default();
    let file = disk.add_classifier(path);
    describe_classifier(&disk, &file)
}

/// What `milscope info` says of it.
pub fn describe(path: &Path) -> Result<Vec<(&'static str, String)>, Problem> {
    let own = info(path)?;
    let [trained, frozen] = [own.trained, own.frozen].map(|count| words::grouped(count as u64));
    let mut facts = vec![
        ("Model", own.summary()),
        ("Weights", format!("{trained} trained, {frozen} frozen")),
        ("Classes", own.subject.classes.join(", ")),
        ("Tissue", own.caveat()),
    ];
    if let Some(trained) = own.provenance {
        let patches = words::patches(trained.patches.iter().sum());
        facts.push((
            "Trained",
            format!(
                "on {patches}; epoch {} of {}, seed {}",
                trained.epoch, trained.recipe.epochs, trained.seed
            ),
        ));
        facts.extend(trained.validation.map(|score| ("Validation", in_a_line(score))));
    }
    Ok(facts)
}

/// `Accuracy 85.0% · AUC 0.930 · …`
pub fn in_a_line(score: Score) -> String {
    score.headline().map(|(name, figure)| format!("{name} {figure}")).join(" · ")
}
