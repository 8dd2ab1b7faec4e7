//! The slides of a [`Source`], drawn, unpacked or read through.

use std::io::Read;
use std::sync::Arc;

use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::{Part, Roster, twin_among};
use milscope_core::file::{FileRef, Problem};
use milscope_core::geometry::Transform;
use milscope_core::layout::Calibration;
use milscope_core::messages::Progress;
use milscope_core::picture::{Alignment, Basis};
use milscope_core::prediction::Prediction;
use milscope_core::training::live::{Drawing, Source};
use milscope_core::training::synthetic::{CLASSES, Design, MICRONS_PER_PX};
use milscope_formats::{Bytes, unzip};
use milscope_phantom::{Member, Section, members};
use serde_bytes::ByteBuf;

use super::refusal;
use super::sketches::Sketches;
use super::store::Store;
use crate::train::{Cohort, Labelled};
use crate::{Failure, Files, survey};

/// The µm to a pixel of a slide that is being watched: sharp across a laptop's screen.
const SHARP: f64 = 0.75;

/// So many synthetic slides are handed over, which then all have their pictures.
const HANDED_OVER: usize = 8;

/// Slides that are drawn anew, with their files.
type Variant<F> = (Store<F>, Vec<Labelled>);

pub(super) struct Collection<F> {
    pub source: Source,
    pub store: Store<F>,
    pub cohort: Cohort,
    pub sketches: Sketches,
}

impl<F: Files> Collection<F> {
    /// `sketches` are those of the collection before.
    pub fn gather(
        source: Source,
        files: F,
        mut sketches: Sketches,
        mut progress: impl FnMut(Progress),
    ) -> Result<Self, Failure> {
        let (store, mut slides) = match &source {
            Source::Synthetic(design) => {
                sketches = sketches.redrawn(members(*design), &mut progress);
                Store::of(sketches.files())?
            }
            Source::Archive(file) => {
                let archive = Bytes::new(contents(&files, file)?);
                Store::of(unzip(&archive).map_err(|cause| file.problem(cause))?)?
            }
            Source::Slides(slides) => (Store::Given(files), slides.clone()),
        };
        // As the CLI finds them, since their order decides what a seed draws.
        slides.sort_by(|a, b| a.bag.path.split('/').cmp(b.bag.path.split('/')));
        if let Some(twin) = twin_among(&slides) {
            return Err(twin
                .bag
                .problem("This slide has another bag; open one set of features.")
                .into());
        }

        let (mut surveys, total) = (Vec::new(), slides.len());
        for slide in &mut slides {
            let survey = survey(&store, slide)?;
            slide.facts = survey.facts.clone();
            surveys.push(survey);
            if let Store::Given(_) = store {
                progress(Progress { done: surveys.len(), total });
            }
        }
        let facts = Vec::from_iter(slides.iter().map(|slide| (&*slide.name, &slide.facts)));
        let roster = Roster::of(&facts, None).map_err(refusal)?;
        let cohort = Cohort::new(slides, surveys, roster).map_err(refusal)?;
        Ok(Self { source, store, cohort, sketches })
    }

    pub fn design(&self) -> Option<Design> {
        if let Source::Synthetic(design) = self.source { Some(design) } else { None }
    }

    /// The test slides as they would be without their pen marks, if they have any.
    pub fn unmarked(&self) -> Result<Option<Variant<F>>, Problem> {
        let Some(design) = self.design().filter(|design| design.marks) else { return Ok(None) };
        let mut clean = members(Design { marks: false, ..design });
        clean.retain(|member| member.split == "test");
        let (store, slides) = Store::of(self.sketches.redrawn(clean.clone(), drop).files())?;
        let classes = clean.iter().map(|member| usize::from(member.label));
        Ok(Some((store, slides.into_iter().zip(classes).collect())))
    }

    /// Adds what is known of a synthetic slide that its files do not say.
    pub fn annotate(&self, mut prediction: Prediction) -> Prediction {
        if let (Some(_), Some(layout), Some(truth)) =
            (self.design(), &mut prediction.layout, &mut prediction.truth)
        {
            let scale = Calibration { microns_per_px: Some(MICRONS_PER_PX), swap_axes: false };
            *layout = Arc::new(layout.calibrated(scale));
            truth.annotated = Some(vec![CLASSES[1].to_owned()]);
        }
        prediction
    }

    pub fn draw(&self, slide: &SlideFiles) -> Option<Drawing> {
        let member = self.member(slide)?;
        let alignment = Alignment {
            size: Section::SIZE / SHARP,
            slide_from_picture: Transform::scaling(SHARP / MICRONS_PER_PX),
            basis: Basis::Stated,
            microns_per_px: None,
        };
        Some(Drawing {
            jpeg: member.picture(SHARP).1.into(),
            alignment,
            inked: member.slide().inked(),
        })
    }

    /// The files of some held-out `slides`, with a table of their labels. The user's own slides need
    /// only a table of their `parts`, or the model would be judged on what it has learnt from.
    pub fn hand_over(
        &self,
        slides: &[SlideFiles],
        parts: &[Part],
    ) -> Result<Vec<(String, ByteBuf)>, Problem> {
        let count = match self.source {
            Source::Synthetic(_) => HANDED_OVER,
            Source::Archive(_) => slides.len(),
            Source::Slides(_) => {
                let names =
                    self.cohort.roster.slides.iter().map(|&slide| &*self.cohort.slides[slide].name);
                return Ok(vec![table("split", names.zip(parts.iter().map(|part| part.split())))]);
            }
        };
        let (slides, mut files) = (&slides[..count.min(slides.len())], Vec::new());
        for slide in slides {
            for file in slide.files() {
                files.push((file.path.clone(), contents(&self.store, file)?.into()));
            }
            let picture = self.member(slide).map(|member| member.picture(Member::THUMBNAIL));
            files.extend(picture.map(|(path, bytes)| (path, bytes.into())));
        }
        let labels =
            slides.iter().filter_map(|slide| Some((&*slide.name, slide.facts.label.as_deref()?)));
        files.push(table("label", labels));
        Ok(files)
    }

    fn member(&self, slide: &SlideFiles) -> Option<Member> {
        members(self.design()?).into_iter().find(|member| member.name == slide.name)
    }
}

/// A table with one column beside the slides' names.
fn table<'a>(column: &'a str, rows: impl Iterator<Item = (&'a str, &'a str)>) -> (String, ByteBuf) {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [("slide_id", column)].into_iter().chain(rows) {
        writer.write_record(<[_; 2]>::from(row)).expect("memory takes rows of one length");
    }
    (format!("{column}s.csv"), writer.into_inner().unwrap_or_default().into())
}

fn contents(files: &impl Files, file: &FileRef) -> Result<Vec<u8>, Problem> {
    files.read(file, |bytes| {
        let mut all = vec![0; bytes.size() as usize];
        bytes.reader().read_exact(&mut all)?;
        Ok(all)
    })
}
