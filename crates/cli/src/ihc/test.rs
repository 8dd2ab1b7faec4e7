//! `milscope ihc test`.

use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use milscope_core::file::FileRef;
use milscope_core::ihc::{
    Area, Choice, Job, Model, Options, Output, Purpose, Run, Scoring, deconvolution,
};
use milscope_core::naming::stem;
use milscope_engine::ihc::{Stainer, read_area};
use milscope_engine::open_picture;
use milscope_export::cells;
use milscope_slides::Slide;
use pollster::block_on;
use rayon::prelude::*;

use super::count::{Counting, summary};
use super::flags::Hardware;
use super::folder::{self, Destination};
use super::run::{check_resolution, complete, whole};
use crate::device::Device;
use crate::disk::Disk;
use crate::numbers::{amount, within};
use crate::terminal::{self, printable};

/// Two cores take about a minute over this many weights times tiles, of which a GPU must repeat one tile.
const WORTH_A_GPU: usize = 2_000_000_000;

/// The command line of `milscope ihc test`.
#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are DeepLIIF's switches")]
pub struct Arguments {
    /// A folder of pictures or slides, or one of them
    #[arg(long, value_name = "PATH")]
    input_dir: PathBuf,
    /// Where to write each one's stains, mask and scoring JSON
    #[arg(long, value_name = "FOLDER")]
    output_dir: PathBuf,
    /// The folder with the model's `train_opt.txt` [default: no model, but colour deconvolution]
    #[arg(long, value_name = "FOLDER")]
    model_dir: Option<PathBuf>,
    /// For the published model: 512 at 40x, 256 at 20x, 128 at 10x
    #[arg(long, value_name = "PIXELS", value_parser = within(Options::SIZES))]
    tile_size: u32,
    /// Only the files whose names match this
    #[arg(long, alias = "filename", value_name = "GLOB", default_value = "*")]
    filename_pattern: glob::Pattern,
    /// Only this part of each, in the pixels of level 0
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = region)]
    region: Option<Area>,
    /// Take the .pth files, even if there are .pt files
    #[arg(long, requires = "model_dir")]
    eager_mode: bool,
    /// Take the .pth files of this epoch [default: latest]
    #[arg(long, requires = "model_dir")]
    epoch: Option<String>,
    /// Only the mask and the marker, and only the generators that they need
    #[arg(long, conflicts_with_all = ["mod_only", "seg_intermediate"])]
    seg_only: bool,
    /// Only the stains
    #[arg(long, conflicts_with = "seg_intermediate")]
    mod_only: bool,
    /// Also each of the masks that are mixed
    #[arg(long, requires = "model_dir")]
    seg_intermediate: bool,
    /// Run a CycleGAN from its stains to its input
    #[arg(long = "BtoA", requires = "model_dir")]
    b_to_a: bool,
    /// Also write each tile's outputs before they are rounded, as safetensors
    #[arg(long, requires = "model_dir")]
    raw: bool,
    /// Hold up to this much of the weights, and read the rest anew for each tile
    #[arg(long, value_name = "GB", default_value_t = 2.0, value_parser = amount)]
    memory: f64,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
    /// These two do nothing in DeepLIIF either
    #[arg(long, alias = "color-marker", hide = true, action = clap::ArgAction::Count)]
    color_dapi: u8,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    counting: Counting,
}

/// What is the same for every picture.
struct Session<'a> {
    arguments: &'a Arguments,
    disk: Disk,
    to: Destination,
    model: Option<Arc<Model>>,
    outputs: Vec<Output>,
}

