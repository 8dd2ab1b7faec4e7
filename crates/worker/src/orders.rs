//! Places pictures and writes exports.

use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Response;
use milscope_core::report::Report;
use milscope_engine::Files;
use milscope_export::{Picture, figure, qupath, tables};
use milscope_render::Order;

pub fn fulfil(order: &Order, files: &impl Files) -> Result<Response, Problem> {
    let mut bytes = Vec::new();
    let written = match order {
        Order::Align(picture, layout) => {
            return Ok(Response::Aligned(files.read(picture, Picture::decode)?.align(layout)));
        }
        Order::Figure(drawn) => {
            let picture = drawn.picture.as_ref().map(|(file, _)| files.read(file, Picture::decode));
            figure::write(drawn, picture.transpose()?.as_ref(), &mut bytes)
        }
        Order::Patches(prediction, look) => tables::write_patches(prediction, *look, &mut bytes),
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
