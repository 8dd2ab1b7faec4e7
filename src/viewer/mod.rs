//! The maps, in linked panes.

mod bare;
mod captions;
mod display;
mod gestures;
mod hand;
mod histogram;
mod legend;
mod minimap;
mod overlays;
mod pane;
mod placement;
mod plate;
mod ranked;
mod surface;
mod toolbar;

use leptos::prelude::*;

pub use self::bare::{BareMap, Touch};
use self::captions::{Caveat, OutlineKey, Readout};
pub use self::legend::{LegendView, ramp};
pub use self::overlays::{Frame, Lasso};
use self::pane::Pane;
pub use self::plate::{Ink, css_transform};
use self::ranked::Ranked;
use self::toolbar::Toolbar;
pub use self::toolbar::{map_switch, zoom_buttons};
use crate::inspection::{PaneKind, View};
use crate::widgets::on_demand;

/// The middle of the page: maps where there are coordinates, and a ranking where there are none.
#[component]
pub fn Viewer(view: View) -> impl IntoView {
    let panes = view.layers.panes;
    let has_panes = Memo::new(move |_| !panes.read().is_empty());
    let columns = move || match panes.read().len() {
        count @ ..=3 => count,
        count => count.div_ceil(count.isqrt()),
    };
    let pane = move |kind| match kind {
        PaneKind::Classified => on_demand(async move || {
            view.workspace.extraction().await.map(|part| ViewFn::from(move || part.pane(view)))
        })
        .into_any(),
        kind => view! { <Pane view kind /> }.into_any(),
    };
    let maps = move || {
        view! {
            <Caveat view />
            <div class="panes" style=("--columns", move || columns().to_string())>
                <For each=move || panes.get() key=Clone::clone children=pane />
                <Readout view />
            </div>
            <OutlineKey view />
        }
    };
    view! {
        <section class="stage viewer" aria-label="Maps">
            <Toolbar view />
            {move || if has_panes.get() { maps().into_any() } else { view! { <Ranked view /> }.into_any() }}
        </section>
    }
}
