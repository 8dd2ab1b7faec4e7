//! The settings of a run, and the buttons that drive it.

use leptos::prelude::*;
use milscope_core::messages::Progress;
use milscope_core::training::Pooling;
use milscope_core::training::synthetic::Design;
use milscope_core::words;

use super::coach::{Coach, Pace};
use super::run::percent;
use crate::widgets::{check, number, picker, segmented, slider};
use crate::workspace::Data;

const DATA: [(Data, &str, &str); 3] = [
    (Data::Synthetic, "Synthetic", "Slides that are drawn here, to your settings"),
    (Data::Idc, "IDC", "Real breast tissue; a download of 13 MB"),
    (Data::Own, "Yours", "The slides that you have opened"),
];

const POOLINGS: [(Pooling, &str); 4] = [
    (Pooling::Mean, "Every patch counts the same."),
    (Pooling::Max, "The most suspicious patch decides alone."),
    (Pooling::Attention, "A small network learns how much each patch counts."),
    (Pooling::Gated, "Attention, with a gate that can shut off each of its units."),
];

const RATES: [f64; 9] = [0.0001, 0.0003, 0.0005, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3];

/// The left-hand side of the training screen.
#[component]
pub fn Controls(coach: Coach) -> impl IntoView {
    let setup = coach.setup;
    let data = Memo::new(move |_| setup.read().data);
    let is_empty = Memo::new(move |_| {
        coach.workspace.in_example.get() || coach.workspace.catalog.read().slides().next().is_none()
    });
    let about = move || {
        match data.get() {
        Data::Synthetic => synthetic(coach),
        Data::Idc => view! {
            <p class="hint">
                "Real breast tissue, with and without invasive ductal carcinoma. "
                <a href="example/CREDITS.txt" target="_blank">"Data credits"</a>
            </p>
        }
        .into_any(),
        Data::Own => view! {
            <p class="hint">
                "The slides that you have opened. "
                <button class="link" hidden=move || is_empty.get() on:click=move |_| coach.workspace.close_all()>"Close them all"</button>
            </p>
        }.into_any(),
}
    };
    let outline = Memo::new(move |_| coach.with_run(|run| Some(run.outline.clone())));
    let facts = move || {
        let outline = outline.get()?;
        let [training, validation, test] = outline.slides.map(|count| words::grouped(count as u64));
        let classes = words::first_few(&outline.classes);
        let first = format!(
            "{training} slides to learn from, {validation} to choose the epoch on and {test} to test. Classes: {classes}."
        );
        let all = [first].into_iter().chain(outline.remarks.iter().cloned());
        Some(all.map(|text| view! { <p class="hint">{text}</p> }).collect_view())
    };

    let rate = move || {
        let usual = coach.plan.read().as_ref().map_or(RATES[2], |plan| plan.source.learning_rate());
        setup.read().learning_rate().unwrap_or(usual)
    };
    let rates = move || {
        let others = Some(rate()).filter(|own| !RATES.contains(own));
        RATES.into_iter().chain(others).map(|rate| (rate, rate.to_string())).collect()
    };
    let poolings = POOLINGS.map(|(pooling, hint)| (pooling, pooling.title(), hint));
    let meaning = move || {
        POOLINGS.into_iter().find(|&(own, _)| own == setup.read().pooling).map(|(_, hint)| hint)
    };
    let reseed = move |seed: Option<f64>| {
        coach.set(|setup| setup.seed = seed.map_or(setup.seed, |seed| seed as u64));
    };
    view! {
        <aside class="guide controls" aria-label="Settings">
            <section>
                <h2>"Slides"</h2>
                {segmented("Slides to train on", DATA, move || data.get(), move |data| coach.choose_data(data))}
                {about}
                <div class="optional">{facts}</div>
            </section>
            <section>
                <h2>"Pooling"</h2>
                {segmented("Pooling", poolings, move || setup.read().pooling, move |pooling| coach.set(|setup| setup.pooling = pooling))}
                <p class="hint">{meaning}</p>
            </section>
            <section class="optional">
                <h2>"Learning"</h2>
                <div class="field">"Learning rate" {picker("Learning rate", rates, rate, move |rate| coach.set(|setup| setup.rate = Some(rate)))}</div>
                {number("Seed", "1", move || Some(setup.read().seed as f64), reseed)}
                <p class="hint">"The page's address holds these settings, so a link repeats the run."</p>
            </section>
        </aside>
    }
}

