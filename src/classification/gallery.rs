//! The middle of the screen for patches: each as a tile, in the order of its probability.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::cohort::Part;
use milscope_core::metrics::most_probable;
use milscope_core::words;
use milscope_render::HEAT;

use super::collection::{Collection, Order};
use super::panel::{About, Panel};
use super::sights::Sights;
use super::{Classification, Classifier};
use crate::viewer::ramp;
use crate::widgets::{check, picker};
use crate::workspace::Screen;

/// Tiles shown at first, and added at each request for more.
const PAGE: usize = 120;

impl Classification {
    /// The screen, while it is in front.
    pub fn gallery_screen(self) -> AnyView {
        let (Self { bench, collection, .. }, has_heat) = (self, RwSignal::new(false));
        let is_in_front = Memo::new(move |_| bench.workspace.place.read().view == Screen::Patches);
        // The classifier may have changed on another screen.
        Effect::watch(
            move || (is_in_front.get(), bench.own.get()),
            move |&(is_in_front, _), _, _| {
                let tally = collection.job.tally.read_untracked();
                let is_stale = tally.as_ref().is_none_or(|own| {
                    Some(&own.classifier) != untrack(|| bench.current()).as_ref()
                });
                if is_in_front && is_stale {
                    bench.in_background(collection.classify());
                }
            },
            true,
        );
        let current = Memo::new(move |_| bench.current());
        (move || {
            let classifier = current.get().filter(|_| !collection.patches.read().is_empty());
            is_in_front.get().then(|| match classifier {
                Some(classifier) => view! { <Gallery collection classifier has_heat /> }.into_any(),
                None => invitation(collection),
            })
        })
        .into_any()
    }
}

fn invitation(collection: Collection) -> AnyView {
    let bench = collection.bench;
    bench.in_background(bench.classifier());
    view! {
        <section class="stage missing">
            <h2>"Drop patches to classify them"</h2>
            <p>"A folder or a zip of small pictures, or PatchCamelyon's HDF5 files. Folders named for classes, or a table, give their labels."</p>
            <p>"Or drop a slide, for a map of it."</p>
            <p class="hint">"Files are read on this device. Nothing is uploaded."</p>
        </section>
        <aside class="findings" aria-label="Classifier"><div class="details"><About bench /></div></aside>
    }
    .into_any()
}

#[component]
fn Gallery(
    collection: Collection,
    classifier: Classifier,
    has_heat: RwSignal<bool>,
) -> impl IntoView {
    let Collection { split, mistakes_alone, selected, truths, .. } = collection;
    let (sorted, listed) = (collection.sorted(), RwSignal::new(PAGE));
    let count = move || sorted.get().map_or(0, |all| all.len());
    let shown = Memo::new(move |_| {
        Vec::from_iter(sorted.get().unwrap_or_default().iter().copied().take(listed.get()))
    });
    let wanted = Memo::new(move |_| {
        let large = selected.get().into_iter().flat_map(|patch| [(patch, false), (patch, true)]);
        large.chain(shown.get().into_iter().map(|patch| (patch, has_heat.get()))).collect()
    });
    let sights = Sights::new(collection, wanted);

    let classes: Arc<[_]> =
        classifier.info.subject.classes.iter().map(|name| words::class(name)).collect();
    let likely = classes
        .iter()
        .enumerate()
        .rev()
        .map(|(class, name)| (Order::Likely(class), format!("Likeliest {name} first")));
    let orders = Vec::from_iter(likely.chain([(Order::Unsure, "Least sure first".to_owned())]));
    let parts = [Part::Test, Part::Validation, Part::Train].into_iter();
    let parts = parts.filter(|&part| {
        collection.patches.read_untracked().iter().any(|own| own.split == Some(part))
    });
    let splits = Vec::from_iter(
        parts
            .map(|part| (Some(part), format!("The {} split", part.title())))
            .chain([(None, "All splits".to_owned())]),
    );
    let has_labels = Memo::new(move |_| truths.read().iter().any(Option::is_some));
    let classes = StoredValue::new(classes);
    view! {
        <section class="stage viewer gallery" aria-label="Patches">
            <div class="toolbar">
                {picker("Order", move || orders.clone(), move || collection.order(), move |order| collection.order.set(Some(order)))}
                {(splits.len() > 2).then(|| picker("Split", move || splits.clone(), move || split.get(), move |own| split.set(own)))}
                <span hidden=move || !has_labels.get()>{check("Only mistakes", move || mistakes_alone.get(), move |on| mistakes_alone.set(on))}</span>
                {check("Grad-CAM", move || has_heat.get(), move |on| has_heat.set(on))}
                <span class="heat hint" hidden=move || !has_heat.get()>"Little" {ramp(HEAT)} "Most, for the class it chose"</span>
            </div>
            <div class="sheet-of-patches">
                <ul>
                    <For each=move || shown.get() key=|&patch| patch let:patch>
                        <Tile collection classes patch sights has_heat />
                    </For>
                </ul>
                <p class="empty" hidden=move || { count() > 0 || !mistakes_alone.get() }>"None of these patches is called wrongly."</p>
                <button class="button" hidden={move || count() <= listed.get()} on:click=move |_| *listed.write() += PAGE>
                    "Show more of the " {move || words::grouped(count() as u64)}
                </button>
            </div>
        </section>
        <Panel collection classifier sights />
    }
}

#[component]
fn Tile(
    collection: Collection,
    classes: StoredValue<Arc<[String]>>,
    patch: usize,
    sights: Sights,
    has_heat: RwSignal<bool>,
) -> impl IntoView {
    let own = untrack(|| collection.probabilities(patch)).unwrap_or_default();
    let (called, top) = most_probable(&own).unwrap_or_default();
    let wrong = collection
        .truths
        .read_untracked()
        .get(patch)
        .copied()
        .flatten()
        .filter(|&truth| truth != called);
    let name = move |class: usize| classes.read_value()[class].clone();
    let selected = collection.selected;
    view! {
        <li>
            <button
                class="patch-tile"
                class:wrong=wrong.is_some()
                title=collection.patches.read_untracked().get(patch).map(milscope_core::patches::Patch::name)
                aria-pressed=move || (selected.get() == Some(patch)).to_string()
                on:click=move |_| selected.update(|own| *own = (*own != Some(patch)).then_some(patch))
            >
                {sights.canvas(move || (patch, has_heat.get()))}
                <span class="name">{name(called)}</span> " " <span class="figure">{words::probability(top)}</span>
                {wrong.map(|truth| view! { <span class="mark">"✗ is " {name(truth)}</span> })}
            </button>
        </li>
    }
}
