//! The controls above the map. Each appears only where it has something to do.

use leptos::prelude::*;
use milscope_core::attention::Scale;

use super::View;
use super::keys::ZOOM_STEP;

/// Branch, colour scale, ground truth and zoom.
#[component]
pub fn Toolbar(view: View) -> impl IntoView {
    let prediction = view.prediction();
    let has_map = prediction.layout.is_some();
    let has_branches = prediction.branches.len() > 1;
    let has_truth = has_map && prediction.patch_labels.is_some();

    let truth = move || {
        view! {
            <label class="check">
                <input type="checkbox" bind:checked=view.show_truth />
                "Ground truth"
            </label>
        }
    };
    view! {
        <div class="toolbar" hidden=!(has_map || has_branches)>
            {has_branches.then(|| branches(view))}
            {has_map.then(|| scales(view))}
            {has_truth.then(truth)}
            {has_map.then(|| zoom(view))}
        </div>
    }
}

fn branches(view: View) -> impl IntoView {
    let prediction = view.prediction();
    let options = (0..prediction.branches.len()).map(|branch| {
        let selected = branch == view.branch.get_untracked();
        view! { <option value=branch selected=selected>{prediction.branch_title(branch)}</option> }
    });
    let choose =
        move |event| view.branch.set(event_target_value(&event).parse().unwrap_or_default());
    view! {
        <label class="field">
            "Attention for" <select on:change=choose>{options.collect_view()}</select>
        </label>
    }
}

fn scales(view: View) -> impl IntoView {
    let choice = move |scale, name, hint| {
        view! {
            <label title=hint>
                <input
                    class="unseen"
                    type="radio"
                    name="scale"
                    prop:checked=move || view.scale.get() == scale
                    on:change=move |_| view.scale.set(scale)
                />
                {name}
            </label>
        }
    };
    view! {
        <div class="segmented" role="radiogroup" aria-label="Colour scale">
            {choice(Scale::Percentile, "Percentile", "Colour by rank within this slide")}
            {choice(Scale::Linear, "Linear", "Colour in proportion to the share of attention")}
        </div>
    }
}

fn zoom(view: View) -> impl IntoView {
    view! {
        <div class="segmented zoom" role="group" aria-label="Zoom">
            <button aria-label="Zoom out" title="Zoom out (−)" on:click=move |_| view.zoom(ZOOM_STEP.recip(), None)>"−"</button>
            <button aria-label="Zoom in" title="Zoom in (+)" on:click=move |_| view.zoom(ZOOM_STEP, None)>"+"</button>
            <button title="Show the whole slide (0)" on:click=move |_| view.fit()>"Fit"</button>
        </div>
    }
}
