//! The sheet of settings for how a map looks.

use leptos::prelude::*;
use milscope_core::colour::ColourMap;
use milscope_core::words;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use super::histogram::Histogram;
use super::placement::Placement;
use crate::inspection::View;
use crate::widgets::{check, picker, slider};

/// The sheet's content, which is split off the page's code.
#[wasm_split(menus, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn settings(view: View) -> Result<ViewFn, SplitLoaderError> {
    Ok(ViewFn::from(move || view! { <Display view /> }))
}

#[component]
fn Display(view: View) -> impl IntoView {
    let (look, own) = (view.workspace.look, view.prediction());
    let has_sign = Memo::new(move |_| Some(view.layers.main.get()?.field()?.neutral.is_some()));
    let colours = move || {
        let options =
            || ColourMap::ALL.map(|colours| (colours, colours.title().to_owned())).to_vec();
        let picker = picker(
            "Colours",
            options,
            move || look.read().colours,
            move |colours| look.write().colours = colours,
        );
        view! { <div class="field"><span>"Colours"</span> {picker}</div> }
    };
    let opacity = move |opacity| {
        look.write().opacity = Some(opacity);
        view.tools.is_map_hidden.set(false);
    };
    let truth = move || {
        check(
            "Ground truth beside the map",
            move || look.read().truth,
            move |on| look.write().truth = on,
        )
    };
    let outlines = move || {
        check(
            "Annotations",
            move || look.read().annotations,
            move |on| look.write().annotations = on,
        )
    };
    view! {
        {move || has_sign.get().map(|_| view! { <Histogram view /> })}
        {move || (has_sign.get() == Some(false)).then(colours)}
        {slider("Opacity", [0.0, 1.0, 0.05], move || view.opacity(), opacity, |opacity| words::length((100.0 * opacity).round().into()) + "%")}
        {(own.truth.is_some() || own.annotations.is_some()).then(truth)}
        {own.annotations.is_some().then(outlines)}
        {own.layout.is_some().then(|| view! { <Placement view /> })}
    }
}
