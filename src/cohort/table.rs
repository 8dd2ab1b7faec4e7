//! The table of slides.

use std::sync::Arc;

use leptos::html::Canvas;
use leptos::prelude::*;
use milscope_core::cohort::Digest;
use milscope_core::model::Reading;
use milscope_core::shading::Measure;
use milscope_core::words;
use milscope_render::Thumbnail;

use super::state::{Cohort, Column, Row};
use crate::viewer::ramp;
use crate::widgets::{bar, put};
use crate::workspace::{Status, Summary};

/// Rows listed at first, and added at each request for more.
const PAGE: usize = 100;

#[component]
pub fn Table(cohort: Cohort) -> impl IntoView {
    let shown = RwSignal::new(PAGE);
    let rows = move || Vec::from_iter(cohort.listed.read().iter().take(shown.get()).cloned());
    let identity = |row: &Arc<Row>| {
        (
            row.id,
            row.facts.clone(),
            row.truth,
            row.note.clone(),
            row.status.as_ref().map(Status::identity),
        )
    };
    let figure = move || match (
        cohort.classes.read().get(cohort.positive.get()),
        cohort.workspace.model.get(),
    ) {
        (Some(class), _) => format!("Probability of {}", words::class(class)),
        (_, Some(model)) if model.info.reading == Some(Reading::Values) => "Value".to_owned(),
        _ => "Risk".to_owned(),
    };
    view! {
        <div class="slides">
            <table>
                <caption>{move || key(cohort)}</caption>
                <thead>
                    <tr>
                        <th scope="col">"Map"</th>
                        {heading(cohort, Column::Name, "Slide")}
                        {heading(cohort, Column::Label, "Label")}
                        {heading(cohort, Column::Called, "Called")}
                        {heading(cohort, Column::Figure, figure)}
                        {heading(cohort, Column::Patches, "Patches")}
                        {heading(cohort, Column::Focus, "90% of attention in")}
                    </tr>
                </thead>
                <tbody>
                    <For each=rows key=identity let:row>{line(cohort, row)}</For>
                </tbody>
            </table>
            <button class="button" hidden={move || shown.get() >= cohort.listed.read().len()} on:click=move |_| *shown.write() += PAGE>
                "Show more"
            </button>
        </div>
    }
}

/// What the small maps show.
fn key(cohort: Cohort) -> Option<AnyView> {
    let thumbnail = |row: &Arc<Row>| match &row.status {
        Some(Status::Done(summary)) => {
            summary.thumbnail.as_ref().map(|own| (own.measure, own.colours))
        }
        _ => None,
    };
    let (measure, colours) = cohort.all.read().iter().find_map(thumbnail)?;
    let [low, high] = match (measure, &cohort.classes.read()[..]) {
        (Measure::Evidence, [first, second]) => {
            [first, second].map(|class| format!("for {}", words::class(class)))
        }
        _ => ["low", "high"].map(String::from),
    };
    Some(view! { <span>"Maps: " {measure.title().to_lowercase()} " within each slide,"</span> {low} {ramp(colours)} {high} }.into_any())
}

fn heading(cohort: Cohort, column: Column, title: impl IntoView + 'static) -> AnyView {
    let direction = move || {
        cohort.order.get().filter(|(own, _)| *own == column).map(|(_, is_descending)| is_descending)
    };
    let sort = move |_| {
        let is_descending =
            direction().map_or(column == Column::Figure, |is_descending| !is_descending);
        cohort.order.set(Some((column, is_descending)));
    };
    view! {
        <th scope="col" aria-sort=move || direction().map(|is_descending| if is_descending { "descending" } else { "ascending" })>
            <button on:click=sort>{title}</button>
        </th>
    }
    .into_any()
}

fn line(cohort: Cohort, row: Arc<Row>) -> AnyView {
    let (workspace, id) = (cohort.workspace, row.id);
    let is_shown =
        move || workspace.shown.read().as_ref().is_some_and(|shown| shown.files.id() == id);
    let (map, results) = match &row.status {
        Some(Status::Done(summary)) => (
            summary.thumbnail.is_some().then(|| small_map(Arc::clone(summary))),
            results(cohort, &row, &summary.digest),
        ),
        Some(Status::Failed(reason)) => {
            (None, view! { <td colspan="4" class="failed">{reason.clone()}</td> }.into_any())
        }
        None => (None, view! { <td colspan="4" class="hint">"Not run yet"</td> }.into_any()),
    };
    let doubt = row
        .digest()
        .and_then(|digest| digest.doubt.as_ref())
        .map(|_| "Unlike the training features");
    let remarks = Vec::from_iter(
        [row.facts.split.as_deref(), doubt, Some(&*row.note)]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty()),
    );
    let (truth, label) = (row.truth, row.facts.label.clone());
    let label = move || {
        truth
            .and_then(|class| Some(words::class(cohort.classes.read().get(class)?)))
            .or_else(|| label.clone())
    };
    view! {
        <tr class:current=is_shown on:click=move |_| workspace.select_slide(id)>
            <td>{map}</td>
            <th scope="row">
                <button class="name">{row.name.clone()}</button>
                <span class="name hint">{remarks.join(" · ")}</span>
            </th>
            <td>{label}</td>
            {results}
        </tr>
    }
    .into_any()
}

fn results(cohort: Cohort, row: &Arc<Row>, digest: &Digest) -> AnyView {
    let (row, is_probability) =
        (StoredValue::new(Arc::clone(row)), !digest.probabilities.is_empty());
    let called = Memo::new(move |_| row.read_value().called(cohort.decision.get()));
    let is_wrong = move || {
        called.get().zip(row.read_value().truth).is_some_and(|(called, truth)| called != truth)
    };
    let figure = move || {
        let figure = row.read_value().figure(cohort.positive.get())?;
        let spell = if is_probability { words::probability } else { words::value };
        Some(
            view! { {is_probability.then(|| bar(figure))} <span class="figure">{spell(figure)}</span> },
        )
    };
    view! {
        <td class:failed=is_wrong>
            {move || Some(words::class(cohort.classes.read().get(called.get()?)?))}
            {move || is_wrong().then(|| view! { <span role="img" aria-label="differs from the label">" ✗"</span> })}
        </td>
        <td><div class="probability">{figure}</div></td>
        <td>{words::grouped(digest.patches as u64)}</td>
        <td>{digest.focus.map(|count| words::grouped(count as u64))}</td>
    }
    .into_any()
}

fn small_map(summary: Arc<Summary>) -> impl IntoView {
    let (canvas, [width, height]) = (NodeRef::<Canvas>::new(), Thumbnail::SIZE);
    canvas.on_load(move |canvas| {
        drop(summary.thumbnail.as_ref().map(|own| put(&canvas, &own.image(), 0)));
    });
    view! { <canvas node_ref=canvas width=width height=height aria-hidden="true"></canvas> }
}
