//! `milscope predict`.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};
use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::file::Problem;
use milscope_core::messages::Progress;
use milscope_core::model::ModelRef;
use milscope_core::prediction::Prediction;
use milscope_core::report::Report;
use milscope_engine::{Failure, load_model, read_scores, recognise};

use crate::device::{Choice, Session};
use crate::disk::Disk;
use crate::outputs::{Outputs, ScaleName};
use crate::settings::Settings;
use crate::table::Summary;
use crate::terminal::{self, printable};

/// The command line of `milscope predict`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint or a model file; files of scores need none
    #[arg(long, short)]
    model: Option<PathBuf>,

    /// Feature bags with their coordinates and labels, or whole folders; files are paired by name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print the full report, with every patch's score, as JSON
    #[arg(long)]
    json: bool,

    /// Write a heatmap (PNG) and a table of patches (CSV) for each slide into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// How heatmaps turn attention into colour
    #[arg(long, value_enum, default_value = "percentile", requires = "out")]
    scale: ScaleName,

    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    device: Choice,

    #[command(flatten)]
    settings: Settings,
}

/// Reports every slide that works, and fails if anything did not.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut run = Run { arguments, report: Report::default(), summary: Summary::default() };
    let started = Instant::now();
    let outcome = run.predict_all();

    let mut out = BufWriter::new(stdout().lock());
    if arguments.json {
        serde_json::to_writer(&mut out, &run.report).map_err(std::io::Error::from)?;
        writeln!(out)?;
    } else {
        run.summary.write(&mut out, started.elapsed())?;
    }
    out.flush()?;
    outcome?;
    Ok(ExitCode::from(u8::from(!run.report.errors.is_empty())))
}

struct Run<'a> {
    arguments: &'a Arguments,
    report: Report,
    summary: Summary,
}

impl Run<'_> {
    fn predict_all(&mut self) -> anyhow::Result<()> {
        let Arguments { model, out, scale, device, settings, .. } = self.arguments;
        let mut disk = Disk::default();
        let model = model
            .as_ref()
            .map(|path| ModelRef { file: disk.add(path), choices: settings.choices() });
        let loaded = model.map(|model| load_model(&disk, &model)).transpose();
        let Ok(blueprint) = loaded.map_err(|problem| self.fail(problem)) else { return Ok(()) };

        let slides = self.gather_slides(&mut disk);
        if slides.is_empty() {
            if self.report.errors.is_empty() {
                bail!("None of these files holds features; name at least one feature bag.");
            }
            return Ok(());
        }
        let needs_model = slides.iter().any(SlideFiles::needs_model);
        if needs_model && blueprint.is_none() {
            bail!("These features need a model; give it with --model.");
        }

        let mut outputs = (out.as_deref().map(|out| Outputs::create(out, *scale))).transpose()?;
        let session =
            blueprint.as_ref().filter(|_| needs_model).map(|model| Session::start(model, *device));
        let mut session = session.transpose().map_err(device_error)?;
        for (index, slide) in slides.iter().enumerate() {
            let bar = progress_bar(slide, index, slides.len())?;
            let progress = |Progress { done, total }| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            };
            let outcome = match session.as_mut().filter(|_| slide.needs_model()) {
                Some(session) => session.predict(&disk, slide, &progress),
                None => read_scores(&disk, slide).map_err(Failure::Input),
            };
            bar.finish_and_clear();
            match outcome {
                Ok(prediction) => self.succeed(&prediction, outputs.as_mut())?,
                Err(Failure::Input(problem)) => self.fail(problem),
                Err(failure) => return Err(device_error(failure)),
            }
        }
        Ok(())
    }

    fn gather_slides(&mut self, disk: &mut Disk) -> Vec<SlideFiles> {
        let (files, unlisted) = disk.add_all(&self.arguments.paths);
        let mut catalog = Catalog::default();
        let added = catalog.add(recognise(disk, files));

        // `*` will often take in the model along with the slides, and a folder may hold any.
        let model = self.arguments.model.as_ref();
        let is_the_model =
            |path| model.is_some_and(|model| same_file::is_same_file(path, model).unwrap_or(false));
        let other_models = (added.models.iter())
            .filter(|file| !file.came_with_folder && !is_the_model(&file.path))
            .map(|file| file.problem("This is a model, not a slide; give it with --model."));
        for problem in unlisted.into_iter().chain(added.problems).chain(other_models) {
            self.fail(problem);
        }
        for entry in catalog.unpaired() {
            terminal::report_unpaired(entry);
            self.report.unpaired.push(entry.file.path.clone());
        }
        added.slides
    }

    fn succeed(
        &mut self,
        prediction: &Prediction,
        outputs: Option<&mut Outputs>,
    ) -> anyhow::Result<()> {
        if self.arguments.json {
            self.report.push(prediction);
        } else {
            self.summary.push(prediction);
        }
        outputs.map_or(Ok(()), |outputs| outputs.write(prediction))
    }

    fn fail(&mut self, problem: Problem) {
        terminal::report(&problem);
        self.report.errors.push(problem);
    }
}

fn device_error(failure: Failure) -> anyhow::Error {
    anyhow!("The device cannot be used ({failure}); try --device cpu.")
}

/// A bar on standard error, shown only if that is a terminal.
fn progress_bar(slide: &SlideFiles, index: usize, count: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} patches")
        .context("the progress template is invalid")?;
    let message = format!("[{}/{count}] {}", index + 1, printable(&slide.name));
    Ok(ProgressBar::no_length().with_style(style).with_message(message))
}
