//! A layer's legend, as text that can be read, selected and enlarged.

use leptos::prelude::*;
use milscope_core::colour::ColourMap;
use milscope_render::{Key, Legend};

/// The title and key of a layer.
#[component]
pub fn LegendView(legend: Legend) -> impl IntoView {
    view! {
        <div class="legend">
            <div class="legend-title">{legend.title}</div>
            {key(legend.key)}
        </div>
    }
}

pub fn key(key: Key) -> AnyView {
    let spans = |texts: &[String]| {
        texts.iter().map(|text| view! { <span>{text.clone()}</span> }).collect_view()
    };
    match key {
        Key::Ramp { colours, ticks, ends } => view! {
            {ramp(colours)}
            <div class="ticks">{spans(&ticks)}</div>
            {ends.map(|ends| view! { <div class="ends">{spans(&ends)}</div> })}
        }
        .into_any(),
        Key::Swatches(swatches) => {
            let swatches = swatches.into_iter().map(|(colour, meaning)| {
                view! { <li><i class="swatch" style:background=colour.to_string()></i>{meaning}</li> }
            });
            view! { <ul class="swatches">{swatches.collect_view()}</ul> }.into_any()
        }
    }
}

pub fn ramp(colours: ColourMap) -> impl IntoView {
    let stops = Vec::from_iter((0..=16).map(|stop| colours.at(f64::from(stop) / 16.0).to_string()));
    view! { <div class="ramp" style:background=format!("linear-gradient(to right, {})", stops.join(", "))></div> }
}
