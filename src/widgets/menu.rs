//! A button that opens a sheet below itself.

use leptos::ev;
use leptos::html::Details;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent, MouseEvent};

/// It closes on Escape, on a press elsewhere, and on a click on a `.command` within. Its content
/// exists only while it is open.
#[component]
pub fn Menu(title: &'static str, children: ChildrenFn) -> impl IntoView {
    let (menu, is_open) = (NodeRef::<Details>::new(), RwSignal::new(false));
    let close = move || {
        let button = menu.get_untracked().and_then(|menu| menu.first_element_child());
        drop(button.map(|button| button.unchecked_into::<HtmlElement>().focus()));
        is_open.set(false);
    };
    let outside = window_event_listener(ev::pointerdown, move |event| {
        let target = event.target().and_then(|target| target.dyn_into().ok());
        if menu.get_untracked().is_some_and(|menu| menu.open() && !menu.contains(target.as_ref())) {
            is_open.set(false);
        }
    });
    on_cleanup(move || outside.remove());

    let escape = move |event: KeyboardEvent| {
        if event.key() == "Escape" && is_open.get_untracked() {
            event.stop_propagation();
            close();
        }
    };
    let command = move |event: MouseEvent| {
        if matches!(event_target::<Element>(&event).closest(".command"), Ok(Some(_))) {
            close();
        }
    };
    let toggle = move |_| is_open.set(menu.get_untracked().is_some_and(|menu| menu.open()));
    let has_content = Memo::new(move |_| is_open.get());
    view! {
        <details class="menu" node_ref=menu prop:open=is_open on:toggle=toggle on:keydown=escape>
            <summary class="button">{title}</summary>
            <div class="sheet" on:click=command>{move || has_content.get().then(|| children())}</div>
        </details>
    }
}
