//! The example that runs on a first visit. It is closed as soon as the user opens anything, and
//! its model is applied to the user's slides only on request.

use futures::future::try_join_all;
use gloo::net::http::Request;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use milscope_core::catalog::Catalog;
use milscope_core::model::ModelRef;
use milscope_core::settings::Choices;
use web_sys::File;

use super::{Model, Workspace};
use crate::intake::NamedFile;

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
        let files = try_join_all(names.map(fetch)).await.unwrap_or_default();

        let (backstage, mut catalog) = (self.backstage(), Catalog::default());
        let turn = backstage.opening.take().await;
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
        drop(turn);
        backstage.workers.warm_up_gpu().await;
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
            self.cancel();
            self.in_example.set(false);
            self.shown.set(None);
            self.catalog.set(Catalog::default());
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

async fn fetch(name: String) -> Result<NamedFile, ()> {
    let response = Request::get(&format!("example/{name}")).send().await.map_err(drop)?;
    let bytes = response.binary().await.ok().filter(|_| response.ok()).ok_or(())?;
    let parts = Array::of1(&Uint8Array::from(bytes.as_slice()));
    File::new_with_u8_array_sequence(&parts, &name).map(NamedFile::from).map_err(drop)
}
