//! Reads pictures and writes exports.

use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Response;
use milscope_core::report::Report;
use milscope_engine::{Files, open_picture};
use milscope_export::{figure, picture, qupath, tables};
use milscope_render::Order;
use milscope_slides::{Error, Slide};

use crate::last::Last;

/// Keeps the picture that is being looked at, with its latest tiles.
pub struct Desk(Last<FileRef, Slide>);

impl Desk {
    pub fn new() -> Self {
        Self(Last(None))
    }

    pub async fn fulfil(&mut self, order: &Order, files: &impl Files) -> Result<Response, Problem> {
        let mut bytes = Vec::new();
        let written = match order {
            Order::Open(file) => {
                return self
                    .read(files, file, |slide| Ok(Response::Opened(slide.pyramid().clone())))
                    .await;
            }
            Order::Align(file, layout) => {
                return self
                    .read(files, file, |slide| slide.align(layout).map(Response::Aligned))
                    .await;
            }
            Order::Cut(file, tiling) => {
                let cut = |slide: &Slide| match slide.cut(*tiling) {
                    Err(Error::Tiling(cause)) => Ok(Response::Tiled(Err(cause))),
                    other => other.map(|grid| Response::Tiled(Ok(grid))),
                };
                return self.read(files, file, cut).await;
            }
            Order::Glimpse(file, part) => {
                let glimpse = |slide: &Slide| match *part {
                    Some((area, scale)) => slide.glimpse(area, scale),
                    None => slide.overview().cloned(),
                };
                let glimpse = self.read(files, file, glimpse).await?;
                let png = picture::png(&glimpse.image).map_err(|cause| file.problem(cause))?;
                return Ok(Response::Glimpsed { png, size: glimpse.size(), area: glimpse.area() });
            }
            Order::Figure(drawn) => {
                let tissue = match &drawn.picture {
                    Some((file, _)) => {
                        self.read(files, file, |slide| figure::tissue(drawn, slide)).await?
                    }
                    None => None,
                };
                figure::write(drawn, tissue.as_ref(), &mut bytes)
            }
            Order::Patches(prediction, look) => {
                tables::write_patches(prediction, *look, &mut bytes)
            }
            Order::QuPath(prediction, look, regions) => {
                qupath::write(prediction, *look, regions, &mut bytes)
            }
            Order::Slides(table) => tables::write_slides(table, &mut bytes),
            Order::Report(prediction) => {
                let mut report = Report::default();
                report.push(prediction);
                serde_json::to_writer(&mut bytes, &report).map_err(Into::into)
            }
        };
        written.map_err(|cause| FileRef::new(0, "Not exported.").problem(cause))?;
        Ok(Response::Written(bytes))
    }

    async fn read<T>(
        &mut self,
        files: &impl Files,
        file: &FileRef,
        reader: impl FnOnce(&Slide) -> Result<T, Error>,
    ) -> Result<T, Problem> {
        let slide = self.0.get(file.clone(), async |file| open_picture(files, file)).await?;
        reader(slide).map_err(|cause| file.problem(cause))
    }
}
