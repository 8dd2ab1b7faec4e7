//! The selected patch's own numbers, from its features to the slide's probability.

use leptos::prelude::*;
use milscope_core::pooling::log_sum_exp;
use milscope_core::training::live::Trace;
use milscope_core::training::synthetic::FEATURES;
use milscope_core::words;

use crate::panels::patch_thumbnail;
use crate::training::Coach;

/// Its features, by name.
#[component]
pub fn Features(coach: Coach) -> impl IntoView {
    move || {
        let Some((patch, Trace { features, .. })) = traced(coach) else {
            return view! { <p class="task">"Click a patch to see its features. Scroll or pinch to zoom."</p> }.into_any();
        };
        let rows = FEATURES.into_iter().zip(features);
        let rows = rows.map(|(name, value)| view! { <dt>{name}</dt> <dd>{fixed(value)}</dd> });
        view! { {heading(coach, patch)} <dl class="facts features">{rows.collect_view()}</dl> }
            .into_any()
    }
}

/// Its way through gated attention.
#[component]
pub fn Passage(coach: Coach) -> impl IntoView {
    move || {
        let ((patch, trace), own) = (traced(coach)?, coach.prediction()?);
        let Trace { features, embedding, tanh, gate, pooled } = trace;
        let (attention, probability) = (&own.branches[0], own.probabilities()?[1]);
        let (score, share) = (attention.scores[patch], attention.share(patch)?);
        let [own_term, all_terms] = [f64::from(score), log_sum_exp(&attention.scores)]
            .map(|log| words::value(log.exp() as f32));
        let line = |text: String| view! { <p class="result">{text}</p> }.into_any();
        let stages = [
            ("Features", "x", "Measured from its pixels.", cells(&features, &FEATURES)),
            ("Embedding", "h = relu(W x)", "Learnt mixtures of them.", cells(&embedding, &[])),
            ("Tanh", "t = tanh(V h)", "Each unit votes, from −1 to 1.", cells(&tanh, &[])),
            ("Gate", "g = σ(U h)", "How much of each vote passes, from 0 to 1.", cells(&gate, &[])),
            (
                "Score",
                "s = w · (t ⊙ g)",
                "The votes that pass, weighed and summed.",
                line(words::value(score)),
            ),
            (
                "Softmax",
                "a = eˢ / Σ eˢ",
                "Against all the slide's patches.",
                line(format!("{own_term} / {all_terms} = {}", words::share(share))),
            ),
            (
                "Pooling",
                "z = Σ a h",
                "Every patch's embedding, weighted by its share.",
                cells(&pooled, &[]),
            ),
            (
                "Prediction",
                "p = σ(c · z)",
                "Each layer also adds a bias.",
                line(format!("Tumour {}", words::probability(probability))),
            ),
        ];
        let stages = stages.map(|(name, formula, meaning, numbers)| {
            view! { <li aria-label=name><h4>{name} <code>{formula}</code></h4> <p class="hint">{meaning}</p> {numbers}</li> }
        });
        Some(view! { {heading(coach, patch)} <ol class="passage">{stages}</ol> })
    }
}

fn traced(coach: Coach) -> Option<(usize, Trace)> {
    coach.trace.get().filter(|_| coach.selected.read().is_some())
}

fn heading(coach: Coach, patch: usize) -> impl IntoView {
    let is_tumour = coach.prediction().and_then(|own| own.truth.as_ref()?.labels[patch]) == Some(1);
    view! {
        <h3 class="patch-heading">
            {coach.view.get().map(|view| patch_thumbnail(view, patch))}
            "Patch " {patch} {is_tumour.then_some(", tumour")}
        </h3>
    }
}

/// Numbers in a grid, each shaded by its size among them.
fn cells(values: &[f32], names: &[&'static str]) -> AnyView {
    let largest = values.iter().fold(1.0, |largest, value| value.abs().max(largest));
    let cell = |(index, &value): (usize, &f32)| {
        let level = format!("{:.0}%", 45.0 * value.abs() / largest);
        view! { <span class:negative={value < 0.0} style=("--level", level) title=names.get(index).copied()>{fixed(value)}</span> }
    };
    view! { <div class="cells">{values.iter().enumerate().map(cell).collect_view()}</div> }
        .into_any()
}

fn fixed(value: f32) -> String {
    // Adding zero turns a negative one into plain zero.
    format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0)
}
