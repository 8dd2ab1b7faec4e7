//! The questions that can be asked of a result, one at a time.

mod compare;
mod deletion;
mod notes;
mod similar;
mod what_if;
mod why;

use leptos::prelude::*;

use crate::inspection::View;
use crate::widgets::segmented;
use crate::workspace::Tab;

const TABS: [(Tab, &str, &str); 5] = [
    (Tab::Why, "Why", "Where the model looked, and what spoke for the result"),
    (Tab::WhatIf, "What if", "The result without a region, or from it alone"),
    (Tab::Similar, "Similar", "Patches that are alike to the model"),
    (Tab::Compare, "Compare", "All open models on this slide"),
    (Tab::Notes, "Notes", "Your notes and regions"),
];

#[component]
pub fn Tabs(view: View) -> impl IntoView {
    let offered = Memo::new(move |_| {
        Vec::from_iter(TABS.into_iter().filter(|&(tab, ..)| view.subject.offers(tab)))
    });
    let content = move || match view.tab.get() {
        Tab::Why => view! { <why::Why view /> }.into_any(),
        Tab::WhatIf => view! { <what_if::WhatIf view /> }.into_any(),
        Tab::Similar => view! { <similar::Similar view /> }.into_any(),
        Tab::Compare => view! { <compare::Compare view /> }.into_any(),
        Tab::Notes => view! { <notes::Notes view /> }.into_any(),
    };
    view! {
        <div class="tabs">{move || segmented("Question", offered.get(), move || view.tab.get(), move |tab| view.open_tab(tab))}</div>
        {content}
    }
}
