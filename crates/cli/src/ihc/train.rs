//! `milscope ihc train`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use fastrand::Rng;
use milscope_core::file::FileRef;
use milscope_core::ihc::{Choice, Kind, Model, Options, Wiring};
use milscope_core::words;
use milscope_engine::Engine;
use milscope_engine::train::gan::{Contest, Dataset, Framing, Guides, Losses, Plan};
use milscope_formats::train_opt;
use pollster::block_on;

use super::checkpoints::{Checkpoints, Means};
use super::flags::{Hardware, Networks, Outline};
use super::folder;
use super::schedule::Schedule;
use crate::device::Device;
use crate::disk::Disk;
use crate::numbers::{count, within};
use crate::terminal;

/// Short epochs are not each saved.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);

/// The command line of `milscope ihc train`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A folder with strips in train/, or for a CycleGAN with pictures in trainA/, trainB1/ and so on
    #[arg(long, value_name = "FOLDER")]
    dataroot: PathBuf,
    /// That of the model's folder
    #[arg(long, default_value = "experiment_name")]
    name: PathBuf,
    /// Where that is made
    #[arg(long, value_name = "FOLDER", default_value = "checkpoints")]
    checkpoints_dir: PathBuf,
    /// Go on with the model in that folder, from where it was saved
    #[arg(long)]
    continue_train: bool,
    /// The model that a DeepLIIFKD follows
    #[arg(long, value_name = "FOLDER")]
    model_dir_teacher: Option<PathBuf>,
    /// VGG19's weights from timm or torchvision, for the perceptual loss
    #[arg(long, value_name = "FILE")]
    vgg: Option<PathBuf>,
    /// After each epoch, also give the losses on val/, or on valA/, valB1/ and so on
    #[arg(long)]
    with_val: bool,
    /// Resize each panel to this side
    #[arg(long, value_name = "PIXELS", value_parser = within(Options::SIZES))]
    load_size: Option<u32>,
    /// Then learn from a square of it with this side, at random
    #[arg(long, value_name = "PIXELS", value_parser = within(Options::SIZES))]
    crop_size: Option<u32>,
    /// Do not mirror samples at random
    #[arg(long)]
    no_flip: bool,
    /// Decides the starting weights and all else that is random
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Keep the weights of every so many epochs under their number too
    #[arg(long, value_name = "EPOCHS", default_value_t = 100, value_parser = count())]
    save_epoch_freq: usize,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    outline: Outline,
    #[command(flatten)]
    networks: Networks,
    #[command(flatten)]
    schedule: Schedule,
}

/// All that a run is made of, once it has been checked.
struct Course<'a> {
    arguments: &'a Arguments,
    plan: Plan,
    training: Dataset,
    validation: Option<Dataset>,
    vgg: Option<FileRef>,
    teacher: Option<Model>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (mut disk, path) = (Disk::default(), arguments.checkpoints_dir.join(&arguments.name));
    let stored = Checkpoints::stored_options(&mut disk, &path, arguments.continue_train)?;
    let course = Course::new(arguments, &mut disk, stored.as_ref(), &path)?;
    let (started, options) = (Instant::now(), &course.plan.options);
    let samples = words::counted(course.training.samples(), "sample", "samples");
    terminal::note(format_args!(
        "{} with {}, on {samples}.",
        options.kind.name(),
        options.pictures_in_words()
    ));
    let is_long = course.plan.widths[0] >= 16;
    Device::for_work(arguments.hardware.choice(), is_long)?.attempt(|engine| {
        let checkpoints = Checkpoints::open(&mut disk, &path)?;
        course.train(engine, &disk, checkpoints)
    })?;
    println!(
        "Trained for {}; the model is in {}",
        words::duration(started.elapsed()),
        terminal::printable(&path.to_string_lossy())
    );
    Ok(())
}

