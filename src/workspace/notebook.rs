//! What the user adds to the files, and saving it.

use leptos::ev;
use leptos::prelude::*;
use milscope_core::cohort::are_class_names;
use milscope_core::file::FileRef;
use milscope_core::work::{ClassNames, Work};

use super::{Model, Workspace};
use crate::download::download;

const FILE_NAME: &str = "work.milscope.json";

impl Workspace {
    /// Changes the work, which then needs saving.
    pub fn edit(self, change: impl FnOnce(&mut Work)) {
        self.work.update(change);
        self.is_saved.set(false);
    }

    /// The names of the classes of the model in use.
    pub fn classes(self) -> Vec<String> {
        let (model, work) = (self.model.read(), self.work.read());
        model.as_ref().map_or_default(|model| work.classes(&model.info).to_vec())
    }

    /// Renames one class of a model, unless it could then not be told from the others.
    pub fn rename_class(self, Model { source, info }: &Model, class: usize, name: &str) {
        let mut classes = self.work.read_untracked().classes(info).to_vec();
        name.trim().clone_into(&mut classes[class]);
        if are_class_names(&classes) {
            self.edit(|work| {
                work.name_classes(ClassNames { fingerprint: info.fingerprint.clone(), classes });
            });
        } else {
            self.notices.set(vec![source.file.problem("Each class needs a name of its own.")]);
        }
    }

    /// Saves names, regions, notes and settings as a file that can be dropped again.
    pub fn save(self) {
        let work = Work { look: self.look.get_untracked(), ..self.work.get_untracked() };
        if work.to_json().is_ok_and(|text| download(FILE_NAME, text.as_bytes()).is_ok()) {
            self.is_saved.set(true);
        } else {
            self.notices
                .set(vec![FileRef::new(0, FILE_NAME).problem("The browser would not save this.")]);
        }
    }

    /// Has the browser ask before the page is left with work that is not saved.
    pub fn guard_unsaved_work(self) {
        window_event_listener(ev::beforeunload, move |event| {
            let is_unsaved =
                |slide| untrack(|| self.made_bag(slide)).is_some_and(|bag| !bag.is_saved);
            if !self.is_saved.get_untracked()
                || self.catalog.read_untracked().slides().any(is_unsaved)
            {
                event.prevent_default();
            }
        });
    }

    pub(super) fn reopen(self, saved: Work) {
        self.look.set(saved.look);
        self.work.write().merge(saved);
    }
}
