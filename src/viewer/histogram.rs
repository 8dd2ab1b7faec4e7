//! How a layer's values are spread, with a handle for each end of its colours.

use leptos::prelude::*;
use milscope_core::shading::Field;

use crate::inspection::{PaneKind, View};

const BINS: usize = 48;
/// The places that a handle can take.
const STEPS: f32 = 200.0;

#[component]
pub fn Histogram(view: View) -> impl IntoView {
    let layers = view.layers;
    let tone = Memo::new(move |_| layers.tone(&PaneKind::Main));
    let axis = Memo::new(move |_| {
        of_field(view, |field| {
            let ([least, most], [low, high]) = (field.extremes, field.range);
            match field.neutral {
                // One far outlier would squeeze all the others into a bin.
                Some(neutral) => {
                    let reach = (neutral - least)
                        .max(most - neutral)
                        .min(4.0 * (high - neutral))
                        .max(high - neutral);
                    [neutral - reach, neutral + reach]
                }
                None => [least.min(low), most.max(high)],
            }
        })
    });
    let range = Memo::new(move |_| {
        of_field(view, |field| field.range_given(tone.read().low, tone.read().high))
    });
    let place = move |end: usize| {
        let [least, most] = axis.get();
        ((range.get()[end] - least) / (most - least).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    };
    let spelled = move |end: usize| of_field(view, |field| field.notation.spell(range.get()[end]));

    let bars = move || {
        let counts = of_field(view, |field| field.histogram(axis.get(), BINS));
        let tallest = counts.iter().copied().max().unwrap_or(1) as f32;
        let bar = |(bin, &count): (usize, &usize)| {
            format!("M{bin} 1v-{}h0.85V1z", (count as f32).ln_1p() / tallest.ln_1p())
        };
        counts.iter().enumerate().map(bar).collect::<String>()
    };
    let handle = move |end: usize, label: &'static str| {
        let slide = move |event| {
            let ([least, most], step) =
                (axis.get_untracked(), event_target_value(&event).parse().unwrap_or(0.0));
            let mut ends = range.get_untracked();
            ends[end] = least + (most - least) * step / STEPS;
            if let Some(neutral) = of_field(view, |field| field.neutral) {
                let reach = ((ends[end] - neutral) * [-1.0, 1.0][end]).max((most - least) / STEPS);
                ends = [neutral - reach, neutral + reach];
            }
            // Both are set, so that the next slide has the same colours for the same values.
            layers.set_range(ends.map(Some));
        };
        view! {
            <input type="range" max=STEPS aria-label=label aria-valuetext=move || spelled(end) prop:value=move || STEPS * place(end) on:input=slide />
        }
    };
    let is_usual = move || tone.read().low.or(tone.read().high).is_none();
    view! {
        <h2>
            "Colour range"
            <button class="link" hidden=is_usual on:click=move |_| layers.set_range([None; 2])>"Reset"</button>
        </h2>
        <div class="histogram" style=("--low", move || place(0).to_string()) style=("--high", move || place(1).to_string())>
            <svg viewBox=format!("0 0 {BINS} 1") preserveAspectRatio="none" role="img" aria-label="Patches by value">
                <title>"Patches by value, on a log scale"</title>
                <path d=bars />
            </svg>
            {handle(0, "Low end of the colours")}
            {handle(1, "High end of the colours")}
        </div>
        <p class="hint">"From " {move || spelled(0)} " to " {move || spelled(1)}</p>
    }
}

fn of_field<T: Default>(view: View, read: impl FnOnce(&Field) -> T) -> T {
    view.layers.main.get().and_then(|shading| shading.field().map(read)).unwrap_or_default()
}
