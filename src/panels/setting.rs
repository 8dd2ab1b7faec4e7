//! A field for one of a model's settings.

use leptos::prelude::*;
use milscope_core::model::ModelRef;
use milscope_core::settings::{Key, Setting};

use crate::workspace::Workspace;

/// Shows a setting's value, and runs the model again when that is changed.
#[component]
pub fn SettingField(model: ModelRef, setting: Setting) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    setting_field(setting, move |key, value| workspace.choose(model.clone(), key, value))
}

/// Shows a setting's value, and tells of another that is chosen.
pub fn setting_field(
    Setting { key, value, options }: Setting,
    choose: impl Fn(Key, String) + 'static,
) -> impl IntoView {
    let choose = move |event| choose(key, event_target_value(&event));
    let control = if options.is_empty() {
        view! { <input type="number" step="any" min="0" prop:value=value on:change=choose /> }
            .into_any()
    } else {
        let prompt = value
            .is_none()
            .then(|| view! { <option value="" selected disabled>"Choose…"</option> });
        let options = options.into_iter().map(|option| {
            let selected = Some(&option) == value.as_ref();
            view! { <option value=option.clone() prop:selected=selected>{option.clone()}</option> }
        });
        view! { <select on:change=choose>{prompt} {options.collect_view()}</select> }.into_any()
    };
    view! { <label class="field" title=key.explanation()><span>{key.title()}</span> {control}</label> }
}
