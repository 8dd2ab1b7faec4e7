//! What the screen shows before anything is dropped: synthetic tissue, and a small model trained on more of it.

use leptos::prelude::*;
use milscope_core::file::Role;
use milscope_core::ihc::{Choice, Options, Resolution};

use super::Lab;
use crate::intake::fetch;

const FOLDER: &str = "ihc/synthetic-model";
const GENERATORS: [&str; 6] = ["G1", "G2", "G3", "G4", "GS0", "GS4"];

impl Lab {
    pub(super) async fn open_example(self) {
        if self.is_in_use.get_value() {
            return;
        }
        let names = GENERATORS
            .map(|name| Choice::default().state_file(name))
            .into_iter()
            .chain([Options::FILE.to_owned()]);
        let intake = fetch(
            names.map(|name| format!("{FOLDER}/{name}")).chain(["ihc/synthetic.jpg".to_owned()]),
        )
        .await;
        let entries = self.workspace.recognise(intake.files).await.entries;
        let [model, pictures] = [Role::IhcModel, Role::Picture].map(|role| {
            Vec::from_iter(
                entries.iter().filter(|own| own.role == role).map(|own| own.file.clone()),
            )
        });
        // Without it, the screen says what to drop.
        if model.len() > GENERATORS.len() && !self.is_in_use.get_value() {
            self.method.take_in(model, true).await;
            self.add(pictures, Some(Resolution::X40), true).await;
        }
    }
}
