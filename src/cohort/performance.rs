//! How well the model does on the labelled slides: curves, a threshold and the confusion matrix.

use leptos::prelude::*;
use milscope_core::metrics::{
    Confusion, Outcome, auc, average_precision, precision_recall_curve, roc_curve,
};
use milscope_core::words;

use super::Cohort;
use crate::widgets::{Axis, Line, Plot, picker, slider};

/// The most classes that a matrix can show.
const MATRIX_CLASSES: usize = 12;

#[component]
pub fn Performance(cohort: Cohort) -> impl IntoView {
    let outcomes = Memo::new(move |_| cohort.outcomes());
    let has_outcomes = Memo::new(move |_| !outcomes.read().is_empty());
    let count = move || {
        let scope = match (cohort.judged.get(), cohort.splits.read().len()) {
            (Some(split), _) => format!(" in the split “{split}”"),
            (None, 2..) => " of all splits together".to_owned(),
            _ => String::new(),
        };
        words::counted(outcomes.read().len(), "labelled slide", "labelled slides") + &scope
    };
    view! {
        <aside class="findings performance" aria-label="Performance">
            <section class="summary">
                <h2 class="slide-name">"Performance"</h2>
                <p hidden=move || !has_outcomes.get()>{count}</p>
                {move || advice(cohort, has_outcomes.get())}
            </section>
            <div class="details">{move || has_outcomes.get().then(|| view! { <Figures cohort outcomes /> })}</div>
        </aside>
    }
}

/// What keeps slides from being counted.
fn advice(cohort: Cohort, has_outcomes: bool) -> Option<AnyView> {
    let (all, classes) = (cohort.all.read(), cohort.classes.read());
    let strange =
        all.iter().filter(|row| row.truth.is_none()).filter_map(|row| row.facts.label.as_ref());
    let strange = std::collections::BTreeSet::from_iter(strange);
    Some(if classes.is_empty() {
        view! { <p>"Curves need a model that classifies."</p> }.into_any()
    } else if !strange.is_empty() {
        let text = format!(
            "Slides labelled {} are left out, since the model's classes are {}. If they are the same, name the classes under the model.",
            words::first_few(strange),
            words::first_few(&*classes),
        );
        view! { <p class="caution">{text}</p> }.into_any()
    } else if has_outcomes {
        return None;
    } else {
        view! { <p>"For curves and a confusion matrix, drop a table with the columns " <code>"slide_id,label"</code> "."</p> }.into_any()
    })
}

#[component]
fn Figures(cohort: Cohort, outcomes: Memo<Vec<Outcome>>) -> impl IntoView {
    let (look, classes, positive) = (cohort.workspace.look, cohort.classes, cohort.positive);
    let confusion = Memo::new(move |_| {
        Confusion::of(
            &Vec::from_iter(&*outcomes.read()),
            classes.read().len(),
            cohort.decision.get(),
        )
    });
    let rates = Memo::new(move |_| {
        let (confusion, positive) = (confusion.read(), positive.get());
        let rates = [Confusion::sensitivity, Confusion::specificity, Confusion::precision];
        rates.map(|rate| confusion.0.get(positive).and_then(|_| rate(&confusion, positive)))
    });
    let facts = move || {
        let spelled = rates
            .get()
            .map(|rate| rate.map_or("–".to_owned(), |rate| format!("{:.1}%", 100.0 * rate)));
        let named = ["Sensitivity", "Specificity", "Precision"].into_iter().zip(spelled);
        named.map(|(name, rate)| view! { <dt>{name}</dt> <dd>{rate}</dd> }).collect_view()
    };
    let class = move || {
        let options = move || {
            Vec::from_iter(classes.read().iter().map(|name| words::class(name)).enumerate())
        };
        let picker = picker(
            "Positive class",
            options,
            move || positive.get(),
            move |class| look.write().positive = class,
        );
        view! { <div class="field"><span>"Against the rest"</span> {picker}</div> }
    };
    let threshold = move || look.read().threshold;
    let slide = move |value| look.write().threshold = Some(value);
    let rule = move || match threshold().and(classes.read().get(positive.get())) {
        Some(class) => format!("Called {} from this probability up. ", words::class(class)),
        None => "Called by the most probable class. ".to_owned(),
    };
    view! {
        <section>
            {move || (classes.read().len() > 2).then(class)}
            {slider("Threshold", [0.0, 1.0, 0.005], move || threshold().unwrap_or(0.5), slide, |value| format!("{value:.3}"))}
            <p class="hint">
                {rule}
                <button class="link" hidden=move || threshold().is_none() on:click=move |_| look.write().threshold = None>"Reset"</button>
            </p>
            {move || (classes.read().len() <= MATRIX_CLASSES).then(|| view! { <Matrix cohort confusion /> })}
            <dl class="facts">{facts}</dl>
        </section>
        {move || curves(&outcomes.read(), positive.get(), rates.get())}
    }
}

