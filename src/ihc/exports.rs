//! The files that can be taken away.

use leptos::prelude::*;
use milscope_core::file::{FileRef, Problem};
use milscope_core::geometry::Vec2;
use milscope_core::ihc::{Answer, Area, Export, Task};
use milscope_core::naming::stem;

use super::{Lab, Sample};
use crate::download::download;
use crate::inspection::Lens;

#[component]
pub(super) fn Exports(lab: Lab, sample: Sample, lens: Lens) -> impl IntoView {
    let census = lab.counter.census;
    let is_modelled = move || lab.runner.finished().is_some_and(|job| job.model.is_some());
    let counts = move |_| {
        let ending = untrack(|| lab.counter.mask_name())
            .filter(|name| name != "Seg")
            .map_or(".json".to_owned(), |name| format!("_{name}.json"));
        let scoring =
            untrack(|| lab.counter.scoring()).and_then(|own| serde_json::to_vec_pretty(&own).ok());
        if let Some(Err(problem)) = scoring.map(|bytes| save(sample, &ending, &bytes)) {
            lab.workspace.note(problem);
        }
    };
    let cells = move |_| {
        if let Some(census) = census.get_untracked() {
            let name = untrack(|| lab.counter.mask_name()).unwrap_or_default();
            lab.export(sample, format!("_{name}Cells.geojson"), Export::Cells(census));
        }
    };
    let picture = move |_| {
        let (layer, census) = (
            lab.layer.get_untracked(),
            census.get_untracked().filter(|_| lab.outlines.get_untracked()),
        );
        let picture = untrack(|| lab.runner.picture(|own| layer.as_ref() == Some(&own.name)));
        let ending = match (layer.filter(|_| picture.is_some()), census.is_some()) {
            (Some(name), true) => format!("_{name}_Overlaid.png"),
            (Some(name), false) => format!("_{name}.png"),
            (None, true) => "_SegOverlaid.png".to_owned(),
            (None, false) => "_IHC.png".to_owned(),
        };
        lab.export(sample, ending, Export::Picture(picture, census));
    };
    let raw = move |_| {
        let (tiles, middle) = untrack(|| {
            (
                lab.runner.finished().map_or_default(|job| job.tiles()),
                lens.point_at(lens.viewport.get() / 2.0),
            )
        });
        let distance = |centre: Vec2| (centre - middle).length() as u64;
        if let Some((number, tile)) = tiles
            .into_iter()
            .enumerate()
            .min_by_key(|(_, tile)| distance(tile.kept.rect().centre()))
        {
            let [x, y] = tile.seen.corner;
            lab.export(sample, format!("_{x}_{y}.safetensors"), Export::Raw(number));
        }
    };
    view! {
        <section hidden=move || lab.runner.finished().is_none()>
            <h3>"Save"</h3>
            <div class="choices">
                <button class="button" title="DeepLIIF's scoring JSON" hidden=move || census.read().is_none() on:click=counts>"Counts"</button>
                <button class="button" title="GeoJSON, with your corrections" hidden=move || census.read().is_none() on:click=cells>"Cells for QuPath"</button>
                <button class="button" title="A PNG of the layer, at full size" on:click=picture>"Picture"</button>
                <button class="button" title="What each generator makes of the tile in the middle of the view, as safetensors" hidden=move || !is_modelled() on:click=raw>"Raw tile"</button>
            </div>
        </section>
    }
}

impl Lab {
    fn export(self, sample: Sample, ending: String, export: Export) {
        let Some(job) = untrack(|| self.runner.shown()) else { return };
        let mut corrections = if let Export::Cells(_) = export {
            sample.corrections.get_untracked()
        } else {
            Vec::new()
        };
        corrections.retain(|own| job.area.rect().contains(own.point));
        leptos::task::spawn_local(async move {
            let answer =
                self.workers.ask(Task::Export(job, export), &sample.file.get_value()).await;
            match answer.and_then(|answer| {
                if let Answer::Written(bytes) = answer {
                    save(sample, &ending, &bytes)
                } else {
                    Ok(())
                }
            }) {
                Ok(()) => sample.exported.write_value().extend(corrections),
                Err(problem) => self.workspace.note(problem),
            }
        });
    }
}

fn save(sample: Sample, ending: &str, bytes: &[u8]) -> Result<(), Problem> {
    let part = sample
        .part
        .get_untracked()
        .map_or_default(|Area { corner: [x, y], .. }| format!("_x{x}_y{y}"));
    let name = format!("{}{part}{ending}", stem(&sample.file.read_value()));
    download(&name, bytes)
        .map_err(|_| FileRef::new(0, &name).problem("The browser would not save this."))
}
