//! The predicted class and the probability of each.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::prediction::Prediction;
use milscope_core::words;

/// The most probable classes to list.
const LISTED: usize = 8;

/// What the model predicts, and whether the slide's label agrees.
#[component]
pub fn Verdict(prediction: Arc<Prediction>) -> impl IntoView {
    let (Some((top, probability)), Some(probabilities)) =
        (prediction.top_class(), &prediction.probabilities)
    else {
        return view! {
            <p class="verdict"><strong>"Attention only"</strong></p>
            <p class="hint">"This model has no classifier, so it makes no prediction."</p>
        }
        .into_any();
    };

    let mut classes: Vec<_> = probabilities.iter().copied().enumerate().collect();
    classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let rows = classes.into_iter().take(LISTED).map(|(class, probability)| {
        view! {
            <li class:top-class={class == top}>
                <span>{prediction.model.class_title(class)}</span>
                <span class="bar"><i style:width=format!("{}%", 100.0 * probability)></i></span>
                <span class="figure">{words::probability(probability)}</span>
            </li>
        }
    });
    let label = prediction.label.as_ref().map(|label| {
        let comparison = match prediction.is_correct() {
            Some(true) => ", and the prediction agrees",
            Some(false) => ", and the prediction differs",
            None => "",
        };
        view! { <p class="truth">{format!("The slide is labelled {label}{comparison}.")}</p> }
    });
    view! {
        <h3>"Prediction"</h3>
        <p class="verdict">
            <strong>{prediction.model.class_title(top)}</strong>
            " "
            <span>{words::probability(probability)}</span>
        </p>
        <ul class="classes" aria-label="Probability of each class">{rows.collect_view()}</ul>
        {label}
    }
    .into_any()
}
