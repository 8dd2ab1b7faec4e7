//! Numbers and switches, each with its label.

use leptos::prelude::*;

pub fn check(
    label: impl Into<String>,
    is_on: impl Fn() -> bool + Send + 'static,
    switch: impl Fn(bool) + 'static,
) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=is_on on:change=move |event| switch(event_target_checked(&event)) />
            {label.into()}
        </label>
    }
    .into_any()
}

/// A number from `min` to `max` in steps, which `spell` writes beside it.
pub fn slider(
    label: &'static str,
    [min, max, step]: [f32; 3],
    value: impl Fn() -> f32 + Copy + Send + 'static,
    slide: impl Fn(f32) + 'static,
    spell: fn(f32) -> String,
) -> AnyView {
    let input = move |event| event_target_value(&event).parse().into_iter().for_each(&slide);
    view! {
        <label class="slider">
            <span>{label}</span>
            <input type="range" min=min max=max step=step aria-label=label prop:value=value on:input=input />
            <span class="figure">{move || spell(value())}</span>
        </label>
    }
    .into_any()
}

/// A number that is typed, or left out.
pub fn number(
    label: &'static str,
    step: &'static str,
    value: impl Fn() -> Option<f64> + Copy + Send + 'static,
    enter: impl Fn(Option<f64>) + 'static,
) -> AnyView {
    let text = move || value().map_or_default(|value| ((value * 1e4).round() / 1e4).to_string());
    let change = move |event| {
        enter(event_target_value(&event).parse().ok());
        // What was typed may have been turned down.
        event_target::<web_sys::HtmlInputElement>(&event).set_value(&untrack(text));
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <input type="number" step=step prop:value=text on:change=change />
        </label>
    }
    .into_any()
}

/// A bar that is `share` full.
pub fn bar(share: f32) -> impl IntoView {
    view! { <span class="bar"><i style:width=format!("{}%", 100.0 * share)></i></span> }
}
