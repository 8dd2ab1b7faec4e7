//! What lies under and over a map's layers, as elements that the browser places.

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::shading::Shading;
use milscope_core::words;
use milscope_render::ScaleBar;

use super::plate::css_transform;
use crate::inspection::{Lens, View};

/// The most room that a scale bar takes, in CSS pixels.
const SCALE_BAR_ROOM: f64 = 120.0;

/// A frame around an area of its parent.
#[component]
pub fn Frame(area: Memo<Option<Rect>>, kind: &'static str) -> impl IntoView {
    let or_nothing = move || area.get().unwrap_or_default();
    view! {
        <div
            class=format!("outline {kind}")
            hidden=move || area.read().is_none()
            style:width=move || format!("{}px", or_nothing().size().x)
            style:height=move || format!("{}px", or_nothing().size().y)
            style:transform=move || css_transform(Transform::shift(or_nothing().min))
        ></div>
    }
}

/// A frame around one patch.
#[component]
pub fn Outline(lens: Lens, patch: RwSignal<Option<usize>>, kind: &'static str) -> impl IntoView {
    view! { <Frame area=Memo::new(move |_| lens.square_on_screen(patch.get()?)) kind /> }
}

/// The path of the lasso, in the pane's pixels.
#[component]
pub fn Lasso(#[prop(into)] path: Signal<Vec<Vec2>>) -> impl IntoView {
    let points = move || {
        Vec::from_iter(path.read().iter().map(|at| format!("{:.0},{:.0}", at.x, at.y))).join(" ")
    };
    view! { <svg class="lasso" aria-hidden="true"><polygon points=points /></svg> }
}

#[component]
pub fn Ruler(lens: Lens) -> impl IntoView {
    let bar = Memo::new(move |_| {
        ScaleBar::fitting(&*lens.layout.get()?, lens.screen_from_slide().scale, SCALE_BAR_ROOM)
    });
    view! {
        <div class="scale-bar" hidden=move || bar.read().is_none()>
            {move || bar.get().map(|bar| bar.label)}
            <i style:width=move || bar.get().map(|bar| format!("{}px", bar.pixels))></i>
        </div>
    }
}

/// A patch's values, on the side of the pointer where there is more room.
pub fn tooltip(
    view: View,
    lens: Lens,
    shading: &Shading,
    patch: usize,
    pointer: Vec2,
) -> impl IntoView + use<> {
    let share = view.with_attention(|attention| attention.share(patch));
    let share = share.map(|share| format!("{} of attention", words::share(share)));
    let (headline, truth) = (
        shading.describe(patch),
        view.prediction().truth.as_ref().map(|truth| truth.title_of(patch)),
    );
    let lines = Vec::from_iter(share.into_iter().chain(truth).filter(|line| *line != headline));
    let middle = lens.viewport.get() / 2.0;
    view! {
        <div
            class="tooltip"
            class:leftwards={pointer.x > middle.x}
            class:upwards={pointer.y > middle.y}
            style:transform=css_transform(Transform::shift(pointer))
        >
            <strong>{headline}</strong>
            {lines.into_iter().map(|line| view! { <span>{line}</span> }).collect_view()}
        </div>
    }
}
