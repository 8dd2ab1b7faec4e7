//! The right-hand side of the screen for patches: how the classifier does, what it is, and one patch.

use leptos::prelude::*;
use milscope_core::metrics::most_probable;
use milscope_core::patches::Input;
use milscope_core::words;

use super::collection::Collection;
use super::sights::Sights;
use super::{Bench, Classifier};
use crate::panels::class_bars;

#[component]
pub fn Panel(collection: Collection, classifier: Classifier, sights: Sights) -> impl IntoView {
    let (bench, patches) = (collection.bench, collection.patches.get_untracked());
    let score = move || {
        let score = collection.score()?;
        let figures =
            score.headline().map(|(name, figure)| view! { <dt>{name}</dt> <dd>{figure}</dd> });
        let split = collection.split.get().map(|part| format!(" of the {} split", part.title()));
        Some(view! {
            <dl class="facts score">{figures}</dl>
            <p class="hint">"On " {words::counted(score.patches, "labelled patch", "labelled patches")} {split} "."</p>
        })
    };
    let strangers = {
        let truths = collection.truths.read_untracked();
        let labels = patches.iter().zip(&*truths).filter(|(_, truth)| truth.is_none());
        let labels = std::collections::BTreeSet::from_iter(
            labels.filter_map(|(patch, _)| patch.label.as_ref()),
        );
        (!labels.is_empty()).then(|| {
            let classes = words::first_few(&classifier.info.subject.classes);
            format!(
                "Patches labelled {} are not scored, as the classes are {classes}.",
                words::first_few(labels)
            )
        })
    };
    let is_unfinished =
        move || collection.job.tally.read().as_ref().is_none_or(|own| !own.is_complete());
    let save = move |_| {
        if let Some(report) = untrack(|| collection.report()) {
            bench.save("patches.csv".to_owned(), report);
        }
    };
    view! {
        <aside class="findings" aria-label="Classifier">
            <section class="summary">
                <h2 class="slide-name">{words::patches(patches.len())}</h2>
                {collection.job.progress(move || bench.in_background(collection.classify()))}
                {score}
                {strangers.map(|text| view! { <p class="hint">{text}</p> })}
                <button class="button" hidden=is_unfinished on:click=save>"Save as CSV"</button>
            </section>
            <div class="details">
                {move || collection.selected.get().and_then(|patch| one_patch(collection, &classifier, sights, patch))}
                <About bench />
            </div>
        </aside>
    }
}

fn one_patch(
    collection: Collection,
    classifier: &Classifier,
    sights: Sights,
    index: usize,
) -> Option<AnyView> {
    let (patch, own) = (
        collection.patches.read_untracked().get(index)?.clone(),
        untrack(|| collection.probabilities(index))?,
    );
    let (classes, Input { size, labelled, .. }) =
        (&classifier.info.subject.classes, classifier.info.subject.input);
    let called = most_probable(&own)?.0;
    let truth = collection.truths.read_untracked().get(index).copied().flatten();
    let label = truth.map(|truth| {
        let comparison = if truth == called { "agrees" } else { "differs" };
        format!(
            "It is labelled {}, and the prediction {comparison}.",
            words::class(&classes[truth])
        )
    });
    let inset = format!("{}%", 50.0 * (size - labelled) as f64 / size as f64);
    let picture = |has_heat, caption: String| {
        view! {
            <figure>
                <div>{sights.canvas(move || (index, has_heat))} <i hidden=labelled == size style:inset=inset.clone()></i></div>
                <figcaption class="hint">{caption}</figcaption>
            </figure>
        }
    };
    let about = if labelled < size { "Its labelled middle" } else { "The patch" };
    Some(
        view! {
            <section class="one-patch" aria-label="Selected patch">
                <header>
                    <h3>{patch.name()}</h3>
                    <button class="close" aria-label="Deselect" on:click=move |_| collection.selected.set(None)>"×"</button>
                </header>
                <div class="pair">{picture(false, about.to_owned())} {picture(true, format!("Grad-CAM for {}", words::class(&classes[called])))}</div>
                {class_bars(own, |class| words::class(&classes[class]))}
                <p>{label}</p>
            </section>
        }
        .into_any(),
    )
}

/// The classifier in use.
#[component]
pub(super) fn About(bench: Bench) -> impl IntoView {
    let details = move || {
        let Classifier { file, info } = bench.current()?;
        let name = if bench.own.read().is_some() {
            file.short_path().to_owned()
        } else {
            "Built in".to_owned()
        };
        Some(view! {
            <p class="name">{name}</p>
            <p class="hint">{info.summary()}</p>
            <p class="example">{info.caveat()}</p>
        })
    };
    let own = move || bench.own.read().is_some();
    view! {
        <section>
            <h3>"Classifier"</h3>
            {details}
            <p class="hint" hidden=own>"For other tissue, train your own with " <code>"milscope patch train"</code> " and drop it here."</p>
            <p hidden=move || !own()><button class="link" on:click=move |_| bench.own.set(None)>"Use the built-in classifier"</button></p>
        </section>
    }
}
