//! `milscope predict`.

use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::bail;
use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::file::{Problem, Role};
use milscope_core::messages::Progress;
use milscope_core::prediction::Prediction;
use milscope_core::report::Report;
use milscope_core::work::Work;
use milscope_engine::{read_scores, recognise};

use crate::device::{Choice, Device, Session};
use crate::disk::{Disk, load_model};
use crate::outputs::{Kind, Options, Outputs};
use crate::overrides::Overrides;
use crate::settings::Settings;
use crate::table::Summary;
use crate::terminal;

/// The command line of `milscope predict`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint or a model file; files of scores need none
    #[arg(long, short)]
    model: Option<PathBuf>,

    /// Feature bags with their coordinates, labels, pictures and annotations, which are paired by
    /// name; whole folders; or work saved from the page
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print the full report, with every patch's score, as JSON
    #[arg(long)]
    json: bool,

    /// Write a figure (PNG) and a table of patches (CSV) for each slide into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    device: Choice,

    #[command(flatten)]
    outputs: Options,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    settings: Settings,
}

/// Reports every slide that works, and fails if anything did not.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut run = Run {
        arguments,
        disk: Disk::default(),
        work: Work::default(),
        outputs: None,
        report: Report::default(),
        summary: Summary::default(),
    };
    let started = Instant::now();
    let outcome = run.predict_all();

    if arguments.json {
        terminal::print_json(&run.report)?;
    } else {
        run.summary.write(stdout().lock(), started.elapsed())?;
    }
    outcome?;
    Ok(ExitCode::from(u8::from(!run.report.errors.is_empty())))
}

struct Run<'a> {
    arguments: &'a Arguments,
    disk: Disk,
    /// What the page has saved, if that is among the files.
    work: Work,
    outputs: Option<Outputs>,
    report: Report,
    summary: Summary,
}

impl Run<'_> {
    fn predict_all(&mut self) -> anyhow::Result<()> {
        let Arguments { model, out, device, outputs, overrides, settings, .. } = self.arguments;
        let loaded = model.as_ref().map(|path| load_model(path, settings.choices())).transpose();
        let Ok(blueprint) = loaded.map_err(|problem| self.fail(problem)) else { return Ok(()) };

        blueprint.iter().try_for_each(|blueprint| overrides.check(blueprint.info()))?;

        let slides = self.gather_slides();
        if slides.is_empty() {
            if self.report.errors.is_empty() {
                bail!(
                    "None of these files holds features; name at least one feature bag, which `milscope extract` makes of a slide."
                );
            }
            return Ok(());
        }
        let needs_model = slides.iter().any(SlideFiles::needs_model);
        if needs_model && blueprint.is_none() {
            bail!("These features need a model; give it with --model.");
        }

        self.outputs =
            (out.as_deref().map(|out| Outputs::create(out, outputs.clone(), self.work.look)))
                .transpose()?;
        let mut device =
            Device::start(if needs_model { *device } else { Choice::Cpu }, &self.disk, &slides, 1)?;
        let mut session = blueprint.as_ref().map(Session::new);
        for (number, slide) in (1..).zip(&slides) {
            let bar = terminal::progress_bar(
                &format!("[{number}/{}] {}", slides.len(), slide.name),
                0,
                "patches",
            );
            let progress = |Progress { done, total }| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            };
            let outcome = match session.as_mut().filter(|_| slide.needs_model()) {
                Some(session) => session.predict(&mut device, &self.disk, slide, &progress)?,
                None => read_scores(&self.disk, slide),
            };
            drop(bar);
            match outcome {
                Ok(prediction) => self.succeed(slide, prediction)?,
                Err(problem) => self.fail(problem),
            }
        }
        self.outputs.iter().try_for_each(|outputs| outputs.finish(&self.report))
    }

    fn gather_slides(&mut self) -> Vec<SlideFiles> {
        let (files, unlisted) = self.disk.add_all(&self.arguments.paths);
        let (mut catalog, mut recognised) = (Catalog::default(), recognise(&self.disk, files));
        for (_, work) in recognised.works.drain(..).filter(|(file, _)| !file.came_with_folder) {
            self.work.merge(work);
        }
        let added = catalog.add(recognised);

        // `*` will often take in the model along with the slides, and a folder may hold any.
        let model = self.arguments.model.as_ref();
        let is_the_model =
            |path| model.is_some_and(|model| same_file::is_same_file(path, model).unwrap_or(false));
        let other_models = (added.models.iter())
            .filter(|file| !file.came_with_folder && !is_the_model(&file.path))
            .map(|file| file.problem("This is a model, not a slide; give it with --model."));
        let encoders = (added.encoders.iter())
            .filter(|own| own.role == Role::Encoder && !own.file.came_with_folder)
            .map(|own| {
                own.file
                    .problem("This is a patch encoder; make bags with it by `milscope extract`.")
            });
        for problem in
            unlisted.into_iter().chain(added.problems).chain(other_models).chain(encoders)
        {
            self.fail(problem);
        }
        for entry in catalog.unpaired() {
            terminal::report_unpaired(entry);
            self.report.unpaired.push(entry.file.path.clone());
        }
        added.slides
    }

    fn succeed(&mut self, slide: &SlideFiles, prediction: Prediction) -> anyhow::Result<()> {
        let Arguments { json, outputs, overrides, .. } = self.arguments;
        let prediction = overrides.apply(&self.work, prediction);
        let sheet =
            self.work.sheet(&prediction.name, prediction.patches()).cloned().unwrap_or_default();
        terminal::report_doubt(&prediction);
        if *json || outputs.wants(Kind::Report) {
            self.report.push(&prediction);
        }
        self.summary.push(&prediction);

        let unread = slide.companion(Role::Annotations).zip(prediction.passed_over.clone());
        let unread =
            unread.and_then(|(file, problem)| terminal::unless_mere_warning(file, problem));
        let written =
            self.outputs.as_mut().map(|outputs| outputs.write(&self.disk, &prediction, &sheet));
        for problem in unread.into_iter().chain(written.transpose()?.unwrap_or_default()) {
            self.fail(problem);
        }
        Ok(())
    }

    fn fail(&mut self, problem: Problem) {
        terminal::report(&problem);
        self.report.errors.push(problem);
    }
}
