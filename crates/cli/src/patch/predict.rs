//! `milscope patch predict`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use milscope_core::extraction::Tiling;
use milscope_core::file::{FileRef, Problem};
use milscope_core::metrics::most_probable;
use milscope_core::naming::{fold, stem};
use milscope_core::patches::{ClassifierInfo, MapReport, PatchReport, Report, Squares};
use milscope_core::words;
use milscope_engine::extract::CutSlide;
use milscope_engine::open_picture;
use milscope_engine::patches::{Listing, PatchPredictor, PatchReader, list};
use milscope_export::classified;
use rayon::prelude::*;

use super::dataset::folder_of;
use super::model::{self, ROUND, Session};
use crate::disk::Disk;
use crate::extract::resolution;
use crate::numbers::positive;
use crate::{atomic, terminal};

/// The command line of `milscope patch predict`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Patches or slides, or folders, zips or HDF5 files of patches
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    model: model::Options,

    /// Write `patches.csv` here, and for each slide `NAME_scores.csv`, which the page opens as a map
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Replace those files if they exist
    #[arg(long)]
    force: bool,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// Give a slide's map a square for each whole patch, in the place of one for each labelled centre
    #[arg(long)]
    coarse: bool,

    /// The micrometres per pixel of slides that do not state theirs
    #[arg(long, value_name = "NUMBER", value_parser = positive)]
    slide_mpp: Option<f64>,
}

/// Reports all that works, and fails if anything does not.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (info, mut disk) = (model::info(&arguments.model.model)?, Disk::default());
    let Listing { patches, problems, .. } = arguments.list(&mut disk);
    let (slides, patches): (Vec<_>, Vec<_>) =
        patches.into_par_iter().partition(|patch| PatchReader::is_slide(&disk, patch));
    let slides = Vec::from_iter(slides.into_iter().map(|slide| slide.file));
    ensure!(
        !(slides.is_empty() && patches.is_empty() && problems.is_empty()),
        "There are no patches or slides here."
    );
    arguments.check_outputs(&slides, !patches.is_empty())?;
    terminal::note(info.caveat());

    let file = disk.add_classifier(&arguments.model.model);
    let work = if slides.is_empty() { patches.len() } else { usize::MAX };
    let mut session = Session::start(&arguments.model, &disk, file, work)?;
    let mut report =
        Report { classes: info.subject.classes.clone(), errors: problems, ..Report::default() };
    for (patch, result) in patches.iter().zip(session.classify(&PatchReader::default(), &patches)?)
    {
        match result {
            Ok(probabilities) => report.patches.push(PatchReport::new(patch, probabilities)),
            Err(problem) => report.errors.push(problem),
        }
    }
    if !report.patches.is_empty() {
        arguments.write(None, |out| classified::write_patches(&report, out))?;
    }
    for slide in &slides {
        match arguments.map(&mut session, &disk, slide, &info)? {
            Ok(map) => {
                arguments
                    .write(Some(slide), |out| classified::write_map(&map, &report.classes, out))?;
                report.slides.push(map);
            }
            Err(problem) => report.errors.push(problem),
        }
    }
    report.engine = session.engine();

    Problem::condense(&report.errors).iter().for_each(terminal::report);
    if arguments.json {
        terminal::print_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(ExitCode::from(u8::from(!report.errors.is_empty())))
}

impl Arguments {
    /// Each folder is a dataset of its own, and so are the files that were named, together.
    fn list(&self, disk: &mut Disk) -> Listing {
        let (folders, files): (Vec<_>, Vec<_>) = self.paths.iter().partition(|path| path.is_dir());
        let mut all = Listing::default();
        for paths in folders.chunks(1).chain(Some(&files[..]).filter(|files| !files.is_empty())) {
            let ((files, unlisted), root) = (disk.add_all(paths), folder_of(disk, paths[0]));
            let Listing { patches, problems, remarks } = list(disk, files, &root);
            remarks.iter().for_each(terminal::note);
            all.patches.extend(patches);
            all.problems.extend(unlisted.into_iter().chain(problems));
        }
        all
    }

