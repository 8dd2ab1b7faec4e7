//! The page's address. Its hash holds the view's settings, and never anything about a file.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use crate::clock::{sleep, use_up_frame};
use crate::reactive::follow;
use crate::workspace::Workspace;

type Pairs = Vec<(String, String)>;

/// Safari refuses more than a hundred changes of address in half a minute.
const PAUSE: Duration = Duration::from_millis(350);

/// Every value that the query gives `key`.
pub fn query(key: &str) -> Vec<String> {
    let pairs = pairs(&location().search().unwrap_or_default()).into_iter();
    pairs.filter(|(own, _)| own == key).map(|(_, value)| value).collect()
}

/// Takes the view's settings from the hash, and keeps the two in step.
pub fn keep_in_step(Workspace { look, place, setup, .. }: Workspace) {
    let adopt = move |address: String| {
        let hash = pairs(address.split_once('#').map_or("", |(_, hash)| hash));
        look.set(parse(&hash));
        place.set(parse(&hash));
        setup.set(parse(&hash));
    };
    adopt(location().href().unwrap_or_default());
    // By the time of the event, the address may have been written over from below.
    window_event_listener(ev::hashchange, move |event| adopt(event.new_url()));

    follow(
        move || (look.track(), place.track(), setup.track()),
        async move |_| {
            sleep(PAUSE).await;
            let settings = [
                changes(&look.get_untracked()),
                changes(&place.get_untracked()),
                changes(&setup.get_untracked()),
            ];
            let (here, hash) =
                (location(), serde_urlencoded::to_string(settings.concat()).unwrap_or_default());
            let start = [here.pathname(), here.search()].map(Result::unwrap_or_default).concat();
            let address = if hash.is_empty() { start } else { format!("{start}#{hash}") };
            let replace = |history: web_sys::History| {
                history.replace_state_with_url(&JsValue::NULL, "", Some(&address))
            };
            use_up_frame();
            // A sandboxed frame may not have an address to change.
            drop(window().history().and_then(replace));
        },
    );
}

fn pairs(text: &str) -> Pairs {
    serde_urlencoded::from_str(text.trim_start_matches(['?', '#'])).unwrap_or_default()
}

/// The settings that differ from the defaults.
fn changes<T: Default + Serialize>(settings: &T) -> Pairs {
    let [usual, mut own] = [&T::default(), settings]
        .map(|all| pairs(&serde_urlencoded::to_string(all).unwrap_or_default()));
    own.retain(|pair| !usual.contains(pair));
    own
}

/// The settings in `pairs`. One that cannot be read stays at its default.
fn parse<T: Default + DeserializeOwned>(pairs: &Pairs) -> T {
    let read = |pairs: &[&(String, String)]| {
        serde_urlencoded::from_str::<T>(&serde_urlencoded::to_string(pairs).ok()?).ok()
    };
    read(&Vec::from_iter(pairs.iter().filter(|&pair| read(&[pair]).is_some()))).unwrap_or_default()
}
