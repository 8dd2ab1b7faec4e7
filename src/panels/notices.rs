//! What went wrong, above whatever is open.

use leptos::prelude::*;
use milscope_core::file::Problem;
use milscope_core::settings::{ACCEPT, Key};
use milscope_core::words;

use super::setting::SettingField;
use crate::workspace::Workspace;

/// The most different problems to spell out.
const LISTED: usize = 50;

/// The problems since the user last acted. Files that have the same one share a line.
#[component]
pub fn Notices() -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let notices = workspace.notices;
    let items = move || {
        let mut problems = Problem::condense(&notices.read());
        let more = problems.split_off(LISTED.min(problems.len())).len();
        let more = (more > 0).then(|| view! { <li>"And " {words::counted(more, "more problem", "more problems")} "."</li> });
        (problems.into_iter().map(|problem| notice(workspace, problem)).collect_view(), more)
    };
    view! {
        <div class="notices" role="alert" hidden=move || notices.read().is_empty()>
            <ul>{items}</ul>
            <button class="close" aria-label="Dismiss" on:click=move |_| notices.set(Vec::new())>"×"</button>
        </div>
    }
}

fn notice(workspace: Workspace, problem: Problem) -> impl IntoView {
    let remedy =
        problem.setting.clone().zip(workspace.model_behind(&problem)).map(|(setting, model)| {
            if problem.is_question() {
                return view! { <SettingField model setting=*setting /> }.into_any();
            }
            let insist =
                move |_| workspace.choose(model.clone(), Key::OtherEncoders, ACCEPT.to_owned());
            view! { <button class="button" on:click=insist>"Predict anyway"</button> }.into_any()
        });
    view! { <li><strong>{problem.file}</strong> " " {problem.message} " " {remedy}</li> }
}
