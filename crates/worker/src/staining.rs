//! Carries out the tasks of immunohistochemistry.

use std::sync::Arc;

use milscope_core::file::FileRef;
use milscope_core::ihc::{Answer, Export, Job, Task};
use milscope_engine::ihc::{Stainer, open_model, read_area};
use milscope_engine::{Engine, Failure, Files, open_picture};
use milscope_export::cells;
use milscope_render::OUTLINED;
use milscope_slides::Slide;

use crate::last::Last;

/// Some generators, and the slide that they are working on.
pub struct Lab {
    stainer: Stainer,
    slide: Last<FileRef, Slide>,
}

impl Lab {
    pub fn new(engine: &Engine) -> Self {
        Self { stainer: Stainer::new(engine, 4 * Task::WEIGHTS_HELD as u64), slide: Last(None) }
    }

    pub async fn answer(
        &mut self,
        task: Task,
        files: &(impl Files + Sync),
    ) -> Result<Answer, Failure> {
        let open = async |file: &FileRef| open_picture(files, file);
        Ok(match task {
            Task::Open(all, choice) => Answer::Opened(open_model(files, &all, &choice)?),
            Task::Stain(job, tile) => {
                let slide = self.slide.get(job.slide.clone(), open).await?;
                self.stainer.prepare(files, &job).await?;
                Answer::Stained(
                    self.stainer.stain((files, slide), &job, job.tiles()[tile]).await?,
                    self.stainer.engine(),
                )
            }
            Task::Export(job, export) => {
                let slide = self.slide.get(job.slide.clone(), open).await?;
                Answer::Written(write(&self.stainer, (files, slide), &job, export).await?)
            }
        })
    }
}

async fn write(
    stainer: &Stainer,
    (files, slide): (&impl Files, &Slide),
    job: &Job,
    export: Export,
) -> Result<Vec<u8>, Failure> {
    let written = match export {
        Export::Raw(tile) => return stainer.raw((files, slide), job, job.tiles()[tile]).await,
        Export::Cells(census) => cells::geojson(&census),
        Export::Picture(picture, census) => {
            let under = picture.map_or_else(
                || read_area(slide, &job.slide, job.area),
                |own| Ok(Arc::unwrap_or_clone(own)),
            )?;
            cells::png(under, census.as_deref().map(|census| (census, OUTLINED)))
        }
    };
    Ok(written.map_err(|cause| FileRef::new(0, "Not exported.").problem(cause))?)
}
