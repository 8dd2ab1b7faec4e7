//! `milscope extract`.

mod copies;
pub mod encoder;
mod job;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, bail, ensure};
use milscope_core::extraction::{EncoderRef, Tiling};
use milscope_core::file::{FileRef, Problem};
use milscope_core::naming::{fold, foreign_format, is_picture, is_tiff, stem};
use milscope_core::words;
use milscope_engine::extract::Extractor;
use milscope_engine::{Engine, Failure};
use pollster::block_on;

use self::copies::Tool;
pub use self::job::resolution;
use self::job::{Job, Patches};
use crate::atomic;
use crate::device::{Choice, Device};
use crate::disk::Disk;
use crate::terminal::{self, printable};

/// The command line of `milscope extract`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Slides, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The folder in whose `h5_files` each slide gets its bag
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// Copy each bag into the layout that these tools read by default
    #[arg(long, value_enum, value_name = "TOOL,TOOL", value_delimiter = ',')]
    also: Vec<Tool>,

    /// Encode slides again that have a bag already
    #[arg(long)]
    force: bool,

    /// Where to compute; auto takes a hardware GPU that works
    #[arg(
        long,
        value_enum,
        default_value = "auto",
        hide_possible_values = true,
        value_name = "auto|cpu|gpu"
    )]
    device: Choice,

    #[command(flatten)]
    patches: Patches,

    #[command(flatten)]
    encoder: encoder::Options,
}

/// Goes through every slide, and fails if any has no bag at the end.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut disk = Disk::default();
    let (slides, mut problems) = list(&mut disk, &arguments.paths);
    problems.iter().for_each(terminal::report);
    ensure!(!slides.is_empty(), "There are no slides here; name .svs, .tif, .png or .jpg files.");

    let source = arguments.encoder.find(&mut disk)?;
    let mut device = Device::for_work(arguments.device, true)?;
    let tiling = arguments.patches.tiling(&disk, &source);
    let mut run = Run { arguments, disk, source, tiling, loaded: None };
    for (number, file) in (1..).zip(&slides) {
        let title = format!("[{number}/{}] {}", slides.len(), stem(file));
        match device.attempt(|engine| run.finish(engine, file, &title))? {
            Ok(outcome) => println!("{}: {outcome}", printable(&title)),
            Err(problem) => terminal::report(problems.push_mut(problem)),
        }
    }
    if !problems.is_empty() {
        bail!("{} no bag.", words::counted(problems.len(), "slide has", "slides have"));
    }
    Ok(ExitCode::SUCCESS)
}

/// The slides, and what is wrong with the other files that look like slides.
fn list(disk: &mut Disk, paths: &[PathBuf]) -> (Vec<FileRef>, Vec<Problem>) {
    let (mut files, mut problems) = disk.add_all(paths);
    let whole: HashSet<_> =
        files.iter().filter(|file| is_tiff(file)).map(|file| fold(stem(file))).collect();
    files.retain(|file| {
        let is_thumbnail = !is_tiff(file) && whole.contains(&fold(stem(file)));
        !file.came_with_folder
            || (is_picture(file) || foreign_format(&file.path).is_some()) && !is_thumbnail
    });

    let (mut slides, mut taken) = (Vec::new(), HashMap::new());
    for file in files {
        match taken.entry(fold(stem(&file))).or_insert_with(|| file.clone()) {
            first if first.id == file.id => slides.push(file),
            first if same_file::is_same_file(&first.path, &file.path).unwrap_or(false) => {}
            first => problems.push(file.problem(format_args!(
                "This slide's bag would have the name of that of {}; rename one of them.",
                first.path
            ))),
        }
    }
    (slides, problems)
}

struct Run<'a> {
    arguments: &'a Arguments,
    disk: Disk,
    source: EncoderRef,
    tiling: Tiling,
    loaded: Option<Extractor>,
}

impl Run<'_> {
    /// Sees to one slide's files, and says what was done. The inner error is the slide's fault.
    fn finish(
        &mut self,
        engine: &Engine,
        file: &FileRef,
        title: &str,
    ) -> anyhow::Result<Result<String, Problem>> {
        let Arguments { out, also, force, .. } = self.arguments;
        let name = stem(file);
        let path = out.join("h5_files").join(format!("{name}.h5"));
        let bag = self.disk.add(&path);
        let extractor = match &mut self.loaded {
            Some(loaded) if loaded.engine() == engine.kind() => loaded,
            stale => {
                let loaded = block_on(Extractor::new(
                    &self.disk,
                    &self.source,
                    self.tiling.patch_size,
                    engine,
                ));
                stale.insert(loaded.map_err(|failure| match failure {
                    Failure::Input(problem) => anyhow::Error::from(problem),
                    device @ Failure::Device(_) => device.into(),
                })?)
            }
        };
        let job = Job { disk: &self.disk, extractor, file, tiling: self.tiling };

        let (started, is_new) = (Instant::now(), *force || !path.exists());
        // A copy of a bag is made anew with it. CLAM's own features are no copy.
        let copied = Vec::from_iter(Tool::with_copy(out, name));
        if let Some(tool) = copied.first().filter(|_| is_new && !force) {
            return Ok(Err(file.problem(format_args!(
                "{} has other features of this slide; choose another folder, or replace them with --force.",
                tool.paths(out, name)[0].with_file_name("").display()
            ))));
        }
        let outcome = if is_new {
            job.encode(title).map(Some)
        } else {
            job.check(&bag).map(|()| None).map_err(Failure::Input)
        };
        let said = match outcome {
            Ok(Some((bytes, count))) => {
                copied.iter().try_for_each(|tool| tool.remove(out, name))?;
                save(&path, &bytes)?;
                format!(
                    "{} in {} on {}",
                    words::patches(count),
                    words::duration(started.elapsed()),
                    engine.kind()
                )
            }
            Ok(None) => "done already".to_owned(),
            Err(Failure::Input(problem)) => return Ok(Err(problem)),
            Err(failure) => return Err(failure.into()),
        };
        for tool in also.iter().chain(&copied) {
            tool.copy(&self.disk, &bag, out, name)?;
        }
        Ok(Ok(said))
    }
}

fn save(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    atomic::write(path, bytes, true)
}
