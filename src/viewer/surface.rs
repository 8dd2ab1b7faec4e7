//! One layer of a map, as two pictures that the browser moves for free.
//!
//! The sharp one is of the current view, and is painted again when the camera rests. Around it is
//! a coarse one of the whole slide, which fills whatever a movement uncovers. So panning and
//! zooming cost the same for any number of patches, with or without a GPU.

use std::time::Duration;

use leptos::prelude::*;
use milscope_core::camera::Camera;
use milscope_core::geometry::Rect;

use super::plate::{Ink, Plate, Print};
use crate::clock::sleep;
use crate::inspection::Lens;
use crate::reactive::follow;

/// The longer side of the coarse picture, in pixels.
const OVERVIEW_SIZE: f64 = 1024.0;
/// How long the camera, or the colours, must rest before what was put off is painted.
const REST: Duration = Duration::from_millis(100);

/// Shows `ink` through a lens.
#[component]
pub fn Surface(
    lens: Lens,
    ink: Memo<Option<Ink>>,
    pixel_ratio: ReadSignal<f64>,
    kind: &'static str,
) -> impl IntoView {
    let (overview, detail) = (Plate::new(), Plate::new());
    let wanted = move || {
        let (size, css_from_slide) = (lens.viewport.get(), lens.screen_from_slide());
        Some(Print { ink: ink.get()?, size, css_from_slide, ratio: pixel_ratio.get() })
    };
    let is_sharp = Memo::new(move |_| *detail.print.read() == wanted());

    let rested = Trigger::new();
    Effect::new(move || {
        lens.screen_from_slide();
        let waiting = set_timeout_with_handle(move || rested.notify(), REST);
        on_cleanup(move || waiting.iter().for_each(TimeoutHandle::clear));
    });
    follow(
        move || (ink.get(), lens.viewport.track(), pixel_ratio.track(), rested.track()),
        async move |_| match wanted() {
            Some(print) => detail.show(print).await,
            None => detail.print.set(None),
        },
    );
    follow(
        move || ink.get(),
        async move |then| {
            sleep(REST).await;
            if let Some(ink) = then.filter(|then| ink.read_untracked().as_ref() == Some(then)) {
                overview.show(whole(ink, OVERVIEW_SIZE, 1.0)).await;
            }
        },
    );

    let around_detail = move || {
        let (coarse, sharp) = overview.print.get().zip(detail.print.get())?;
        let Rect { min, max } = coarse.css_from_slide.rect(sharp.area());
        let hole = [[min.x, min.y], [max.x, min.y], [max.x, max.y], [min.x, max.y], [min.x, min.y]];
        let hole = hole.map(|[x, y]| format!("{x}px {y}px")).join(", ");
        Some(format!("polygon(evenodd, 0 0, 100% 0, 100% 100%, 0 100%, 0 0, {hole})"))
    };
    let is_in_place = move || detail.placed_for(lens.screen_from_slide()) == "none";
    view! {
        <div class=format!("surface {kind}") hidden=move || detail.print.read().is_none() aria-busy=move || (!is_sharp.get()).to_string()>
            <canvas
                class="overview"
                node_ref=overview.canvas
                hidden=is_in_place
                style:clip-path=around_detail
                style:transform=move || overview.placed_for(lens.screen_from_slide())
            ></canvas>
            <canvas class="detail" node_ref=detail.canvas style:transform=move || detail.placed_for(lens.screen_from_slide())></canvas>
        </div>
    }
}

/// All of a slide, `side` CSS pixels along its longer side.
pub fn whole(ink: Ink, side: f64, ratio: f64) -> Print {
    let bounds = ink.1.bounds();
    let size = bounds.size() * (side / bounds.size().x.max(bounds.size().y));
    Print {
        ink,
        size,
        css_from_slide: Camera::fitting(bounds, size).screen_from_slide(size),
        ratio,
    }
}
