//! A piece of the slide as a small square: its tissue if there is a picture.

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Vec2};

use crate::inspection::View;

/// The square of the picture around `area`, if there is a picture.
pub fn thumbnail(view: View, area: impl Fn() -> Option<Rect> + Send + 'static) -> impl IntoView {
    move || {
        let area = view.tissue.placement.get()?.inverse().rect(area()?);
        let side = area.size().x.max(area.size().y);
        let square = Rect::square(area.centre() - Vec2::splat(side / 2.0), side);
        Some(
            view! { <span class="thumbnail">{view.tissue.drawing.get()?.thumbnail(square)}</span> },
        )
    }
}

pub fn patch_thumbnail(view: View, patch: usize) -> impl IntoView {
    thumbnail(view, move || Some(view.lens.layout.get()?.square(patch)))
}

/// Patches with a figure each. Pressing one flies to it.
pub fn tiles(
    view: View,
    label: &'static str,
    patches: impl Iterator<Item = (usize, String)>,
) -> AnyView {
    let tile = move |(patch, figure): (usize, String)| {
        view! {
            <li>
                <button
                    class="tile"
                    aria-label=format!("Patch {patch}, {figure}")
                    aria-pressed=move || (view.selected.get() == Some(patch)).to_string()
                    on:click=move |_| view.fly_to(&[patch])
                    on:pointerenter=move |_| view.hovered.set(Some(patch))
                    on:pointerleave=move |_| view.hovered.set(None)
                >
                    {patch_thumbnail(view, patch)}
                    {figure.clone()}
                </button>
            </li>
        }
    };
    view! { <ol class="tiles" aria-label=label>{patches.map(tile).collect_view()}</ol> }.into_any()
}
