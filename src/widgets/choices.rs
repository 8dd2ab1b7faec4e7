//! One of several.

use leptos::prelude::*;

/// Something that can be chosen, and its name.
type Choice<T> = (T, String);

/// Radio buttons in a row. Each option is a value, its name and a hint.
pub fn segmented<T: Copy + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    options: impl IntoIterator<Item = (T, &'static str, &'static str)>,
    chosen: impl Fn() -> T + Copy + Send + 'static,
    choose: impl Fn(T) + Copy + 'static,
) -> AnyView {
    let option = move |(value, name, hint): (T, &'static str, &'static str)| {
        view! {
            <label title=hint>
                <input class="unseen" type="radio" name=label prop:checked=move || chosen() == value on:change=move |_| choose(value) />
                {name}
            </label>
        }
    };
    let options = options.into_iter().map(option).collect_view();
    view! { <div class="segmented" role="radiogroup" aria-label=label>{options}</div> }.into_any()
}

/// A list that drops down.
pub fn picker<T: Clone + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    options: impl Fn() -> Vec<Choice<T>> + Send + Sync + 'static,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + 'static,
) -> AnyView {
    let (options, chosen) = (Memo::new(move |_| options()), Memo::new(move |_| chosen()));
    let option = move |(index, (value, name)): (usize, Choice<T>)| {
        view! { <option value=index prop:selected=move || *chosen.read() == value>{name}</option> }
    };
    let change = move |event| {
        let index = event_target_value(&event).parse().unwrap_or(0);
        options
            .get_untracked()
            .into_iter()
            .nth(index)
            .into_iter()
            .for_each(|(value, _)| choose(value));
    };
    view! {
        <select aria-label=label title=label on:change=change>
            {move || options.get().into_iter().enumerate().map(option).collect_view()}
        </select>
    }
    .into_any()
}
