//! Where the model looked, and what spoke for the result.

use leptos::prelude::*;
use milscope_core::hot_spots::{HotSpot, hot_spots};
use milscope_core::shading::Measure;
use milscope_core::words;

use crate::inspection::View;
use crate::panels::tile::{thumbnail, tiles};
use crate::workspace::Tab;

const TOP_PATCHES: usize = 10;
/// Hot regions listed at first, and added at each request for more.
const PAGE: usize = 4;

#[component]
pub fn Why(view: View) -> impl IntoView {
    let own = view.subject.computed();
    let (patches, has_map) = (own.patches(), own.layout.is_some());
    let has_shares = own.branches[0].shares().is_some();
    let concentration = move || {
        let (holding, top) = view.with_attention(|a| a.patches_holding(0.9).zip(a.top_share()))?;
        Some(view! {
            <strong>{format!("{} of {}", words::grouped(holding as u64), words::patches(patches))}</strong>
            {if holding == 1 { " holds" } else { " hold" }} " 90% of the attention. The top one has " {words::share(top)} "."
        })
    };
    let top = move || {
        view.with_attention(|attention| {
            let top = attention.ranking.iter().take(TOP_PATCHES);
            tiles(view, "Top patches", top.map(|&patch| (patch, attention.spell(patch))))
        })
    };
    view! {
        <section>
            <h3>{if has_shares { "Where it looked" } else { "Top patches" }}</h3>
            <p hidden=!has_shares>{concentration}</p>
            {has_map.then_some(top)}
            <details class="hint" hidden=!has_shares>
                <summary>"What is a share of attention?"</summary>
                <p>
                    "The model gives each patch a score, and weighs it by exp(score) divided by the "
                    "sum of that over the slide. A large share means that a patch counted for much "
                    "in the prediction, for whichever class. It is not a probability of disease."
                </p>
            </details>
        </section>
        {has_map.then(|| view! { <HotRegions view /> })}
        {move || balance(view)}
    }
}

#[component]
fn HotRegions(view: View) -> impl IntoView {
    let spots = Memo::new(move |_| {
        let layout = view.lens.layout.get();
        layout
            .map_or_default(|layout| view.with_attention(|attention| hot_spots(attention, &layout)))
    });
    let listed = RwSignal::new(PAGE);
    let rows = move || {
        (1..)
            .zip(spots.read().iter().take(listed.get()))
            .map(|(rank, spot)| hot_region(view, rank, spot))
            .collect_view()
    };
    view! {
        <section hidden=move || spots.read().is_empty()>
            <h3 title="Patches in the top tenth that touch one another">
                "Hot regions " <span class="count">{move || words::grouped(spots.read().len() as u64)}</span>
            </h3>
            <ol class="rows" aria-label="Hot regions">{rows}</ol>
            <button class="link" hidden={move || listed.get() >= spots.read().len()} on:click=move |_| *listed.write() += 2 * PAGE>
                "Show more"
            </button>
        </section>
    }
}

fn hot_region(
    view: View,
    rank: usize,
    &HotSpot { ref patches, share, bounds }: &HotSpot,
) -> AnyView {
    let size = words::patches(patches.len());
    let detail =
        share.map_or_else(|| size.clone(), |share| format!("{size} · {}", words::share(share)));
    let patches = StoredValue::new(patches.clone());
    let what_if = move |_| {
        view.region.choose(patches.get_value());
        view.open_tab(Tab::WhatIf);
    };
    view! {
        <li>
            <button class="entry" on:click=move |_| view.fly_to(&patches.read_value())>
                {thumbnail(view, move || Some(bounds))}
                <span class="name">"Region " {rank}</span>
                <span class="hint">{detail}</span>
            </button>
            <button class="link" hidden=!view.subject.offers(Tab::WhatIf) aria-label=format!("What if, region {rank}") on:click=what_if>"What if"</button>
        </li>
    }
    .into_any()
}

/// The evidence on each side, and how it adds up to the result.
fn balance(view: View) -> Option<AnyView> {
    let own = view.prediction();
    let class = own.main_target();
    let rival = own.rival(class)?;
    if let Some(obstacle) = Measure::Evidence.obstacle(&own) {
        return Some(
            view! { <section><h3>"Evidence"</h3><p class="hint">{obstacle}</p></section> }
                .into_any(),
        );
    }
    let (evidence, bias) = own.evidence(class).zip(own.evidence_bias(class))?;
    let (mut counts, mut sums) = ([0; 2], [0.0; 2]);
    for value in evidence {
        counts[usize::from(value < 0.0)] += 1;
        sums[usize::from(value < 0.0)] += f64::from(value);
    }
    let side = |side: usize, class| {
        (format!("{} for {}", words::patches(counts[side]), own.target_title(class)), sums[side])
    };
    let whole = format!("Log-odds of {}", own.target_title(class));
    let lines = [
        side(0, class),
        side(1, rival),
        ("The model's bias".to_owned(), bias.into()),
        (whole, sums[0] + sums[1] + f64::from(bias)),
    ];
    let lines =
        lines.map(|(name, value)| view! { <dt>{name}</dt> <dd>{format!("{:+.2}", (100.0 * value).round() / 100.0 + 0.0)}</dd> });
    let is_shown = move || view.subject.look.read().layer == Measure::Evidence;
    Some(
        view! {
            <section>
                <h3>"Evidence"</h3>
                <dl class="facts sum">{lines}</dl>
                <button class="link" hidden=is_shown on:click=move |_| view.show_layer(Measure::Evidence)>"Show it on the map"</button>
            </section>
        }
        .into_any(),
    )
}
