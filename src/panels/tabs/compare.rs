//! All open models on one slide, and how far folds agree.

use leptos::prelude::*;
use milscope_core::metrics::mean_and_deviation;

use crate::inspection::{Opinion, View};
use crate::widgets::check;

#[component]
pub fn Compare(view: View) -> impl IntoView {
    let comparison = view.comparison;
    let rows = move || {
        comparison.opinions.get().into_iter().map(|opinion| row(view, opinion)).collect_view()
    };
    let together = move || {
        let (own, folds) = (view.prediction(), comparison.folds()?);
        let target = own.main_target();
        let figures: Vec<_> = folds
            .iter()
            .map(|fold| fold.figure(fold.outputs.as_ref()?, target))
            .collect::<Option<_>>()?;
        let (mean, deviation) = mean_and_deviation(figures.iter().copied())?;
        let [least, most] =
            [f32::min, f32::max].map(|pick| own.spell(figures.iter().copied().fold(mean, pick)));
        let agreeing = own
            .top_class()
            .map(|_| folds.iter().filter(|fold| fold.main_target() == target).count());
        Some(view! {
            <section>
                <h3>{format!("{} over {} folds", own.target_title(target), folds.len())}</h3>
                <dl class="facts" aria-label="Over the folds">
                    <dt>"Mean"</dt> <dd>{own.spell(mean)}</dd>
                    <dt>"Standard deviation"</dt> <dd>{own.spell(deviation)}</dd>
                    <dt>"Range"</dt> <dd>{format!("{least} to {most}")}</dd>
                    {agreeing.map(|count| view! { <dt>"Folds that agree"</dt> <dd>{format!("{count} of {}", folds.len())}</dd> })}
                </dl>
            </section>
        })
    };
    view! {
        {together}
        <section>
            <h3>"Each model"</h3>
            <ul class="opinions">{rows}</ul>
            <p class="hint">
                "A tick gives a model its own pane. Models that differ from the one in use only in their "
                "weights are taken for folds, and averaged."
            </p>
        </section>
    }
}

fn row(view: View, Opinion { model, result, .. }: Opinion) -> impl IntoView {
    let (shown, name) = (view.comparison.shown, model.file.short_path().to_owned());
    let verdict = match &result {
        Ok(prediction) => prediction
            .verdict()
            .map_or("Attention only".to_owned(), |(title, figure)| format!("{title} · {figure}")),
        Err(reason) => reason.clone(),
    };
    let model = StoredValue::new(model);
    let switch = move |on: bool| {
        let mut shown = shown.write();
        if on {
            shown.insert(model.get_value())
        } else {
            shown.remove(&model.get_value())
        };
    };
    view! {
        <li>
            {check(name, move || shown.read().contains(&model.read_value()), switch)}
            <span class="hint" class:failed=result.is_err()>{verdict}</span>
        </li>
    }
}