fn curves(
    outcomes: &[Outcome],
    positive: usize,
    [sensitivity, specificity, precision]: [Option<f64>; 3],
) -> Option<AnyView> {
    let scored = || outcomes.iter().map(|outcome| outcome.against_rest(positive));
    let prevalence =
        scored().filter(|&(_, is_positive)| is_positive).count() as f64 / outcomes.len() as f64;
    let plot = |title: &'static str,
                area: String,
                axes: [&str; 2],
                points,
                chance: [[f64; 2]; 2],
                marker| {
        let lines =
            vec![Line { points: chance.to_vec(), kind: "baseline" }, Line { points, kind: "" }];
        view! {
            <section>
                <h3>{title} <span class="area">{area.clone()}</span></h3>
                <Plot summary=format!("{title}, {area}") axes=axes.map(Axis::unit) lines marker />
            </section>
        }
    };
    let roc = plot(
        "ROC curve",
        format!("AUC {:.3}", auc(scored())?),
        ["1 − specificity", "Sensitivity"],
        roc_curve(scored())?,
        [[0.0, 0.0], [1.0, 1.0]],
        specificity
            .zip(sensitivity)
            .map(|(specificity, sensitivity)| [1.0 - specificity, sensitivity]),
    );
    let precision_recall = plot(
        "Precision and recall",
        format!("AP {:.3}", average_precision(scored())?),
        ["Recall", "Precision"],
        precision_recall_curve(scored())?,
        [[0.0, prevalence], [1.0, prevalence]],
        sensitivity.zip(precision).map(Into::into),
    );
    Some((roc, precision_recall).into_any())
}

/// Pressing a cell lists only its slides.
#[component]
fn Matrix(cohort: Cohort, confusion: Memo<Confusion>) -> impl IntoView {
    move || {
        let names = Vec::from_iter(cohort.classes.read().iter().map(|name| words::class(name)));
        let cell = |truth: usize, called: usize| {
            let count = move || {
                confusion.read().0.get(truth).and_then(|row| row.get(called)).copied().unwrap_or(0)
            };
            let is_chosen = move || cohort.cell.get() == Some([truth, called]);
            let meaning = format!("labelled {} and called {}", names[truth], names[called]);
            view! {
                <td>
                    <button
                        class:wrong={truth != called}
                        aria-label=move || format!("{} {meaning}", count())
                        aria-pressed=move || is_chosen().to_string()
                        on:click=move |_| cohort.cell.set((!is_chosen()).then_some([truth, called]))
                    >
                        {count}
                    </button>
                </td>
            }
        };
        let row = |(truth, name): (usize, &String)| {
            view! { <tr><th scope="row">{name.clone()}</th> {(0..names.len()).map(|called| cell(truth, called)).collect_view()}</tr> }
        };
        view! {
            <table class="matrix" aria-label="Confusion matrix">
                <thead>
                    <tr>
                        <th scope="col" class="hint">"Label ↓ Called →"</th>
                        {names.iter().map(|name| view! { <th scope="col">{name.clone()}</th> }).collect_view()}
                    </tr>
                </thead>
                <tbody>{names.iter().enumerate().map(row).collect_view()}</tbody>
            </table>
        }
    }
}
