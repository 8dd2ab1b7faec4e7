//! The right-hand side: how the slide is cut, what encodes it, and how far that has got.

use leptos::prelude::*;
use milscope_core::extraction::{EncoderInfo, Preparation, Tiling, TilingError};
use milscope_core::file::FileRef;
use milscope_core::pyramid::Pyramid;
use milscope_core::settings::Key;
use milscope_core::words;

use super::{Cut, Extraction, Pace};
use crate::classification::MapSection;
use crate::panels::setting_field;
use crate::widgets::{check, number, slider};

#[component]
pub fn Panel(
    extraction: Extraction,
    slide: FileRef,
    pyramid: RwSignal<Option<Pyramid>>,
) -> impl IntoView {
    let facts = move || {
        let Pyramid { format, levels, .. } = pyramid.get()?;
        Some(format!(
            "{format} · {} × {} px",
            words::grouped(levels[0].width),
            words::grouped(levels[0].height)
        ))
    };
    let file = slide.clone();
    let score = move |_| extraction.workspace.score_as_ihc(file.clone());
    view! {
        <aside class="findings extracting" aria-label="Features">
            <section class="summary">
                <h2 class="slide-name">{slide.name().to_owned()}</h2>
                <p class="hint">{facts}</p>
                <Progress extraction />
            </section>
            <div class="details">
                <MapSection classification=extraction.classification slide=slide.clone() />
                <section>
                    <h3>"Immunostain"</h3>
                    <button class="button" on:click=score>"Count positive cells"</button>
                </section>
                <fieldset disabled=move || extraction.runner.is_running()>
                    <Patches extraction slide pyramid />
                    <Encoder extraction />
                </fieldset>
            </div>
        </aside>
    }
}

#[component]
fn Progress(extraction: Extraction) -> impl IntoView {
    let Extraction { runner, encoder, workspace, .. } = extraction;
    let is_running = Memo::new(move |_| runner.is_running());
    let counts = Memo::new(move |_| {
        runner.run.read().as_ref().map(|run| (run.done(), run.grid.corners.len()))
    });
    let can_resume = move || {
        let (plan, run) = (extraction.plan(), runner.run.read());
        plan.zip(run.as_ref())
            .is_some_and(|((assignment, ..), run)| run.assignment == assignment && run.done() > 0)
    };
    let pace = move || {
        let run = runner.run.read();
        let run = run.as_ref()?;
        let other =
            Some(&run.assignment.slide).filter(|&own| workspace.image.read().as_ref() != Some(own));
        let pace = if is_running.get() { run.pace } else { Pace::default() };
        let name = other.map_or_default(|slide| format!("{} · ", slide.name()));
        Some(name + &pace.describe(counts.get()?, run.engine()))
    };
    let next = move || {
        match (extraction.plan(), extraction.current_cut()) {
        (Some((.., Err(cause))), _) => cause,
        (Some(_), _) if !can_resume() && counts.get().is_some_and(|(done, _)| done > 0) => {
            "This discards the unfinished run, which had another slide or other settings."
                .to_owned()
        }
        (Some(_), _) if workspace.model.read().is_none() => {
            "For a map of attention, drop a model too.".to_owned()
        }
        (None, Some(Cut { grid: Err(_), .. })) => "Check the patches below.".to_owned(),
        (None, _) if encoder.current.read().is_none() => {
            "For a map of attention, this slide needs features. Drop them, or choose an encoder below.".to_owned()
        }
        (None, _) if encoder.ready().is_none() => "Check the encoder below.".to_owned(),
        _ => String::new(),
    }
    };
    view! {
        <div class="pace" hidden=move || !is_running.get() && !can_resume()>
            <progress aria-label="Encoding" value=move || counts.get().filter(|&(done, _)| done > 0).map(|(done, all)| done as f64 / all as f64)></progress>
            <p class="hint">{pace}</p>
        </div>
        <button
            class="button"
            class:primary=move || !is_running.get()
            disabled=move || !is_running.get() && !matches!(extraction.plan(), Some((.., Ok(()))))
            on:click=move |_| if is_running.get_untracked() { runner.cancel() } else { extraction.extract_in_background() }
        >
            {move || if is_running.get() { "Cancel" } else if can_resume() { "Resume" } else { "Extract features" }}
        </button>
        <p class="hint next" hidden=is_running>{next}</p>
    }
}

