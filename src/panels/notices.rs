//! What went wrong, above whatever is open.

use leptos::prelude::*;
use milscope_core::words;

use crate::workspace::Workspace;

/// The most problems to spell out.
const LISTED: usize = 50;

/// The problems since the user last acted.
#[component]
pub fn Notices() -> impl IntoView {
    let notices = expect_context::<Workspace>().notices;
    let items = move || {
        let notices = notices.read();
        let listed = notices.iter().take(LISTED).cloned();
        let items = listed.map(
            |problem| view! { <li><strong>{problem.file}</strong> " " {problem.message}</li> },
        );
        let more = notices.len().checked_sub(LISTED).filter(|&more| more > 0);
        let more = more.map(
            |more| view! { <li>"And " {words::counted(more, "more file", "more files")} "."</li> },
        );
        (items.collect_view(), more)
    };
    view! {
        <div class="notices" role="alert" hidden=move || notices.read().is_empty()>
            <ul>{items}</ul>
            <button class="close" aria-label="Dismiss" on:click=move |_| notices.set(Vec::new())>"×"</button>
        </div>
    }
}