/// A picture that fails is reported, and the others are still done.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut disk = Disk::default();
    let choice = Choice {
        is_eager: arguments.eager_mode,
        epoch: arguments.epoch.clone(),
        is_reversed: arguments.b_to_a,
    };
    let model = arguments
        .model_dir
        .as_ref()
        .map(|path| folder::model(&mut disk, path, &choice))
        .transpose()?;
    let (outputs, pictures) = (arguments.outputs(model.as_ref())?, arguments.pictures(&mut disk)?);
    let to = Destination { folder: arguments.output_dir.clone(), force: arguments.force };
    let endings = Vec::from_iter(
        outputs.iter().map(|own| format!("_{}.png", own.name)).chain([".json".to_owned()]),
    );
    to.check(
        pictures
            .iter()
            .flat_map(|file| endings.iter().map(|ending| format!("{}{ending}", stem(file)))),
    )?;
    let session = Session { arguments, disk, to, model: model.map(Arc::new), outputs };

    // Without a model there is nothing for a GPU to do, so no picture need be opened to weigh it.
    let jobs = pictures
        .iter()
        .take_while(|_| session.model.is_some())
        .filter_map(|file| session.job(file).ok());
    let mut work = jobs.scan(0, |sum, (job, _)| {
        *sum += job
            .generators()
            .map(|(_, weights)| weights)
            .sum::<usize>()
            .saturating_mul(job.area.pixels() as usize / (job.tile_size as usize).pow(2));
        Some(*sum)
    });
    let mut device =
        Device::for_work(arguments.hardware.choice(), work.any(|sum| sum >= WORTH_A_GPU))?;
    let (mut stainer, mut code) = (None, ExitCode::SUCCESS);
    for file in &pictures {
        match session.test(file, &mut device, &mut stainer) {
            Ok(outcome) => {
                writeln!(stdout(), "{}", printable(&format!("{}: {outcome}", file.name())))?;
            }
            Err(cause) => {
                let problem =
                    cause.downcast_ref().cloned().or_else(|| match cause.downcast_ref() {
                        Some(milscope_engine::Failure::Input(problem)) => Some(problem.clone()),
                        _ => None,
                    });
                terminal::report(
                    &problem.unwrap_or_else(|| file.problem(format_args!("{cause:#}"))),
                );
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

impl Arguments {
    fn outputs(&self, model: Option<&Model>) -> anyhow::Result<Vec<Output>> {
        let mut outputs =
            model.map_or_else(deconvolution::outputs, |model| model.wiring.outputs.clone());
        let has = |outputs: &[Output], purpose| outputs.iter().any(|own| own.purpose == purpose);
        ensure!(
            !self.seg_only || has(&outputs, Purpose::Mask),
            "This model makes no mask; leave out --seg-only."
        );
        outputs.retain(|output| match output.purpose {
            Purpose::Stain => !self.seg_only,
            Purpose::Marker => true,
            Purpose::Mask => !self.mod_only,
            Purpose::Part => self.seg_intermediate,
        });
        ensure!(!outputs.is_empty(), "This model makes no stains; leave out --mod-only.");
        self.counting.check(has(&outputs, Purpose::Marker))?;
        model.iter().try_for_each(|model| model.check(&outputs))?;
        Ok(outputs)
    }

    fn pictures(&self, disk: &mut Disk) -> anyhow::Result<Vec<FileRef>> {
        let is_same = same_file::is_same_file(&self.input_dir, &self.output_dir).unwrap_or(false);
        ensure!(
            !is_same,
            "The results would be taken for pictures next time; give --output-dir another folder."
        );
        let mut all = if self.input_dir.is_dir() {
            folder::pictures(disk, &self.input_dir)?
        } else {
            vec![disk.add(&self.input_dir)]
        };
        all.retain(|file| self.filename_pattern.matches(file.name()));
        ensure!(!all.is_empty(), "No picture's name matches {}.", self.filename_pattern);
        if let Err([twin, file]) = folder::by_stem(&all) {
            bail!(
                "The results of {} and {} would have the same names; rename one.",
                twin.name(),
                file.name()
            );
        }
        Ok(all)
    }
}

impl Session<'_> {
    fn job(&self, file: &FileRef) -> anyhow::Result<(Job, Slide)> {
        let slide = open_picture(&self.disk, file)?;
        let panel = Job::panel(file, whole(&slide).size, self.model.as_deref())?;
        let area = self.arguments.region.unwrap_or(panel);
        let [width, height] = panel.size;
        ensure!(
            panel.part(area.rect()) == Some(area),
            "The region reaches beyond these {width} × {height} pixels."
        );
        let (model, outputs) = (self.model.clone(), self.outputs.clone());
        Ok((
            Job { slide: file.clone(), area, tile_size: self.arguments.tile_size, model, outputs },
            slide,
        ))
    }

    /// Writes one picture's results, and says what they are.
    fn test(
        &self,
        file: &FileRef,
        device: &mut Device,
        kept: &mut Option<Stainer>,
    ) -> anyhow::Result<String> {
        let (job, slide) = self.job(file)?;
        check_resolution(file, &slide, job.resolution(), "--tile-size");
        let run = device.attempt(|engine| {
            kept.take_if(|stainer| stainer.engine() != engine.kind());
            let stainer = kept
                .get_or_insert_with(|| Stainer::new(engine, (self.arguments.memory * 1e9) as u64));
            let run = complete(stainer, (&self.disk, &slide), &job)?;
            for tile in job.tiles().into_iter().filter(|_| self.arguments.raw) {
                let ([x, y], bytes) =
                    (tile.seen.corner, block_on(stainer.raw((&self.disk, &slide), &job, tile))?);
                self.to.write(&format!("{}_{x}_{y}.safetensors", stem(file)), &bytes)?;
            }
            Ok(run)
        })?;
        Vec::from_iter(run.outputs()).into_par_iter().try_for_each(|(output, picture)| {
            self.to.write(
                &format!("{}_{}.png", stem(file), output.name),
                &cells::png((**picture).clone(), None)?,
            )
        })?;
        let scorings = self.score(&run, &slide)?;
        let json = match scorings.get("Seg") {
            _ if scorings.is_empty() => {
                return Ok(Vec::from_iter(job.outputs.iter().map(|own| &*own.name)).join(", "));
            }
            Some(only) => serde_json::to_vec_pretty(only)?,
            None => serde_json::to_vec_pretty(&scorings)?,
        };
        self.to.write(&format!("{}.json", stem(file)), &json)?;
        Ok(Vec::from_iter(scorings.values().map(summary)).join(" / "))
    }

    /// Counts the cells of each mask, and writes their pictures.
    fn score<'a>(&self, run: &'a Run, slide: &Slide) -> anyhow::Result<BTreeMap<&'a str, Scoring>> {
        let (job, counting) = (&run.job, &self.arguments.counting);
        let each = run.of(Purpose::Mask).map(|(Output { name, .. }, mask)| {
            let (census, scoring) =
                counting.count(mask, run.marker().map(|own| &**own), job.resolution());
            let stem =
                format!("{}_{name}{}", stem(&job.slide), if name == "Seg" { "" } else { "_" });
            counting.write(&self.to, &stem, &census, read_area(slide, &job.slide, job.area)?)?;
            Ok((
                &**name,
                Scoring {
                    method: job.model.is_none().then_some(deconvolution::NAME),
                    area: self.arguments.region,
                    ..scoring
                },
            ))
        });
        each.collect()
    }
}

fn region(text: &str) -> anyhow::Result<Area> {
    let numbers =
        text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let [x, y, width, height] = numbers
        .and_then(|all| all.try_into().ok())
        .context("give four whole numbers with commas between them")?;
    Ok(Area { corner: [x, y], size: [width, height] })
}
