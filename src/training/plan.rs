//! From the settings to the run that they ask for.

use std::collections::BTreeMap;
use std::path::Path;

use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::split_by_folders;
use milscope_core::file::FileRef;
use milscope_core::training::live::{Plan, Source};
use milscope_core::words;

use super::run::Run;
use crate::workspace::{Data, Screen, Setup, Workspace};

const IDC: &str = "cohorts/idc.zip";

/// What the user must see to before anything is trained.
#[derive(Clone, PartialEq)]
pub enum Obstacle {
    /// In words.
    Wanting(String),
    /// Some files could not be read, which the user may accept.
    Unread(String),
}

/// The user's slides, as far as they can be trained on.
pub type Own = Result<Vec<SlideFiles>, Obstacle>;

pub fn plan(setup: Setup, own: impl FnOnce() -> Own) -> Result<Plan, Obstacle> {
    let source = match setup.data {
        Data::Synthetic => Source::Synthetic(setup.design()),
        Data::Idc => Source::Archive(FileRef::new(0, IDC)),
        Data::Own => Source::Slides(own()?),
    };
    // The usual rate is one plan, whether or not it is spelled out.
    let learning_rate =
        setup.learning_rate().filter(|rate| rate.total_cmp(&source.learning_rate()).is_ne());
    Ok(Plan { source, pooling: setup.pooling, learning_rate, seed: setup.seed })
}

/// Whether the training screen is in front, and the user's slides. What is opened and closed on
/// other screens does not disturb a run that is under way.
pub fn follow_slides(
    page: Workspace,
    run: RwSignal<Option<Run>>,
    handed_over: StoredValue<js_sys::Set, LocalStorage>,
) -> Memo<(bool, Own)> {
    let is_in_front = Memo::new(move |_| page.place.read().view == Screen::Train);
    Memo::new(move |before: Option<&(bool, Own)>| {
        let (is_in_front, now) = (
            is_in_front.get(),
            own_slides(page, |bag| !handed_over.read_value().has(&page.file(bag))),
        );
        let is_busy = run.read_untracked().as_ref().is_some_and(|run| {
            run.is_worth_finishing() && matches!(run.plan.source, Source::Slides(_))
        });
        let kept = before.filter(|(was_in_front, _)| !is_in_front || (is_busy && !was_in_front));
        (is_in_front, kept.map_or(now, |(_, slides)| slides.clone()))
    })
}

/// The open bags that are the user's, and not the page's own. One that was opened twice counts once.
fn own_slides(workspace: Workspace, is_users: impl Fn(&FileRef) -> bool) -> Own {
    let catalog = workspace.catalog.read();
    let bags = catalog.slides().filter(|slide| slide.needs_model() && is_users(&slide.bag));
    let newest = BTreeMap::from_iter(bags.map(|slide| (&slide.bag.path, slide)));
    let mut slides = Vec::from_iter(newest.into_values().cloned());
    let Some(first) = slides.first().filter(|_| !workspace.in_example.get()) else {
        let invitation = "Drop a dataset's folder anywhere on this page: a bag of features for each \
            slide, and a table with the columns slide_id and label. Nothing leaves this device.";
        return Err(Obstacle::Wanting(invitation.to_owned()));
    };
    if let unread @ [_, ..] = &workspace.unread.read()[..] {
        return Err(Obstacle::Unread(format!(
            "{} could not be used, so slides, labels or splits may be missing. Put that right and drop it again.",
            words::first_few(unread.iter().map(FileRef::name))
        )));
    }
    let disputed = catalog.disputed();
    if !disputed.is_empty() {
        return Err(Obstacle::Wanting(format!(
            "More than one split or patient is given for {}; drop the one table that has the right ones.",
            words::first_few(disputed)
        )));
    }
    let top = |slide: &SlideFiles| slide.bag.folder().split('/').next().map(str::to_owned);
    let dropped = top(first).filter(|_| slides.iter().all(|slide| top(slide) == top(first)));
    split_by_folders(&mut slides, Path::new(&dropped.unwrap_or_default()));
    Ok(slides)
}
