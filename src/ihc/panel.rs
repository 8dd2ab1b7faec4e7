//! The right-hand side: the count, or what stands in its way.

use leptos::prelude::*;
use milscope_core::geometry::Rect;
use milscope_core::ihc::{Resolution, Scoring};
use milscope_core::words;

use super::exports::Exports;
use super::sections::{MethodSection, Regions, Thresholds};
use super::{Lab, Sample};
use crate::inspection::Lens;
use crate::widgets::{picker, segmented};

/// A picture of no more pixels than this is quickly analysed whole.
const SMALL: u64 = 2_000_000;

#[component]
pub(super) fn Panel(lab: Lab, sample: Sample, lens: Lens) -> impl IntoView {
    let level = sample.pyramid.read_value().levels[0];
    let others = move || {
        let names =
            move || lab.samples.get().into_iter().map(|own| (Some(own), own.name())).collect();
        (lab.samples.read().len() > 1).then(|| {
            picker("Picture", names, move || lab.sample.get(), move |own| lab.sample.set(own))
        })
    };
    let close = move |_| {
        if !sample.has_unsaved_work()
            || window()
                .confirm_with_message("Close this picture, and lose your corrections?")
                .unwrap_or(false)
        {
            lab.close(sample);
        }
    };
    let magnify = move |resolution| {
        let unknown = lab
            .samples
            .get_untracked()
            .into_iter()
            .filter(|own| own.resolution.read_untracked().is_none());
        unknown.chain([sample]).for_each(|own| own.resolution.set(resolution));
    };
    let stated = sample
        .pyramid
        .read_value()
        .microns_per_px()
        .map_or("The file does not say.".to_owned(), |own| {
            format!("The file says {} µm a pixel, which is none of these.", words::length(own))
        });
    let magnifications = Resolution::ALL.map(|own| {
        (
            Some(own),
            own.name(),
            ["About 0.25 µm a pixel", "About 0.5 µm a pixel", "About 1 µm a pixel"][own as usize],
        )
    });
    view! {
        <aside class="findings scoring" aria-label="Count">
            <section class="summary">
                {sample.is_example.then(|| view! { <p class="example"><strong>"A synthetic example."</strong> " Drop your own picture of IHC, with a DeepLIIF model's folder if you have one."</p> })}
                <h2 class="slide-name">{sample.name()}</h2>
                <p class="hint">
                    {format!("{} × {} px", words::grouped(level.width), words::grouped(level.height))}
                    <span hidden=sample.is_example>" · " <button class="link" on:click=close>"Close"</button></span>
                </p>
                {others}
                <p class="caution question" hidden=move || sample.resolution.read().is_some()>"At what magnification was this taken? " {stated}</p>
                <div class="field">
                    <span>"Magnification"</span>
                    {segmented("Magnification", magnifications, move || sample.resolution.get(), magnify)}
                </div>
                {move || fault(lab)}
                <Part lab sample lens />
                {progress(lab)}
                <div class="outcome" aria-live="polite">{move || outcome(lab, sample)}</div>
            </section>
            <div class="details">
                <div hidden=move || lab.counter.census.read().is_none()>
                    <Regions lab sample lens />
                    <Thresholds lab />
                </div>
                <MethodSection lab />
                <Exports lab sample lens />
            </div>
        </aside>
    }
}

/// What the screen says while it has no picture.
pub(super) fn invitation(lab: Lab) -> AnyView {
    let model = move || Some(format!("{} is ready for it.", lab.method.model().ok()??.name()));
    view! {
        <section class="stage missing">
            <h2>"Drop a picture of IHC"</h2>
            <p>{move || model().unwrap_or_else(|| "Milscope outlines its cells and gives the share that is positive, as for Ki-67. Drop a DeepLIIF model's folder too, if you have one.".to_owned())}</p>
            {move || fault(lab)}
        </section>
    }
    .into_any()
}

fn fault(lab: Lab) -> Option<impl IntoView> {
    lab.fault().map(|problem| view! { <p class="caution" role="alert"><strong>{problem.file}</strong> " " {problem.message}</p> })
}

fn outcome(lab: Lab, sample: Sample) -> AnyView {
    let Some(Scoring { count, method, num_corrected, .. }) = lab.counter.scoring() else {
        let only_stains = lab
            .runner
            .finished()
            .is_some_and(|job| job.model.as_ref().is_some_and(|model| !model.options.segments));
        return only_stains.then(|| view! { <p class="hint">"This model makes stains but no mask, so there is no count. Choose a layer to see them."</p> }).into_any();
    };
    let corrected = num_corrected.map(|count| {
        view! { <p class="hint">{words::counted(count, "cell", "cells")} " corrected by you · " <button class="link" on:click=move |_| sample.corrections.set(Vec::new())>"Undo all"</button></p> }
    });
    view! {
        <p class="verdict"><strong>"Positive"</strong> " " <span>{count.percent()}</span></p>
        <p class="fraction">{count.fraction()} {move || sample.part.read().is_some().then_some(" in the frame")}</p>
        {corrected}
        {method.map(|_| view! { <p class="caution">"By colour deconvolution, with no model. It is rough, so check the outlines."</p> })}
    }
    .into_any()
}

fn progress(lab: Lab) -> AnyView {
    let (runner, progress) = (lab.runner, Memo::new(move |_| lab.runner.progress()));
    view! {
        <div class="classifying" hidden=move || progress.read().is_none()>
            <progress aria-label="Staining" value=move || progress.get().map(|(share, _)| share).filter(|&share| share > 0.0 || runner.is_halted())></progress>
            <button class="button" on:click=move |_| if untrack(|| runner.is_halted()) { runner.resume() } else { runner.cancel() }>
                {move || if runner.is_halted() { "Resume" } else { "Cancel" }}
            </button>
            <p class="hint">{move || progress.get().map(|(_, words)| words)}</p>
        </div>
    }
    .into_any()
}

/// The choice of a part of a large picture.
#[component]
fn Part(lab: Lab, sample: Sample, lens: Lens) -> impl IntoView {
    let panel = Memo::new(move |_| sample.panel(lab.method.model().ok()?.as_deref()).ok());
    let candidate = Memo::new(move |_| {
        let drawn = Rect::around(sample.region.get());
        panel.get()?.part(drawn.unwrap_or_else(|| {
            lens.screen_from_slide().inverse().rect(Rect::of_size(lens.viewport.get()))
        }))
    });
    let fits =
        Memo::new(move |_| candidate.get().is_some_and(|own| own.pixels() <= Sample::MOST_PIXELS));
    let is_huge = move || panel.get().is_some_and(|own| own.pixels() > Sample::MOST_PIXELS);
    view! {
        <div class="choices" hidden=move || panel.get().is_none_or(|own| own.pixels() <= SMALL) || sample.resolution.read().is_none()>
            <button class="button" class:primary=move || is_huge() && sample.part.read().is_none() disabled=move || !fits.get() on:click=move |_| sample.part.set(candidate.get_untracked())>
                {move || if sample.region.read().is_empty() { "Analyse this view" } else { "Analyse the region" }}
            </button>
            <button class="link" hidden=move || is_huge() || sample.part.read().is_none() on:click=move |_| sample.part.set(None)>"Analyse all"</button>
            <p class="hint" hidden=fits>{format!("Zoom in, or draw a region: up to {} million pixels are analysed at a time.", Sample::MOST_PIXELS / 1_000_000)}</p>
        </div>
    }
}
