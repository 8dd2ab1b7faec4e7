//! Carries out the tasks of a patch classifier.

use milscope_core::extraction::Tiling;
use milscope_core::file::FileRef;
use milscope_core::patches::{Answer, Patch, Report, Sight, Task};
use milscope_engine::extract::CutSlide;
use milscope_engine::patches::{Listing, PatchPredictor, PatchReader, are_patches, list};
use milscope_engine::{Engine, Failure, Files};
use milscope_export::classified;

use crate::last::Last;

/// A classifier, and what it is working on.
pub struct Sorter {
    classifier: Last<FileRef, PatchPredictor>,
    slide: Last<(FileRef, Tiling), CutSlide>,
    reader: PatchReader,
}

impl Sorter {
    pub fn new() -> Self {
        Self { classifier: Last(None), slide: Last(None), reader: PatchReader::default() }
    }

    pub async fn answer(
        &mut self,
        task: Task,
        files: &(impl Files + Sync),
        engine: &Engine,
    ) -> Result<Answer, Failure> {
        let load = async |file: &FileRef| PatchPredictor::new(files, file, engine).await;
        Ok(match task {
            Task::Describe(file) => {
                Answer::Described(Box::new(self.classifier.get(file, load).await?.info().clone()))
            }
            Task::List { files: batch, are_expected } => {
                Answer::Listed(are_patches(files, &batch, are_expected).then(|| {
                    let root = dropped_folder(&batch);
                    let Listing { patches, problems, remarks } = list(files, batch, &root);
                    (patches, [problems, remarks].concat())
                }))
            }
            Task::Classify(file, patches) => {
                let classifier = self.classifier.get(file, load).await?;
                Answer::Classified(
                    classifier.classify((files, &self.reader), &patches).await?,
                    engine.kind(),
                )
            }
            Task::Map(file, slide, squares) => {
                let cut = self
                    .slide
                    .get(slide, async |(file, tiling)| CutSlide::new(files, file, *tiling))
                    .await?;
                let all = self.classifier.get(file, load).await?.map(cut, squares).await?;
                Answer::Classified(all.into_iter().map(Ok).collect(), engine.kind())
            }
            Task::Show(file, wanted) => {
                let (classifier, mut sights) = (self.classifier.get(file, load).await?, Vec::new());
                let (patches, classes): (Vec<Patch>, Vec<_>) = wanted.into_iter().unzip();
                let side = classifier.info().subject.input.size;
                for (image, class) in
                    self.reader.read(files, &patches, Some(side)).into_iter().zip(classes)
                {
                    let heat = match (&image, class) {
                        #[cfg(feature = "grad-cam")]
                        (Ok(image), Some(class)) => Some(classifier.explain(image, class).await?),
                        _ => None,
                    };
                    sights.push(image.ok().map(|image| Sight { pixels: image.into_raw(), heat }));
                }
                Answer::Shown(sights)
            }
            Task::Tabulate(report) => Answer::Written(
                tabulate(&report)
                    .map_err(|cause| FileRef::new(0, "Not exported.").problem(cause))?,
            ),
        })
    }
}

/// The one folder that all of some files came with, if there is one.
fn dropped_folder(files: &[FileRef]) -> String {
    let mut tops = files.iter().map(|file| file.folder().split('/').next().unwrap_or_default());
    let first = tops.next().filter(|&first| tops.all(|other| other == first));
    first.unwrap_or_default().to_owned()
}

fn tabulate(report: &Report) -> Result<Vec<u8>, milscope_export::Error> {
    let mut bytes = Vec::new();
    match report.slides.first() {
        Some(map) => classified::write_map(map, &report.classes, &mut bytes)?,
        None => classified::write_patches(report, &mut bytes)?,
    }
    Ok(bytes)
}
