//! All that a slide's files hold besides its features.

use std::sync::Arc;

use milscope_core::annotation::Annotations;
use milscope_core::attention::Attention;
use milscope_core::catalog::{Facts, SlideFiles};
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::layout::Layout;
use milscope_core::prediction::{EngineKind, Prediction, Subject};
use milscope_core::truth::{PatchLabel, Truth};
use milscope_formats::{
    Patches, read_annotations, read_layout, read_patch_labels, read_slide_label,
};

use crate::OpenBag;
use crate::files::{Files, Opened};

/// Reads a slide that another program has scored.
pub fn read_scores(files: &impl Files, slide: &SlideFiles) -> Result<Prediction, Problem> {
    let main = Opened::new(files, &slide.bag)?;
    let (patches, branches) =
        main.read(|contents| milscope_formats::read_scores(&slide.bag, contents))?;
    Ok(Context::read(files, slide, &main, &patches)?.with(Subject::Scores, branches))
}

/// A slide's label: from a table, or else a file of its own, or else its bag.
pub fn read_label(files: &impl Files, slide: &SlideFiles) -> Result<Option<String>, Problem> {
    label(files, slide, || Opened::new(files, &slide.bag))
}

fn label<'a>(
    files: &impl Files,
    slide: &'a SlideFiles,
    main: impl FnOnce() -> Result<Opened<'a>, Problem>,
) -> Result<Option<String>, Problem> {
    let source = match (&slide.facts.label, slide.companion(Role::SlideLabel)) {
        (Some(label), _) => return Ok(Some(label.clone())),
        (None, Some(file)) => Some(Opened::new(files, file)?),
        (None, None) => Some(main()?).filter(|main| main.contents.holds(Role::SlideLabel)),
    };
    source.map(|source| source.read(read_slide_label)).transpose()
}

/// A slide of which all but the features has been read, and found to fit together.
pub struct OpenSlide {
    pub(crate) bag: OpenBag,
    pub(crate) context: Context,
}

impl OpenSlide {
    /// Its features.
    pub fn bag(&self) -> &OpenBag {
        &self.bag
    }

    /// Reads the small files, once the bag has passed a `check`.
    pub(crate) fn new(
        files: &impl Files,
        slide: &SlideFiles,
        check: impl FnOnce(&OpenBag) -> Result<(), Problem>,
    ) -> Result<Self, Problem> {
        let main = Opened::new(files, &slide.bag)?;
        let bag = OpenBag::of(&main)?;
        check(&bag)?;
        Ok(Self { context: Context::read(files, slide, &main, bag.bag.patches())?, bag })
    }
}

/// Where a slide's patches are and what is true of them.
pub(crate) struct Context {
    name: String,
    pub layout: Option<Layout>,
    pub patch_labels: Option<Vec<PatchLabel>>,
    pub facts: Facts,
    annotations: Option<Result<Annotations, Problem>>,
    picture: Option<FileRef>,
}

impl Context {
    /// Takes each part from the `main` file if it is there, since nothing else can match its rows
    /// as surely, and else from a companion.
    pub fn read(
        files: &impl Files,
        slide: &SlideFiles,
        main: &Opened,
        patches: &Patches,
    ) -> Result<Self, Problem> {
        let companion =
            |role| slide.companion(role).map(|file| Opened::new(files, file)).transpose();
        let own = |role| main.contents.holds(role).then(|| main.clone());
        let source = |role| own(role).map_or_else(|| companion(role), |main| Ok(Some(main)));
        let layout_in =
            |source: Opened| source.read(|contents| read_layout(source.file, contents, patches));

        let mut layout = source(Role::Coords)?.map(layout_in).transpose()?;
        // CLAM's bags have the coordinates, but only its files of patches state their size.
        if let Some(own) =
            layout.as_mut().filter(|own| main.contents.holds(Role::Coords) && !own.is_size_stated())
            && let Ok(Some(Ok(other))) = companion(Role::Coords).map(|other| other.map(layout_in))
            && other.corners() == own.corners()
        {
            *own = other;
        }

        let patch_labels =
            source(Role::PatchLabels)?.map(|source| source.read(|c| read_patch_labels(c, patches)));
        let facts =
            Facts { label: label(files, slide, || Ok(main.clone()))?, ..slide.facts.clone() };
        Ok(Self {
            name: slide.name.clone(),
            layout,
            patch_labels: patch_labels.transpose()?,
            facts,
            annotations: slide
                .companion(Role::Annotations)
                .map(|file| files.read(file, read_annotations)),
            picture: slide.companion(Role::Picture).cloned(),
        })
    }

    /// The result for this slide, with no outputs.
    pub fn with(self, subject: Subject, branches: Vec<Attention>) -> Prediction {
        let Self { name, layout, patch_labels, facts, annotations, picture } = self;
        let annotations = annotations.transpose();
        let mut prediction = Prediction {
            name,
            subject,
            doubt: None,
            engine: EngineKind::Cpu,
            outputs: None,
            terms: None,
            branches,
            layout: layout.map(Arc::new),
            truth: patch_labels.map(|labels| Truth { labels, annotated: None }),
            passed_over: annotations.as_ref().err().cloned(),
            annotations: annotations.ok().flatten().map(Arc::new),
            picture,
            facts,
        };
        prediction.label_from_annotations();
        prediction
    }
}
