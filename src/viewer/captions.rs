//! The words that go with the maps, so that they cannot be seen without them.

use leptos::prelude::*;

use milscope_core::shading::Shading;
use milscope_render::Key;

use super::legend::key;
use crate::inspection::View;

/// How to read the layer, and whatever was asked for that cannot be shown.
#[component]
pub fn Caveat(view: View) -> impl IntoView {
    let caveat = move || match &*view.layers.main.get()? {
        Shading::Field(field) => field.caveat.clone(),
        Shading::Categories(categories) => categories.caveat.clone(),
    };
    let cautions = Memo::new(move |_| {
        let (own, asked) = (view.prediction(), view.workspace.look.read().layer);
        let layer = asked.obstacle(&own).map(|why| {
            format!("This is attention, in the place of the layer “{}”. {why}", asked.title())
        });
        let picture = view.tissue.is_guessed.get().then_some("The picture may not line up, as its scale could not be inferred. Set it under Display.");
        let annotations = (own.annotations.is_some() && own.placed_annotations().is_none())
            .then_some("The annotations are in pixels and the patches are not, so they are left out until Display has the size of a pixel.");
        Vec::from_iter(
            layer.into_iter().chain(picture.into_iter().chain(annotations).map(str::to_owned)),
        )
    });
    view! {
        {move || cautions.get().into_iter().map(|text| view! { <p class="caution">{text}</p> }).collect_view()}
        <p class="caveat">{caveat}</p>
    }
}

/// The colours of the annotations' outlines.
#[component]
pub fn OutlineKey(view: View) -> impl IntoView {
    let outlines = Memo::new(move |_| Key::of_outlines(view.annotations().as_deref(), false));
    move || {
        outlines
            .get()
            .map(|outlines| view! { <div class="outline-key">"Outlines" {key(outlines)}</div> })
    }
}

/// What the region does to the result, where the eyes are while drawing.
#[component]
pub fn Readout(view: View) -> impl IntoView {
    move || {
        let (own, outputs) = (view.prediction(), view.region.outputs.get()?);
        let target = own.main_target();
        let [without, alone] =
            outputs.map(|outputs| outputs.and_then(|outputs| own.figure(&outputs, target)));
        let [without, alone] = [without, alone]
            .map(|figure| figure.map_or("–".to_owned(), |figure| own.spell(figure)));
        Some(view! {
            <p class="readout" class:behind=view.region.is_behind>
                {own.target_title(target)} " without the region " <strong>{without}</strong> " · from it alone " <strong>{alone}</strong>
            </p>
        })
    }
}