#[component]
fn Patches(
    extraction: Extraction,
    slide: FileRef,
    pyramid: RwSignal<Option<Pyramid>>,
) -> impl IntoView {
    let (Extraction { tiling, resolutions, .. }, id, slide) =
        (extraction, slide.id, StoredValue::new(slide));
    let is_sound = |microns: &f64| (0.01..=100.0).contains(microns);
    let own = move || {
        extraction
            .tiling_of(&slide.read_value())
            .slide_microns_per_px
            .or_else(|| pyramid.read().as_ref()?.microns_per_px())
    };
    let give = move |microns: Option<f64>| {
        resolutions.update(|all| {
            all.retain(|&(other, _)| other != id);
            all.extend(microns.filter(is_sound).map(|microns| (id, microns)));
        });
    };
    let resolve = move |microns: Option<f64>| {
        tiling.update(|own| {
            own.microns_per_px = microns.filter(is_sound).unwrap_or(own.microns_per_px);
        });
    };
    let resize = move |side: Option<f64>| {
        let side = side.map(|side| side as usize).filter(|side| Tiling::PATCH_SIZES.contains(side));
        tiling.update(|own| own.patch_size = side.unwrap_or(own.patch_size));
    };
    let outcome = move || {
        Some(match extraction.cut.get().filter(|cut| cut.slide.id == id)?.grid {
            Ok(grid) => {
                let side = (f64::from(grid.side) * grid.slide_microns_per_px).round();
                view! { <p class="count"><strong>{words::patches(grid.corners.len())}</strong> ", each " {words::length(side)} " µm wide"</p> }.into_any()
            }
            Err(cause) => view! { <p class="caution" class:question=cause == TilingError::NoResolution>{cause.to_string()}</p> }.into_any(),
        })
    };
    view! {
        <section>
            <h3>"Patches"</h3>
            {outcome}
            {number("Slide's µm per pixel", "any", own, give)}
            {number("Patches' µm per pixel", "any", move || Some(tiling.read().microns_per_px), resolve)}
            {number("Side in pixels", "1", move || Some(tiling.read().patch_size as f64), resize)}
            {slider("Least tissue", [0.0, 100.0, 5.0], move || 100.0 * tiling.read().least_tissue as f32, move |percent| tiling.write().least_tissue = f64::from(percent) / 100.0, |percent| format!("{percent:.0}%"))}
        </section>
    }
}

#[component]
fn Encoder(extraction: Extraction) -> impl IntoView {
    let encoder = extraction.encoder;
    let details = move || {
        let Some((source, info)) = encoder.current.get() else {
            return view! {
                <p class="empty">
                    "Drop a ResNet or a ViT, such as UNI or DINOv2, as it was published: its weights with its "
                    <code>".json"</code> " files, or their folder."
                </p>
            }
            .into_any();
        };
        let (summary, problem, mut settings) = match info {
            Ok(info) => (Some(summary(&info)), None, info.settings),
            Err(problem) => {
                (None, Some(problem.message), Vec::from_iter(problem.setting.map(|own| *own)))
            }
        };
        // The published values need no attention.
        settings.retain(|own| {
            own.key != Key::Normalisation || own.value.as_deref() != Some("published")
        });
        let fields = settings
            .into_iter()
            .map(|own| setting_field(own, move |key, value| encoder.choose(key, value)));
        let weights = source.weights.clone();
        let is_kept = Memo::new(move |_| encoder.kept.read().as_ref() == Some(&weights));
        let keep = move |on| leptos::task::spawn_local(encoder.keep(on));
        view! {
            <p><strong class="name">{extraction.workspace.encoder}</strong></p>
            {summary.map(|text| view! { <p class="hint">{text}</p> })}
            {move || problem.clone().or_else(|| encoder.misfit()).map(|text| view! { <p class="caution">{text}</p> })}
            {fields.collect_view()}
            {match extraction.classification.caveat_of_built_in(&source.weights) {
                Some(caveat) => view! { <p class="hint">{caveat}</p> }.into_any(),
                None => check("Keep it in this browser", move || is_kept.get(), keep),
            }}
            <p class="hint" hidden=move || !is_kept.get()>"Kept on this device for your next visit."</p>
        }
        .into_any()
    };
    let is_built_in = move || {
        let current = encoder.current.read();
        current.as_ref().is_some_and(|(own, _)| {
            extraction.classification.caveat_of_built_in(&own.weights).is_some()
        })
    };
    let use_built_in = move |_| {
        leptos::task::spawn_local(async move {
            extraction
                .use_built_in_encoder()
                .await
                .unwrap_or_else(|problem| extraction.workspace.note(problem));
        });
    };
    view! {
        <section>
            <h3>"Encoder"</h3>
            {details}
            <button class="button" hidden=is_built_in on:click=use_built_in>"Use the built-in encoder"</button>
        </section>
    }
}

fn summary(EncoderInfo { kind, features, preparation, .. }: &EncoderInfo) -> String {
    let Preparation { resize, crop, .. } = preparation;
    let cropped = if crop < resize { format!(", cropped from {resize}") } else { String::new() };
    format!("{kind} · {features} features from {crop} px{cropped}")
}