fn synthetic(coach: Coach) -> AnyView {
    let design = move || coach.setup.read().design();
    let [fewest, most] = [Design::SLIDES.start(), Design::SLIDES.end()].map(|&count| count as f32);
    view! {
        {tumour_slider(coach)}
        {slider("Training slides", [fewest, most, 2.0], move || design().slides as f32, move |count| coach.set(|setup| setup.slides = count as usize), |count| count.to_string())}
        {share_slider("Wrong labels", &Design::NOISE, move || design().noise, move |noise| coach.set(|setup| setup.noise = noise))}
        {check("A pen mark on tumour slides", move || design().marks, move |marks| coach.set(|setup| setup.marks = marks))}
    }
    .into_any()
}

pub fn tumour_slider(coach: Coach) -> AnyView {
    share_slider(
        "Tumour fraction",
        &Design::TUMOUR,
        move || coach.setup.read().design().tumour,
        move |tumour| coach.set(|setup| setup.tumour = tumour),
    )
}

/// In whole percent, so that a link has short numbers.
fn share_slider(
    label: &'static str,
    range: &std::ops::RangeInclusive<f64>,
    share: impl Fn() -> f64 + Copy + Send + 'static,
    slide: impl Fn(f64) + 'static,
) -> AnyView {
    let [least, most] = [range.start(), range.end()].map(|share| (100.0 * share) as f32);
    slider(
        label,
        [least, most, 1.0],
        move || (100.0 * share()) as f32,
        move |percent| slide(f64::from(percent) / 100.0),
        |value| percent(f64::from(value) / 100.0),
    )
}

/// Start, pause, step and reset, and how far the run has got.
#[component]
pub fn Transport(coach: Coach) -> impl IntoView {
    let pace = coach.pace;
    let done = move || coach.with_run(|run| Some(run.epochs())).unwrap_or(0);
    let is_stuck = move || {
        coach.plan.read().is_err()
            || coach.is_held_up()
            || coach.problem.read().is_some()
            || coach.trial().is_some()
    };
    let is_playing = move || pace.get() == Pace::Playing && !is_stuck();
    let verb = move || match (is_playing(), done()) {
        (true, _) => "Pause",
        (false, 1..) if !is_stuck() => "Resume",
        (false, _) => "Start",
    };
    let state = move || {
        let state = coach.with_run(|run| {
            let (engine, most) = (run.outline.engine, run.outline.epochs);
            Some(match (run.epochs(), &run.trial) {
                (0, _) if pace.get() == Pace::Paused => "Not trained yet".to_owned(),
                (done, None) => format!("Epoch {done} of {most}, on {engine}"),
                (done, Some(_)) => {
                    format!("Finished: epoch {} of {done} is kept", run.history.best())
                }
            })
        });
        state.unwrap_or_else(|| {
            if is_stuck() { "Not training" } else { "Preparing the slides" }.to_owned()
        })
    };
    let share = move || {
        let within =
            coach.progress.get().map_or(0.0, |Progress { done, total }| done as f64 / total as f64);
        let of_run = coach.with_run(|run| {
            Some(
                run.trial
                    .as_ref()
                    .map_or((run.epochs() as f64 + within) / run.outline.epochs as f64, |_| 1.0),
            )
        });
        of_run.unwrap_or(0.0)
    };
    view! {
        <div class="transport">
            <button class="button primary" disabled=is_stuck on:click=move |_| pace.set(if is_playing() { Pace::Paused } else { Pace::Playing })>{verb}</button>
            <button class="button" title="One epoch: each training slide once" disabled=is_stuck on:click=move |_| pace.set(Pace::Stepping)>"Step"</button>
            <button class="button" title="Back to the untrained model" disabled=move || done() == 0 && coach.problem.read().is_none() on:click=move |_| coach.reset()>"Reset"</button>
            <progress aria-label="Training" value=share></progress>
            <p class="hint state">{state}</p>
        </div>
    }
}
