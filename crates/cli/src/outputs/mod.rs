//! `--out`: the files that are written for each slide, and for all of them.

mod options;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use milscope_core::cohort::Digest;
use milscope_core::file::{FileRef, Problem};

use milscope_core::geometry::Transform;
use milscope_core::layout::Calibration;
use milscope_core::look::Look;
use milscope_core::naming::fold;
use milscope_core::picture::{Alignment, Basis};
use milscope_core::prediction::Prediction;
use milscope_core::report::Report;
use milscope_core::work::Sheet;
use milscope_engine::{Files, open_picture};
use milscope_export::{figure, qupath, tables};
use milscope_render::{Figure, Table};
use milscope_slides::Glimpse;

pub use self::options::{Kind, Options, ScaleName};
use crate::terminal::{note, unless_mere_warning};

/// A folder that results are written to.
pub struct Outputs {
    folder: PathBuf,
    options: Options,
    /// What the options start from.
    look: Look,
    taken: HashSet<String>,
    table: Table,
}

/// One slide, on its way out.
struct Slide<'a> {
    prediction: &'a Prediction,
    sheet: &'a Sheet,
    look: Look,
    /// What its files' names start with.
    stem: String,
}

impl Outputs {
    /// Creates the folder if need be.
    pub fn create(folder: &Path, options: Options, look: Look) -> anyhow::Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let (taken, table) = Default::default();
        Ok(Self { folder: folder.to_owned(), options, look, taken, table })
    }

    /// Writes a slide's files, and gives what kept any of them from being as asked.
    pub fn write(
        &mut self,
        files: &impl Files,
        prediction: &Prediction,
        sheet: &Sheet,
    ) -> anyhow::Result<Vec<Problem>> {
        let look = self.options.look(self.look, prediction)?;
        let slide = Slide { prediction, sheet, look, stem: self.claim(&prediction.name) };
        let mut problems = Vec::new();

        if self.options.wants(Kind::Patches) {
            self.save(&format!("{}_attention.csv", slide.stem), |out| {
                tables::write_patches(prediction, look, out)
            })?;
        }
        if self.options.wants(Kind::Geojson) {
            match qupath::px_per_unit(prediction) {
                Ok(_) => self.save(&format!("{}_attention.geojson", slide.stem), |out| {
                    qupath::write(prediction, look, &sheet.regions, out)
                })?,
                Err(cause) => problems.push(slide.problem(cause)),
            }
        }
        if self.options.wants(Kind::Figure) {
            self.draw(files, &slide, &mut problems)?;
        }
        if self.options.wants(Kind::Slides) {
            self.table.slides.push((Digest::of(prediction), sheet.note.clone()));
            if let Some(model) = prediction.model() {
                self.table.classes.clone_from(&model.classes);
                self.table.decision = self.look.decision(model.classes.len());
            }
        }
        Ok(problems)
    }

    /// Writes the files that are about all the slides.
    pub fn finish(&self, report: &Report) -> anyhow::Result<()> {
        if self.options.wants(Kind::Slides) {
            self.save("predictions.csv", |out| tables::write_slides(&self.table, out))?;
        }
        if self.options.wants(Kind::Report) {
            self.save("report.json", |out| Ok(serde_json::to_writer(out, report)?))?;
        }
        Ok(())
    }

    /// Writes `NAME_LAYER.png`. For attention that is the main branch's, and each other branch
    /// gets `NAME_attention_B.png`.
    fn draw(
        &self,
        files: &impl Files,
        slide: &Slide,
        problems: &mut Vec<Problem>,
    ) -> anyhow::Result<()> {
        let &Slide { prediction, look, ref stem, .. } = slide;
        if prediction.layout.is_none() {
            let name = &prediction.name;
            note(format_args!("{name} has no coordinates, so it has a table but no heatmap."));
            return Ok(());
        }
        if let Some(obstacle) = look.layer.obstacle(prediction) {
            problems.push(slide.problem(obstacle));
            return Ok(());
        }
        let (picture, alignment) = self.picture(files, slide, problems).unzip();
        let placement = alignment.map(|own| own.slide_from_picture);
        let main = look.branch_of(prediction);
        let branches = 0..if look.layer.is_attention() { prediction.branches.len() } else { 0 };
        let others = branches
            .filter(|&branch| branch != main)
            .map(|branch| (format!("_{branch}"), look.on_branch(prediction, branch)));
        for (ending, look) in [(String::new(), look)].into_iter().chain(others) {
            let Some(mut drawn) = Figure::of(prediction, look, placement) else { continue };
            if let Some(own) = alignment.filter(|_| drawn.layout.microns_per_unit().is_none()) {
                let measured = Calibration { swap_axes: false, microns_per_px: own.microns_per_px };
                drawn.layout = drawn.layout.calibrated(measured).into();
            }
            let name = format!("{stem}_{}{ending}.png", look.layer.noun());
            self.save(&name, |out| figure::write(&drawn, picture.as_ref(), out))?;
        }
        Ok(())
    }

    /// A slide's picture and where it belongs. One that merely lay in a folder is only warned of.
    fn picture(
        &self,
        files: &impl Files,
        slide: &Slide,
        problems: &mut Vec<Problem>,
    ) -> Option<(Glimpse, Alignment)> {
        let (file, layout) =
            slide.prediction.picture.as_ref().zip(slide.prediction.layout.as_ref())?;
        let placed = open_picture(files, file).and_then(|picture| {
            let given = self.options.picture_scale.map(Transform::scaling).or(slide.sheet.picture);
            let found = picture.align(layout).map_err(|cause| file.problem(cause))?;
            let inferred = (found.basis != Basis::Unknown).then_some(found.slide_from_picture);
            let placement = given.or(inferred).ok_or_else(|| {
                file.problem("This picture's scale could not be inferred, so it is left out; give it with --picture-scale.")
            })?;
            let drawn = Figure::of(slide.prediction, slide.look, Some(placement));
            let tissue = drawn.map_or(Ok(None), |drawn| figure::tissue(&drawn, &picture));
            let alignment = Alignment { slide_from_picture: placement, ..found };
            Ok(tissue.map_err(|cause| file.problem(cause))?.zip(Some(alignment)))
        });
        placed.map_err(|problem| problems.extend(unless_mere_warning(file, problem))).ok()?
    }

    /// `name`, or `name-2` and so on if an earlier slide of this run had it.
    fn claim(&mut self, name: &str) -> String {
        let (mut candidate, mut number) = (name.to_owned(), 1);
        while !self.taken.insert(fold(&candidate)) {
            number += 1;
            candidate = format!("{name}-{number}");
        }
        candidate
    }

    fn save(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> Result<(), milscope_export::Error>,
    ) -> anyhow::Result<()> {
        let path = self.folder.join(name);
        let save = || {
            let mut out = BufWriter::new(File::create(&path)?);
            write(&mut out)?;
            anyhow::Ok(out.flush()?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Slide<'_> {
    fn problem(&self, cause: impl std::fmt::Display) -> Problem {
        FileRef::new(0, &self.prediction.name).problem(cause)
    }
}