impl Arguments {
    /// Those of its own that shape the model.
    fn entries(&self) -> [(&'static str, String); 5] {
        let size = |size: Option<u32>| size.map_or("none".to_owned(), |own| own.to_string());
        [
            ("load_size", size(self.load_size)),
            ("crop_size", size(self.crop_size)),
            ("no_flip", train_opt::literal(self.no_flip)),
            ("vgg", train_opt::literal(self.vgg.is_some())),
            ("seed", self.seed.to_string()),
        ]
    }
}

impl<'a> Course<'a> {
    fn new(
        arguments: &'a Arguments,
        disk: &mut Disk,
        stored: Option<&Options>,
        path: &Path,
    ) -> anyhow::Result<Self> {
        let Arguments { load_size, crop_size, outline, .. } = arguments;
        ensure!(arguments.schedule.epochs() > 0, "There are no epochs to train for.");
        let (kind, modalities) = outline.layout(stored);
        ensure!(
            kind != Kind::CycleGan || modalities > 0,
            "A CycleGAN needs a stain to make; check --modalities-no."
        );
        let mut dataset = |split: &str, framing| {
            let folders = if kind == Kind::CycleGan {
                let plain =
                    modalities == 1 && arguments.dataroot.join(format!("{split}B")).is_dir();
                let stains = (1..=modalities)
                    .map(|number| if plain { "B".to_owned() } else { format!("B{number}") });
                ["A".to_owned()].into_iter().chain(stains).collect()
            } else {
                vec![String::new()]
            };
            let domains = folders.iter().map(|ending| {
                folder::pictures(disk, &arguments.dataroot.join(format!("{split}{ending}")))
            });
            let domains = domains.collect::<anyhow::Result<_>>()?;
            anyhow::Ok(Dataset::new(disk, domains, framing)?)
        };
        let framing =
            Framing { load_size: *load_size, crop_size: *crop_size, flips: !arguments.no_flip };
        let (training, validation) = (
            dataset("train", framing)?,
            arguments
                .with_val
                .then(|| dataset("val", Framing { flips: false, ..framing }))
                .transpose()?,
        );
        let shape = |own: &Dataset| (own.pictures(), own.sides()[1]);
        ensure!(
            validation.iter().all(|own| shape(own) == shape(&training)),
            "The samples for validation are not like those for training."
        );
        let [size, side] = training.sides();
        let options = outline.options(stored, &training.backgrounds(disk)?, size)?;

        ensure!(
            (kind == Kind::Distilled) == arguments.model_dir_teacher.is_some(),
            "--model DeepLIIFKD and --model-dir-teacher go together."
        );
        let teacher = arguments
            .model_dir_teacher
            .as_ref()
            .map(|path| folder::model(disk, path, &Choice::default()))
            .transpose()?;
        if let Some(Model { options: own, .. }) = &teacher {
            let is_alike = matches!(own.kind, Kind::DeepLiif | Kind::Distilled)
                && (own.inputs, own.modalities, own.segments)
                    == (options.inputs, modalities, options.segments);
            ensure!(
                is_alike,
                "The teacher must be a DeepLIIF with the same inputs, stains and mask as its student."
            );
        }
        ensure!(
            kind != Kind::Ext || arguments.vgg.is_none(),
            "DeepLIIFExt has no perceptual loss; leave out --vgg."
        );
        let wiring = Wiring::of(
            &options,
            |name| path.join(Choice::default().state_file(name)).exists(),
            false,
        );
        let (plan, vgg) = (
            arguments.networks.plan(options, wiring, side)?,
            arguments.vgg.as_ref().map(|path| disk.add(path)),
        );
        Ok(Self { arguments, plan, training, validation, vgg, teacher })
    }

    fn train(
        &self,
        engine: &Engine,
        disk: &Disk,
        mut checkpoints: Checkpoints,
    ) -> anyhow::Result<()> {
        let Arguments { schedule, networks, seed, .. } = self.arguments;
        let (first, last) = (checkpoints.epochs() + 1, schedule.epochs());
        ensure!(
            first <= last,
            "This model has had its {last} epochs; for more, raise --n-epochs or --n-epochs-decay."
        );
        let entries = [networks.entries(&self.plan), schedule.entries().to_vec()].concat();
        checkpoints.begin(&self.plan, entries.iter().cloned().chain(self.arguments.entries()))?;
        let start = |engine: &Engine| {
            let guides = Guides::load(
                disk,
                self.vgg.as_ref(),
                (self.teacher.as_ref(), self.training.sides()[1]),
                engine,
            )?;
            Contest::new(
                self.plan.clone(),
                guides,
                (disk, |name: &str| checkpoints.saved(name)),
                Rng::with_seed(*seed),
                engine,
            )
        };
        let mut contest = block_on(Contest::checked(engine, start, |device| {
            self.training.batch(disk, &[0], &mut Rng::with_seed(0), device)
        }))?;
        let options = train_opt::write(&self.plan.options, entries);
        let steps = self.training.samples().div_ceil(schedule.batch_size);
        let bar = terminal::progress_bar(
            &format!("Training on {}", engine.kind()),
            (last + 1 - first) * steps,
            "steps",
        );
        let mut saved = Instant::now();
        for epoch in first..=last {
            // An epoch's own seed spares saving any random state.
            let mut random = Rng::with_seed(Rng::with_seed(*seed).u64(..) ^ epoch as u64);
            let (mut order, mut means) =
                (Vec::from_iter(0..self.training.samples()), Means::default());
            random.shuffle(&mut order);
            contest.set_rates(schedule.rates(epoch));
            for samples in order.chunks(schedule.batch_size) {
                let batch = self.training.batch(disk, samples, &mut random, contest.device())?;
                means.add("", finite(block_on(contest.step(&batch, &mut random))?)?);
                bar.inc(1);
            }
            for (dataset, sample) in self
                .validation
                .iter()
                .flat_map(|own| (0..own.samples()).map(move |sample| (own, sample)))
            {
                let batch = dataset.batch(
                    disk,
                    &[sample],
                    &mut Rng::with_seed(sample as u64),
                    contest.device(),
                )?;
                means.add("val_", block_on(contest.assess(&batch))?);
            }
            bar.suspend(|| eprintln!("Epoch {epoch:>3}/{last}  {}", means.summary()));
            checkpoints.note(&means);
            let is_kept = epoch.is_multiple_of(self.arguments.save_epoch_freq);
            if is_kept || epoch == last || saved.elapsed() >= SAVE_INTERVAL {
                checkpoints.save(&contest, &options, is_kept)?;
                saved = Instant::now();
            }
        }
        Ok(())
    }
}

fn finite(losses: Losses) -> anyhow::Result<Losses> {
    losses
        .iter()
        .all(|(_, loss)| loss.is_finite())
        .then_some(losses)
        .context("Training has diverged; try a lower --lr-g and --lr-d.")
}
