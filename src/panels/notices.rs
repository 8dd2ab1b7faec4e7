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
        let notices = notices.read();
        let (mut groups, mut more): (Vec<Vec<&Problem>>, _) = (Vec::new(), 0);
        for problem in notices.iter() {
            let alike = |group: &Vec<&Problem>| {
                group[0].message == problem.message && !is_question(problem)
            };
            match groups.iter().position(alike) {
                Some(group) => groups[group].push(problem),
                None if groups.len() < LISTED => groups.push(vec![problem]),
                None => more += 1,
            }
        }
        let more = (more > 0).then(
            || view! { <li>"And " {words::counted(more, "more file", "more files")} "."</li> },
        );
        (groups.iter().map(|group| notice(workspace, group)).collect_view(), more)
    };
    view! {
        <div class="notices" role="alert" hidden=move || notices.read().is_empty()>
            <ul>{items}</ul>
            <button class="close" aria-label="Dismiss" on:click=move |_| notices.set(Vec::new())>"×"</button>
        </div>
    }
}

fn notice(workspace: Workspace, alike: &[&Problem]) -> impl IntoView + use<> {
    let problem = alike[0];
    let files = match alike.len() - 1 {
        0 => problem.file.clone(),
        others => {
            format!("{} and {}", problem.file, words::counted(others, "other file", "other files"))
        }
    };
    let remedy =
        problem.setting.clone().zip(workspace.model_behind(problem)).map(|(setting, model)| {
            if is_question(problem) {
                return view! { <SettingField model setting=*setting /> }.into_any();
            }
            let insist =
                move |_| workspace.choose(model.clone(), Key::OtherEncoders, ACCEPT.to_owned());
            view! { <button class="button" on:click=insist>"Predict anyway"</button> }.into_any()
        });
    view! { <li><strong>{files}</strong> " " {problem.message.clone()} " " {remedy}</li> }
}

/// Whether a problem is a setting that has yet to be chosen.
fn is_question(problem: &Problem) -> bool {
    problem.setting.as_ref().is_some_and(|setting| setting.value.is_none())
}
