//! The list of keys.

use leptos::html::Dialog;
use leptos::prelude::*;

use crate::keys::HELP;

#[component]
pub fn Help(is_open: RwSignal<bool>) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match (dialog.get(), is_open.get()) {
        (Some(dialog), true) => drop(dialog.show_modal()),
        (Some(dialog), false) => dialog.close(),
        (None, _) => {}
    });
    let line = |&(keys, meaning): &(&'static str, &'static str)| {
        let key = |key: &'static str| {
            if key == "…" { key.into_any() } else { view! { <kbd>{key}</kbd> }.into_any() }
        };
        view! { <dt>{keys.split(' ').map(key).collect_view()}</dt> <dd>{meaning}</dd> }
    };
    let groups = HELP.map(
        |(title, keys)| view! { <h3>{title}</h3> <dl>{keys.iter().map(line).collect_view()}</dl> },
    );
    view! {
        <dialog class="keys" node_ref=dialog aria-label="Keys" on:close=move |_| is_open.set(false)>
            <h2>"Keys" <button class="close" aria-label="Close" on:click=move |_| is_open.set(false)>"×"</button></h2>
            {groups}
        </dialog>
    }
}
