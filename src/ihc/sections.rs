//! The panel's controls: where cells are counted, by which thresholds, and what finds them.

use leptos::prelude::*;
use milscope_core::geometry::Rect;
use milscope_core::ihc::{Count, Gates, Kind, MarkerGate, Purpose, Scoring};
use milscope_core::words;

use super::{Lab, Sample};
use crate::inspection::Lens;
use crate::widgets::{check, picker, slider};

/// At this end of its slider, a cell may be of any size.
const ANY_SIZE: f32 = 5000.0;
/// The diameters of a hot spot in µm. The usual one is a high-power field's.
const DIAMETERS: [f32; 3] = [50.0, 500.0, 1000.0];

fn tally(title: &'static str, count: Count, action: impl IntoView + 'static) -> AnyView {
    view! { <p class="counted"><span>{title}</span> <strong class="figure">{count.percent()}</strong> <span class="hint">{count.fraction()}</span> {action}</p> }.into_any()
}

#[component]
pub(super) fn Regions(lab: Lab, sample: Sample, lens: Lens) -> impl IntoView {
    let (counter, [least, usual, most]) = (lab.counter, DIAMETERS);
    let area = move || Some(counter.census.get()?.cells.area.rect());
    let region = move || {
        let Some(count) = counter.in_region.get() else {
            return view! { <p class="hint">"To count in a part, draw around it with the Region tool."</p> }.into_any();
        };
        let is_partial = Rect::around(sample.region.get())
            .zip(area())
            .is_some_and(|(drawn, area)| sample.part.read().is_some() && drawn.union(area) != area);
        view! {
            {tally("Region", count, view! { <button class="link" on:click=move |_| sample.region.set(Vec::new())>"Clear"</button> })}
            <p class="caution" hidden=!is_partial>"Only its part within the frame is counted."</p>
        }
        .into_any()
    };
    let search = move |on: bool| {
        let room = untrack(|| Some(area()?.size() * sample.microns_per_px()?))
            .map_or(0.0, |size| (size.x.min(size.y) / 20.0).round() * 10.0);
        counter.diameter.set(on.then_some(room.clamp(least.into(), usual.into())));
    };
    let spot = move || match counter.hot_spot.get() {
        Some(spot) => {
            let show = move |_| lens.fly_to(Rect::square(spot.centre, 0.0).grown(spot.radius));
            tally(
                "Hot spot",
                spot.count,
                view! { <button class="link" on:click=show>"Show"</button> },
            )
        }
        None => view! { <p class="hint">"No field has a positive cell."</p> }.into_any(),
    };
    view! {
        <section>
            <h3>"Regions"</h3>
            {region}
            {check("Find the hot spot", move || counter.diameter.read().is_some(), search)}
            <div class="hot" hidden=move || counter.diameter.read().is_none()>
                {spot}
                {slider("Diameter", [least, most, 10.0], move || counter.diameter.get().unwrap_or_default() as f32, move |own| counter.diameter.set(Some(own.into())), |own| format!("{own} µm"))}
            </div>
        </section>
    }
}

#[component]
pub(super) fn Thresholds(lab: Lab) -> impl IntoView {
    let (threshold, gates, census) = (lab.counter.threshold, lab.counter.gates, lab.counter.census);
    let scoring = Memo::new(move |_| Some(census.get()?.scoring()));
    let of = move |read: fn(Scoring) -> Option<f32>, otherwise: f32| {
        move || scoring.get().and_then(read).unwrap_or(otherwise)
    };
    let automatic = move || census.get().and_then(|own| own.cells.automatic_marker);
    let is_usual =
        move || threshold.get() == Gates::USUAL_THRESHOLD && gates.get() == Gates::default();
    let reset = move |_| lab.counter.reset();
    let masks = Memo::new(move |_| {
        let all = lab.method.outputs().into_iter().filter(|own| own.purpose == Purpose::Mask);
        Vec::from_iter(all.map(|own| (Some(own.name.clone()), own.title())))
    });
    view! {
        <section>
            <h3>"Thresholds" <button class="link" hidden=is_usual on:click=reset>"Reset"</button></h3>
            {move || (masks.read().len() > 1).then(|| picker("Mask to count", move || masks.get(), move || lab.counter.mask_name(), move |name| lab.counter.chosen.set(name)))}
            {slider("Mask above", [10.0, 250.0, 1.0], move || threshold.get().into(), move |own| threshold.set(own as u16), |own| own.to_string())}
            {slider("Larger than", [0.0, 500.0, 1.0], of(|own| Some(own.size_thresh as f32), 0.0), move |own| gates.write().least = Some(own as u32), |own| format!("{own} px"))}
            {slider(
                "Smaller than",
                [50.0, ANY_SIZE, 50.0],
                of(|own| Some(own.size_thresh_upper? as f32), ANY_SIZE),
                move |own| gates.write().most = (own < ANY_SIZE).then_some(own as u32),
                |own| if own < ANY_SIZE { format!("{own} px") } else { "any".to_owned() },
            )}
            <div class="hot" hidden=move || automatic().is_none()>
                {check("Bright marker counts as positive", move || gates.read().marker.is_some(), move |on| gates.write().marker = on.then_some(MarkerGate::Automatic))}
                <div hidden=move || gates.read().marker.is_none()>
                    {slider("Marker above", [0.0, 255.0, 1.0], of(|own| Some(own.marker_thresh?.into()), 0.0), move |own| gates.write().marker = Some(MarkerGate::At(own as u8)), |own| own.to_string())}
                </div>
            </div>
        </section>
    }
}

#[component]
pub(super) fn MethodSection(lab: Lab) -> impl IntoView {
    let method = lab.method;
    let about = move || {
        match method.model() {
        Ok(Some(model)) => {
            let weights: usize = model.files.iter().flatten().map(|(_, weights)| weights).sum();
            let facts = format!("{} · {} · {} weights", model.options.kind.name(), model.options.pictures_in_words(), words::grouped(weights as u64));
            let reverse = move |on| {
                lab.layer.set(None);
                leptos::task::spawn_local(method.open(on));
            };
            view! {
                <p><strong class="name">{model.name().to_owned()}</strong></p>
                <p class="hint">{facts}</p>
<p class="caution" hidden={model.options.inputs == 1}>"It takes its inputs side by side in one picture."</p>
                {(model.options.kind == Kind::CycleGan).then(|| check("From B to A", move || method.is_reversed.get(), reverse))}
            }
            .into_any()
        }
        Ok(None) => view! { <p class="hint">"Colour deconvolution parts haematoxylin from DAB. For inferred stains and better cells, drop a DeepLIIF model's folder."</p> }.into_any(),
        Err(_) => ().into_any(),
    }
    };
    let set_aside = move |on| {
        lab.layer.set(None);
        method.is_set_aside.set(on);
    };
    view! {
        <section>
            <h3>"Model"</h3>
            {about}
            <div hidden=move || !method.has_model()>{check("Use colour deconvolution instead", move || method.is_set_aside.get(), set_aside)}</div>
        </section>
    }
}