    /// The inner error is the slide's fault.
    fn map(
        &self,
        session: &mut Session,
        disk: &Disk,
        file: &FileRef,
        info: &ClassifierInfo,
    ) -> anyhow::Result<Result<MapReport, Problem>> {
        let cut = || {
            let tiling = info.subject.input.tiling(if self.coarse {
                Squares::Coarse
            } else {
                Squares::Fine
            });
            let tiling = tiling.ok_or_else(|| file.problem(ClassifierInfo::NO_SCALE))?;
            let own = resolution(&open_picture(disk, file)?, file, self.slide_mpp)?;
            CutSlide::new(disk, file, Tiling { slide_microns_per_px: Some(own), ..tiling })
        };
        let cut = match cut() {
            Ok(cut) => cut,
            Err(problem) => return Ok(Err(problem)),
        };
        let (bar, mut all) =
            (terminal::progress_bar(stem(file), cut.patches(), "squares"), Vec::new());
        while all.len() < cut.patches() {
            let squares = all.len()..cut.patches().min(all.len() + ROUND);
            match session.attempt(&async |predictor: &PatchPredictor| {
                predictor.map(&cut, squares.clone()).await
            })? {
                Ok(more) => all.extend(more),
                Err(problem) => return Ok(Err(problem)),
            }
            bar.set_position(all.len() as u64);
        }
        Ok(Ok(MapReport::new(stem(file), cut.grid(), all)))
    }

    /// Fails before any work if a result would have nowhere to go.
    fn check_outputs(&self, slides: &[FileRef], has_patches: bool) -> anyhow::Result<()> {
        let Some(out) = &self.out else { return Ok(()) };
        let mut names = std::collections::HashSet::new();
        for path in
            slides.iter().map(Some).chain(has_patches.then_some(None)).map(|own| output(out, own))
        {
            let shown = path.display();
            ensure!(
                names.insert(fold(&shown.to_string())),
                "Two slides would be written to {shown}; rename one."
            );
            ensure!(
                self.force || !path.exists(),
                "{shown} exists already; choose another folder, or replace it with --force."
            );
        }
        std::fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))
    }

    fn write(
        &self,
        slide: Option<&FileRef>,
        table: impl FnOnce(&mut Vec<u8>) -> Result<(), milscope_export::Error>,
    ) -> anyhow::Result<()> {
        let (Some(out), mut bytes) = (&self.out, Vec::new()) else { return Ok(()) };
        table(&mut bytes)?;
        atomic::write(&output(out, slide), &bytes, self.force)
    }
}

fn output(folder: &Path, slide: Option<&FileRef>) -> PathBuf {
    folder
        .join(slide.map_or("patches.csv".to_owned(), |slide| format!("{}_scores.csv", stem(slide))))
}

fn print(Report { classes, patches, slides, .. }: &Report) -> std::io::Result<()> {
    let (mut out, call) = (stdout().lock(), |own: &[f32]| most_probable(own).unwrap_or_default());
    if !patches.is_empty() {
        let rows = patches.iter().map(|PatchReport { name, label, probabilities, .. }| {
            let (class, probability) = call(probabilities);
            vec![
                name.clone(),
                classes[class].clone(),
                words::probability(probability),
                label.clone().unwrap_or_default(),
            ]
        });
        let header = ["Patch", "Prediction", "Probability", "Label"].map(String::from);
        writeln!(out, "{}", terminal::table(header, rows, |column| column == 2))?;
    }
    if !slides.is_empty() {
        let rows = slides.iter().map(|MapReport { name, probabilities: squares, .. }| {
            let share = |class| {
                squares.iter().filter(|own| call(own).0 == class).count() as f32
                    / squares.len() as f32
            };
            let shares = (0..classes.len()).map(|class| words::share(share(class)));
            [name.clone(), words::grouped(squares.len() as u64)].into_iter().chain(shares).collect()
        });
        let header = ["Slide", "Squares"]
            .map(String::from)
            .into_iter()
            .chain(classes.iter().map(|class| format!("Called {class}")));
        writeln!(out, "{}", terminal::table(header, rows, |column| column > 0))?;
    }
    Ok(())
}
