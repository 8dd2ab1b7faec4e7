//! The models that are open, with the settings of the one in use.

use leptos::prelude::*;
use milscope_core::settings::{ACCEPT, Key};
use web_sys::HtmlInputElement;

use super::setting::SettingField;
use crate::workspace::{Model, Question, Workspace};

/// The list of models.
#[component]
pub fn Models() -> impl IntoView {
    let Workspace { models, questions, in_example, .. } = expect_context();
    view! {
        <section>
            <h2>{move || if in_example.get() { "Example model" } else { "Model" }}</h2>
            <ul>
                <For each=move || models.get() key=|model| model.source.clone() let:model>
                    <ModelRow model />
                </For>
                <For each=move || questions.get() key=|question| question.source.clone() let:question>
                    <QuestionRow question />
                </For>
            </ul>
            <p class="empty" hidden=move || !(models.read().is_empty() && questions.read().is_empty())>
                "Drop attention-MIL weights: " <code>".pt"</code> ", " <code>".ckpt"</code> " or "
                <code>".safetensors"</code>
            </p>
        </section>
    }
}

#[component]
fn ModelRow(model: Model) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let id = model.source.file.id;
    let in_use = move || workspace.model.get().filter(|model| model.source.file.id == id);
    let settings = move || {
        let Model { source, mut info } = in_use().filter(|_| !workspace.in_example.get())?;
        // A notice offers this where it is needed, so it is listed only to be taken back.
        info.settings.retain(|setting| {
            setting.key != Key::OtherEncoders || setting.value.as_deref() == Some(ACCEPT)
        });
        let fields = info
            .settings
            .into_iter()
            .map(|setting| view! { <SettingField model=source.clone() setting /> });
        Some(view! { <div class="settings">{fields.collect_view()}</div> })
    };
    let names = move || {
        in_use()
            .filter(|model| !model.info.classes.is_empty())
            .map(|model| view! { <ClassNames model /> })
    };
    let file = &model.source.file;
    let (path, name) = (file.path.clone(), file.name().to_owned());
    let (folder, own_name) =
        (file.folder().rsplit('/').next().unwrap_or_default().to_owned(), name.clone());
    // Folds often differ only in their folders.
    let place = move || {
        let namesakes = workspace
            .models
            .read()
            .iter()
            .filter(|other| other.source.file.name() == own_name)
            .count();
        (namesakes > 1).then(|| view! { <span class="name hint">{folder.clone()}</span> })
    };
    // Lines break between its parts, not within them.
    let summary = model.info.summary().replace(' ', "\u{a0}").replace("·\u{a0}", "· ");
    view! {
        <li class="model">
            <button class="item" title=path aria-current=move || in_use().is_some().to_string() on:click=move |_| workspace.select_model(model.clone())>
                <span class="name">{name}</span>
                {place}
                <span class="hint">{summary}</span>
            </button>
            {settings}
            {names}
        </li>
    }
}

#[component]
fn ClassNames(model: Model) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let fields = (0..model.info.classes.len()).map(|class| {
        let model = model.clone();
        let rename = move |event| {
            workspace.rename_class(&model, class, &event_target_value(&event));
            // The name may have been turned down.
            let name = untrack(|| workspace.classes()).swap_remove(class);
            event_target::<HtmlInputElement>(&event).set_value(&name);
        };
        view! {
            <label class="field">
                <span>"Class " {class}</span>
                <input type="text" prop:value=move || workspace.classes().get(class).cloned() on:change=rename />
            </label>
        }
    });
    view! {
        <details class="class-names">
            <summary>"Name the classes"</summary>
            <div class="settings">{fields.collect_view()}</div>
        </details>
    }
}

#[component]
fn QuestionRow(question: Question) -> impl IntoView {
    let Question { source, setting } = question;
    view! {
        <li class="model">
            <div class="item" title=source.file.path.clone()>
                <span class="name">{source.file.name().to_owned()}</span>
                <span class="hint failed">"Needs a choice"</span>
            </div>
            <div class="settings"><SettingField model=source setting /></div>
        </li>
    }
}
