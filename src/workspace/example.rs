//! What a visit starts with: the files that its link names, or else the example.
//!
//! The example is closed as soon as the user opens anything, and
//! its model is applied to the user's slides only on request.

use leptos::prelude::*;
use milscope_core::catalog::Catalog;
use milscope_core::file::Entry;
use milscope_core::model::ModelRef;
use milscope_core::naming::slide_name;
use milscope_core::settings::Choices;

use super::{Model, Workspace};
use crate::intake::{Intake, fetch};

/// Two whole sections, and the three largest benign bags of the test split.
const SLIDES: [&str; 5] = ["idc_14082", "idc_14306", "idc_8956b", "idc_16550a", "idc_8974a"];

impl Workspace {
    /// Fetches the example and runs it, unless the user has opened something first. If it cannot
    /// be fetched, the page simply asks for files.
    pub async fn open_example(self) {
        let of_slides = SLIDES.iter().flat_map(|slide| {
            ["", "_coords", "_patch_labels"].map(|part| format!("{slide}{part}.npy"))
        });
        let names = of_slides.chain(["idc_model.safetensors", "labels.csv"].map(String::from));
        let Intake { mut files, problems, .. } =
            fetch(names.map(|name| format!("example/{name}"))).await;
        files.retain(|_| problems.is_empty());

        let (backstage, mut catalog) = (self.backstage(), Catalog::default());
        let _turn = backstage.opening.take().await;
        let added = catalog.add(self.recognise(files).await);
        if let Some(file) = added.models.into_iter().next() {
            self.example_model
                .set(self.describe(ModelRef { file, choices: Choices::new() }).await.ok());
        }
        if self.in_example.get_untracked() && self.example_model.read_untracked().is_some() {
            self.catalog.set(catalog);
            self.use_example_model();
        } else {
            self.in_example.set(false);
        }
    }

    /// Opens files from the page's own site in the place of the example.
    pub fn open_linked(self, addresses: Vec<String>) {
        self.in_example.set(false);
        let screen = Some(self.place.get_untracked().view);
        self.open_in_background(async move { Intake { screen, ..fetch(addresses).await } });
    }

    /// Lists the example's model, and runs it on every slide.
    pub fn use_example_model(self) {
        if let Some(model) = self.example_model.get_untracked() {
            self.list_model(&model);
            self.switch_to(model);
        }
    }

    /// Closes the example's slides and its model, if they are open.
    pub(super) fn leave_example(self) {
        if self.in_example.get_untracked() {
            self.in_example.set(false);
            self.close_all();
            self.model.set(None);
            self.models.write().retain(|model| !self.is_example_model(model));
        }
    }

    pub(super) fn is_example_model(self, model: &Model) -> bool {
        self.example_model
            .read_untracked()
            .as_ref()
            .is_some_and(|example| example.source.file == model.source.file)
    }
}

/// Whether a file is a picture or annotations of one of the example's slides.
pub(super) fn adds_to_example(Entry { file, role }: &Entry) -> bool {
    role.is_optional() && SLIDES.contains(&slide_name(file, *role))
}
