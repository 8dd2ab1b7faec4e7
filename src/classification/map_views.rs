//! A classifier's map on screen: its controls, and its pane beside a result.

use leptos::prelude::*;
use milscope_core::file::FileRef;
use milscope_core::metrics::most_probable;
use milscope_core::patches::Squares;
use milscope_core::words;

use super::Classification;
use super::map::Mapper;
use crate::inspection::View;
use crate::viewer::{BareMap, Ink, LegendView};
use crate::widgets::{picker, segmented};

/// For the panel of a slide without a bag.
#[component]
pub fn MapSection(classification: Classification, slide: FileRef) -> impl IntoView {
    let (mapper, bench) = (classification.mapper, classification.bench);
    let (is_wanted, slide) = (bench.workspace.is_map_wanted, StoredValue::new(slide));
    let about = move || {
        let own = bench.current().map(|own| own.info.caveat());
        own.unwrap_or_else(|| "A built-in classifier of patches, trained on breast cancer in lymph nodes, gives one without features.".to_owned())
    };
    let own = move || {
        let name = bench.own.get()?.file.short_path().to_owned();
        Some(
            view! { <p class="hint">{name} " · " <button class="link" on:click=move |_| bench.own.set(None)>"Use the built-in one"</button></p> },
        )
    };
    view! {
        <section class="tumour-map">
            <h3>"Tumour map"</h3>
            {own}
            <p class="hint">{about}</p>
            <button class="button" hidden=is_wanted on:click=move |_| is_wanted.set(true)>"Map this slide"</button>
            {move || is_wanted.get().then(|| controls(mapper, slide))}
        </section>
    }
}

impl Classification {
    /// The map of a result's slide, under that result's camera.
    pub fn pane(self, view: View) -> AnyView {
        let Some(slide) = view.subject.computed().picture.clone() else { return ().into_any() };
        let painted = self.follow_slide(slide.clone(), move || {
            let (placement, layout) = (view.tissue.placement.get()?, view.lens.layout.get()?);
            Some((layout.microns_per_unit().map(|microns| microns * placement.scale), placement))
        });
        let colours = Memo::new(move |_| {
            painted
                .get()
                .filter(|_| !view.tools.is_map_hidden.get())
                .map(|(layer, layout)| Ink(layer, layout))
        });
        let legend = Memo::new(move |_| painted.get().map(|(layer, _)| layer.legend().clone()));
        let underlay =
            (move || view.tissue.drawing.get().map(|drawing| drawing.underlay())).into_any();
        view! {
            <figure class="pane classified" style=("--chosen-opacity", move || view.opacity().to_string())>
                <BareMap lens=view.lens underlay grid=Memo::new(|_| None) colours />
                <figcaption>
                    {move || legend.get().map(|legend| view! { <LegendView legend /> })}
                    <div class="tumour-map">
                        <p class="hint">{move || self.bench.current().map(|own| own.info.caveat())}</p>
                        {controls(self.mapper, StoredValue::new(slide))}
                    </div>
                </figcaption>
            </figure>
        }
        .into_any()
    }
}

fn controls(mapper: Mapper, slide: StoredValue<FileRef>) -> AnyView {
    let bench = mapper.bench;
    let classes =
        Memo::new(move |_| bench.current().map_or_default(|own| own.info.subject.classes.clone()));
    let cut =
        Memo::new(move |_| mapper.with_tally(&slide.read_value(), |own| Some(own.subject.squares)));
    let has_two_sizes = move || {
        bench
            .current()
            .is_some_and(|own| own.info.subject.input.labelled < own.info.subject.input.size)
    };
    let sizes = [
        (
            Some(Squares::Fine),
            "Fine",
            "A square for the middle of each patch, which its label is about",
        ),
        (Some(Squares::Coarse), "Quick", "A square for each whole patch"),
    ];
    let class = move || {
        let names =
            move || classes.get().iter().map(|name| words::class(name)).enumerate().collect();
        let chosen = move || mapper.class_among(classes.read().len().max(1));
        (classes.read().len() > 2)
            .then(|| picker("Class", names, chosen, move |class| mapper.class.set(Some(class))))
    };
    let extent = Memo::new(move |_| {
        mapper.with_tally(&slide.read_value(), |tally| {
            let (grid, class) = (&tally.subject.grid, mapper.class_among(classes.read().len()));
            let is_called = |&square: &usize| {
                tally.of(square).and_then(most_probable).is_some_and(|(own, _)| own == class)
            };
            tally.is_complete().then(|| {
                let share =
                    (0..tally.count()).filter(is_called).count() as f32 / tally.count() as f32;
                let side = (f64::from(grid.side) * grid.slide_microns_per_px).round();
                let (squares, name) = (
                    words::counted(tally.count(), "square", "squares"),
                    words::class(&classes.read()[class]),
                );
                format!(
                    "{} of {squares}, each {side} µm wide, are called {name}.",
                    words::share(share)
                )
            })
        })
    });
    let save = move |_| {
        if let Some(report) = untrack(|| mapper.report()) {
            bench.save(format!("{}_scores.csv", report.slides[0].name), report);
        }
    };
    view! {
        {move || mapper.obstacle.get().map(|text| view! { <p class="caution">{text}</p> })}
        {move || cut.read().is_some().then(|| mapper.job.progress(move || mapper.resume.notify()))}
        <p class="extent" hidden=move || extent.read().is_none()>{extent}</p>
        <div class="choices" hidden=move || cut.read().is_none()>
            <span hidden=move || !has_two_sizes()>{segmented("Squares", sizes, move || cut.get(), move |squares| mapper.squares.set(squares))}</span>
            {class}
            <button class="button" hidden=move || extent.read().is_none() on:click=save>"Save as CSV"</button>
        </div>
    }
    .into_any()
}
