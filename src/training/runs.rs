//! The runs so far, side by side, and what can be done with their models.

use leptos::prelude::*;
use milscope_core::training::live::{Score, Source};

use super::coach::Coach;
use super::run::Run;

/// The table of runs, newest first.
#[component]
pub fn Runs(coach: Coach, #[prop(optional)] can_save: bool) -> impl IntoView {
    let current = Memo::new(move |_| coach.with_run(|run| run.model.as_ref().map(|_| run.number)));
    let numbers = move || Vec::from_iter(coach.kept.read().iter().rev().map(|run| run.number));
    let download = move |_| coach.run.get_untracked().iter().for_each(|run| coach.save(run));
    let use_it = move |_| {
        coach.pace.set(super::Pace::Paused);
        coach.is_leaving.set(true);
    };
    let actions = move || {
        view! {
            <section class="optional">
                <div class="actions">
                    <button class="button" disabled=move || current.get().is_none() || coach.problem.read().is_some() title="Open it under Slide" on:click=use_it>"Use this model"</button>
                    <button class="button" disabled=move || current.get().is_none() on:click=download>"Download model"</button>
                </div>
            </section>
        }
    };
    view! {
        {can_save.then(actions)}
        <section class="runs" hidden=move || coach.kept.read().is_empty()>
            <table>
                <thead>
                    <tr><th>"Run"</th> <th class="figure" title="On slides that had no say in the model. 1 is perfect, and 0.5 is chance.">"Test AUC"</th></tr>
                </thead>
                <tbody>
                    <For each=numbers key=|&number| number let:number>
                        <Row coach number can_save />
                    </For>
                </tbody>
            </table>
        </section>
    }
}

#[component]
fn Row(coach: Coach, number: usize, can_save: bool) -> impl IntoView {
    let run = move || coach.kept.read().iter().find(|run| run.number == number).cloned();
    let is_current = move || coach.with_run(|run| Some(run.number)) == Some(number);
    // After a reset the table has a later model than the buttons above it.
    let is_live = move || {
        is_current() && coach.with_run(|own| Some(own.epochs())) == run().map(|run| run.epochs())
    };
    let result = move || {
        let run = run()?;
        let Some(trial) = &run.trial else {
            return Some(view! { <span class="hint">"Epoch " {run.epochs()}</span> }.into_any());
        };
        let unmarked = trial
            .unmarked
            .as_ref()
            .map(|score| view! { <span class="hint">"unmarked " {auc(score)}</span> });
        Some(view! { <strong>{auc(&trial.test)}</strong> {unmarked} }.into_any())
    };
    let save = move |_| run().iter().for_each(|run| coach.save(run));
    let title = |run: &Run| {
        let data = if let Source::Synthetic(_) = run.plan.source { ", synthetic" } else { "" };
        format!("{}{data}", run.plan.pooling.title())
    };
    run().map(|run| {
        view! {
            <tr aria-current=move || is_current().to_string()>
                <td>
                    <span class="name"><i class=format!("stroke {}", run.colour())></i>{title(&run)}</span>
                    <span class="hint">{run.conditions()}</span>
                    <span class="optional" hidden=move || !can_save || is_live()>
                        <button class="link" aria-label=format!("Download run {number}") on:click=save>"Download"</button>
                        <button class="link" aria-label=format!("Discard run {number}") on:click=move |_| coach.discard(number)>"Discard"</button>
                    </span>
                </td>
                <td class="figure">{result}</td>
            </tr>
        }
    })
}

pub fn auc(score: &Score) -> String {
    score.auc.map_or("–".to_owned(), |auc| format!("{auc:.2}"))
}

/// How many of the slides of the last class were called that: `18 of 20`.
pub fn found(score: &Score) -> String {
    let [right, all] = score.classes.last().copied().unwrap_or_default();
    format!("{right} of {all}")
}
