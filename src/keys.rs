//! The keys. Where QuPath has one for the same thing, it is that one.

use leptos::ev;
use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use milscope_core::shading::Measure;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use crate::cohort::Cohort;
use crate::inspection::{Lens, Tool, View};
use crate::workspace::{Screen, Workspace};

/// How much a key or a button zooms.
pub const ZOOM_STEP: f64 = 1.5;

/// What the help lists: headings, each with its keys and what they do.
pub const HELP: [(&str, &[(&str, &str)]); 3] = [
    (
        "Map",
        &[
            ("← ↑ → ↓", "Pan; with Shift, finely"),
            ("+ -", "Zoom"),
            ("0", "Show the whole slide"),
            ("1 … 7", "Choose a layer"),
            ("D", "Lift the map off the tissue"),
            ("A", "Annotations on or off"),
            ("G", "Ground truth on or off"),
        ],
    ),
    (
        "Patches and regions",
        &[
            ("J K", "Next and previous patch by attention"),
            ("S", "Find patches like the selected one"),
            ("X", "Put it into the region, or take it out"),
            ("M B L", "Move, brush, lasso; Alt erases"),
            ("Enter", "Use the tool in the middle of a focused map"),
            ("Ctrl Z", "Undo; with Shift, redo"),
            ("Delete", "Clear the region"),
            ("Esc", "Deselect, and go back to Move"),
        ],
    ),
    (
        "Slides",
        &[
            ("N P", "Next and previous slide, or step of the lesson"),
            ("T", "The table, or the slide"),
            ("Ctrl S", "Save your work"),
            ("?", "This help"),
        ],
    ),
];

/// Listens for the keys that work on every screen.
pub fn listen(workspace: Workspace, cohort: Cohort, is_help_open: RwSignal<bool>) {
    on_key(move |key, _| {
        match key {
            "?" => is_help_open.set(true),
            "n" | "p"
                if matches!(
                    workspace.place.read_untracked().view,
                    Screen::Ihc | Screen::Train | Screen::Learn
                ) =>
            {
                return false;
            }
            "n" => cohort.step(1),
            "p" => cohort.step(-1),
            "t" if workspace.place.read_untracked().view == Screen::Cohort => {
                workspace.go_to(Screen::Slide);
            }
            "t" => workspace.go_to(Screen::Cohort),
            "ctrl+s" => workspace.save(),
            _ => return false,
        }
        true
    });
}

/// Listens for a slide's keys, for as long as the current component lives.
pub fn listen_for(view: View) {
    let (look, tools) = (view.workspace.look, view.tools);
    let flip = |flag: &mut bool| *flag = !*flag;
    on_key(move |key, event| {
        match key {
            "j" => view.step(1),
            "k" => view.step(-1),
            "s" => view.find_similar(),
            "x" => view.toggle_selected(),
            "m" => view.take_up(Tool::Move),
            "b" => view.take_up(Tool::Brush),
            "l" => view.take_up(Tool::Lasso),
            "d" => tools.is_map_hidden.update(flip),
            "a" => flip(&mut look.write().annotations),
            "g" => flip(&mut look.write().truth),
            "ctrl+z" if !event.shift_key() => view.region.undo(),
            "ctrl+z" | "ctrl+y" => view.region.redo(),
            "delete" | "backspace" => view.region.choose([]),
            "escape" => {
                view.pick(None);
                view.take_up(Tool::Move);
            }
            _ => match key
                .parse()
                .ok()
                .and_then(|number: usize| Measure::ALL.get(number.checked_sub(1)?))
            {
                Some(&layer) => view.show_layer(layer),
                None => {
                    return !view.layers.panes.read_untracked().is_empty()
                        && steer(view.main_lens(), event);
                }
            },
        }
        true
    });
}

/// Pans or zooms, if that is what a key is for.
pub fn steer(lens: Lens, event: &KeyboardEvent) -> bool {
    let step = if event.shift_key() { 10.0 } else { 80.0 };
    match &*name(event) {
        "arrowleft" => lens.pan(Vec2::new(step, 0.0)),
        "arrowright" => lens.pan(Vec2::new(-step, 0.0)),
        "arrowup" => lens.pan(Vec2::new(0.0, step)),
        "arrowdown" => lens.pan(Vec2::new(0.0, -step)),
        "+" | "=" => lens.zoom(ZOOM_STEP, None),
        "-" | "_" => lens.zoom(ZOOM_STEP.recip(), None),
        "0" => lens.fit(),
        _ => return false,
    }
    true
}

/// `act` is given each key's [`name`], and says whether it meant anything.
pub fn on_key(act: impl Fn(&str, &KeyboardEvent) -> bool + 'static) {
    let listener = window_event_listener(ev::keydown, move |event| {
        if !event.default_prevented() && !is_for_others(&event) && act(&name(&event), &event) {
            event.prevent_default();
        }
    });
    on_cleanup(move || listener.remove());
}

/// Such as `j`, `arrowup` or `ctrl+z`. A Mac's Command counts as Ctrl.
fn name(event: &KeyboardEvent) -> String {
    let ctrl = if event.ctrl_key() || event.meta_key() { "ctrl+" } else { "" };
    let alt = if event.alt_key() { "alt+" } else { "" };
    format!("{ctrl}{alt}{}", event.key().to_lowercase())
}

/// Leaves fields their typing, and controls and lists their arrows.
fn is_for_others(event: &KeyboardEvent) -> bool {
    let owners = match &*name(event) {
        "ctrl+s" => return false,
        key if key.starts_with("arrow") => "input, textarea, select, aside, nav, dialog, .sheet",
        _ => "input:is([type=text], [type=search], [type=number]), textarea, dialog",
    };
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest(owners), Ok(Some(_))))
}
