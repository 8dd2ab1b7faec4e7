//! The settings that relate one slide's patches to its tissue: axes, resolution and picture.

use leptos::prelude::*;
use milscope_core::geometry::Transform;
use milscope_core::layout::Unit;
use milscope_core::picture::Basis;

use crate::inspection::View;
use crate::widgets::{check, number};

#[component]
pub fn Placement(view: View) -> impl IntoView {
    let subject = view.subject;
    let calibration = move || subject.sheet.read().calibration;
    let swap = move |on| subject.edit(|sheet| sheet.calibration.swap_axes = on);
    let resolve = move |size: Option<f64>| {
        subject.edit(|sheet| sheet.calibration.microns_per_px = size.filter(|&size| size > 0.0));
    };
    let microns = move || view.lens.layout.get()?.microns_per_px();
    let is_physical =
        view.prediction().layout.as_ref().is_some_and(|layout| layout.unit() != Unit::Grid);
    let has_picture = Memo::new(move |_| view.tissue.placement.read().is_some());
    let hint = format!(
        "For the tissue under the map, drop the slide or a picture of it, named {}.svs, .tif, .jpg or .png.",
        view.prediction().name
    );
    view! {
        <h2>"This slide"</h2>
        {check("Swap x and y", move || calibration().swap_axes, swap)}
        {is_physical.then(|| number("µm per pixel", "any", microns, resolve))}
        <Show when=move || has_picture.get() fallback=move || view! { <p class="hint">{hint.clone()}</p> }>
            <Picture view />
        </Show>
    }
}

#[component]
fn Picture(view: View) -> impl IntoView {
    let (subject, placement) = (view.subject, view.tissue.placement);
    let field = move |label, step, part: fn(&mut Transform) -> &mut f64| {
        let enter = move |value: Option<f64>| {
            if let Some((mut placement, value)) = placement.get_untracked().zip(value) {
                *part(&mut placement) = value;
                if placement.scale > 0.0 {
                    subject.edit(|sheet| sheet.picture = Some(placement));
                }
            }
        };
        number(label, step, move || Some(*part(&mut placement.get()?)), enter)
    };
    let is_by_hand = move || subject.sheet.read().picture.is_some();
    let basis = move || {
        Some(match view.tissue.found.get()?.basis {
            _ if is_by_hand() => "Placed by hand.",
            Basis::Stated => "Aligned by the slide's stated size.",
            Basis::Slide => "This is the slide that the patches were cut from.",
            Basis::Tissue => "Aligned by matching the patches to the tissue.",
            Basis::Unknown => "Not aligned: its scale could not be inferred.",
        })
    };
    view! {
        <h2>"Its picture"</h2>
        <p class="hint">
            {basis} " "
            <button class="link" hidden=move || !is_by_hand() on:click=move |_| subject.edit(|sheet| sheet.picture = None)>"Align again"</button>
        </p>
        {field("Downsampled by", "any", |placement| &mut placement.scale)}
        {field("Left edge", "any", |placement| &mut placement.offset.x)}
        {field("Top edge", "any", |placement| &mut placement.offset.y)}
    }
}
