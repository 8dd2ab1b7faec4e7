//! The way to the part of the page that scores immunohistochemistry.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use milscope_core::catalog::Recognised;
use milscope_core::file::{Entry, FileRef, Problem, Role};
use wasm_bindgen::JsValue;
use wasm_split_helpers::SplitLoaderError;

use super::{Screen, Workspace};
use crate::widgets::NOT_FETCHED;

/// That part, whose code is fetched when it is first needed.
pub trait Scores: Send + Sync {
    fn screen(&self) -> AnyView;

    /// Takes in pictures and a model's files, and gives their faults.
    fn take_in(
        &self,
        entries: Vec<Entry>,
        magnification: Option<String>,
    ) -> LocalBoxFuture<'_, Vec<Problem>>;

    /// Waits for the picture on screen, and gives its report.
    fn result(&self) -> LocalBoxFuture<'_, Result<Option<JsValue>, Problem>>;
}

impl Workspace {
    pub async fn ihc(self) -> Result<Arc<dyn Scores>, SplitLoaderError> {
        let backstage = self.backstage();
        let mut part = backstage.ihc.lock().await;
        Ok(Arc::clone(match &mut *part {
            Some(part) => part,
            none => none.insert(crate::ihc::start(self, backstage.owner.clone()).await?),
        }))
    }

    /// Takes a picture that is open there.
    pub fn score_as_ihc(self, file: FileRef) {
        leptos::task::spawn_local(async move {
            let problems = self.hand_over(vec![Entry { file, role: Role::Picture }], None).await;
            self.notices.set(problems);
        });
    }

    /// Takes any DeepLIIF model out of a drop, and any pictures that are meant for one. It says whether there were any.
    pub(super) async fn take_ihc(
        self,
        recognised: &mut Recognised,
        magnification: Option<String>,
    ) -> bool {
        let entries = &mut recognised.entries;
        let models = Vec::from_iter(
            entries
                .iter()
                .filter(|own| own.role == Role::IhcModel)
                .map(|own| format!("{}/web/", own.file.folder())),
        );
        let is_asked = magnification.is_some() || self.place.read_untracked().view == Screen::Ihc;
        let are_meant = (is_asked || !models.is_empty())
            && entries.iter().all(|own| own.role.is_optional() || own.role == Role::IhcModel);
        // DeepLIIF keeps pictures of its training there.
        entries.retain(|own| !models.iter().any(|folder| own.file.path.starts_with(folder)));
        let taken = Vec::from_iter(entries.extract_if(.., |own| {
            are_meant && own.role == Role::Picture || own.role == Role::IhcModel
        }));
        let is_any = !taken.is_empty() || are_meant && magnification.is_some();
        if is_any {
            recognised.problems.extend(self.hand_over(taken, magnification).await);
        }
        is_any
    }

    async fn hand_over(self, entries: Vec<Entry>, magnification: Option<String>) -> Vec<Problem> {
        let Ok(part) = self.ihc().await else {
            return Vec::from_iter(entries.first().map(|own| own.file.problem(NOT_FETCHED)));
        };
        let problems = part.take_in(entries, magnification).await;
        self.go_to(Screen::Ihc);
        problems
    }
}
