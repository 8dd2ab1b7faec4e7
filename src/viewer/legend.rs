//! A layer's legend, as text that can be read, selected and enlarged.

use leptos::prelude::*;
use milscope_render::{Key, Legend};

/// The title and key of a layer.
#[component]
pub fn LegendView(legend: Legend) -> impl IntoView {
    let key = match legend.key {
        Key::Ramp { colours, ticks } => {
            let stops: Vec<_> = colours.iter().step_by(15).map(ToString::to_string).collect();
            let gradient = format!("linear-gradient(to right, {})", stops.join(", "));
            view! {
                <div class="ramp" style:background=gradient></div>
                <div class="ticks">{ticks.map(|tick| view! { <span>{tick}</span> })}</div>
            }
            .into_any()
        }
        Key::Swatches(swatches) => {
            let swatches = swatches.into_iter().map(|(colour, meaning)| {
                view! { <li><i class="swatch" style:background=colour.to_string()></i>{meaning}</li> }
            });
            view! { <ul class="swatches">{swatches.collect_view()}</ul> }.into_any()
        }
    };
    view! {
        <div class="legend">
            <div class="legend-title">{legend.title}</div>
            {key}
        </div>
    }
}
