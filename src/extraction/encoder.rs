//! The encoder in use, and whether it suits the page and the model.

use std::rc::Rc;

use leptos::prelude::*;
use milscope_core::encoder::same;
use milscope_core::extraction::{EncoderInfo, EncoderRef, Task, Tiling, Yield};
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::messages::Response;
use milscope_core::settings::{ACCEPT, Choices, Key};
use milscope_core::words;

use super::kept;
use crate::reactive::follow;
use crate::workers::{Encoders, Turns};
use crate::workspace::Workspace;

/// A worker has at most 4 GB. This admits UNI, and not UNI2-h.
const MOST_PARAMETERS: usize = 400_000_000;

#[derive(Clone, Copy)]
pub struct Encoder {
    workspace: Workspace,
    workers: StoredValue<Rc<Encoders>, LocalStorage>,
    turns: StoredValue<Rc<Turns>, LocalStorage>,
    tiling: RwSignal<Tiling>,
    files: StoredValue<Vec<Entry>>,
    /// The user's own.
    choices: StoredValue<Choices>,
    /// With what was found out about it.
    pub current: RwSignal<Option<(EncoderRef, Result<EncoderInfo, Problem>)>>,
    /// The weights that this browser keeps for the next visit.
    pub kept: RwSignal<Option<FileRef>>,
}

impl Encoder {
    pub fn new(
        workspace: Workspace,
        workers: StoredValue<Rc<Encoders>, LocalStorage>,
        tiling: RwSignal<Tiling>,
    ) -> Self {
        let patch_size = Memo::new(move |_| tiling.read().patch_size);
        let (files, choices, current, kept) = Default::default();
        let turns = StoredValue::new_local(Rc::default());
        let encoder = Self { workspace, workers, turns, tiling, files, choices, current, kept };
        follow(
            move || (patch_size.track(), workspace.model.track()),
            async move |_| encoder.update(async || ()).await,
        );
        encoder
    }

    pub fn ready(self) -> Option<(EncoderRef, EncoderInfo)> {
        let (source, info) = self.current.get()?;
        Some((source, info.ok()?))
    }

    /// New weights replace the old, and a configuration joins whichever it comes before or after.
    pub async fn take_in(self, arrived: Vec<Entry>, choices: Choices) -> Result<(), Problem> {
        let has_weights = |files: &[Entry]| files.iter().any(|entry| entry.role == Role::Encoder);
        let (is_new, first) =
            (has_weights(&arrived), arrived.first().map(|entry| entry.file.clone()));
        let change = async || {
            if is_new && has_weights(&self.files.read_value()) {
                self.files.write_value().clear();
                self.choices.write_value().clear();
            } else if arrived.is_empty() && self.files.read_value().is_empty() {
                let entries =
                    self.workspace.recognise(kept::load().await.unwrap_or_default()).await.entries;
                self.kept.set(EncoderRef::among(&entries).pop().map(|own| own.weights));
                self.files.set_value(entries);
            }
            self.files
                .write_value()
                .retain(|old| arrived.iter().all(|new| new.file.path != old.file.path));
            self.files.write_value().extend(arrived);
            self.choices.write_value().extend(choices);
        };
        self.update(change).await;
        match (first, self.current.get_untracked()) {
            (Some(_), Some((_, Err(problem)))) => Err(Problem { setting: None, ..problem }),
            _ => Ok(()),
        }
    }

    /// Waits until every change so far has been taken into account.
    pub async fn settle(self) {
        self.turns.get_value().take().await;
    }

    pub fn choose(self, key: Key, value: String) {
        self.workspace.notices.set(Vec::new());
        leptos::task::spawn_local(
            self.update(async move || drop(self.choices.write_value().insert(key, value))),
        );
    }

    /// Has the browser keep its files for the next visit, or forget any that it has.
    pub async fn keep(self, is_wanted: bool) {
        let source = self.current.get_untracked().map(|(source, _)| source).filter(|_| is_wanted);
        let files = source
            .iter()
            .flat_map(EncoderRef::files)
            .map(|file| (file.path.clone(), self.workspace.file(file)));
        let outcome = kept::store(files.collect()).await;
        if let (Err(_), Some(source)) = (&outcome, &source) {
            let cause = "The browser has no room to keep this, or keeps nothing in this window.";
            self.workspace.notices.write().push(source.weights.problem(cause));
        }
        self.kept.set(source.filter(|_| outcome.is_ok()).map(|source| source.weights));
    }

    /// Why the model in use would refuse its bags.
    pub fn misfit(self) -> Option<String> {
        let ((source, info), model) = (self.ready()?, self.workspace.model.get()?.info);
        let name = info
            .name(&source)
            .zip(model.encoder.as_ref())
            .filter(|(own, wanted)| !same(own, wanted));
        if info.features != model.features {
            return Some(format!(
                "This encoder gives {} features but the model expects {}; use the encoder that the model was trained with.",
                info.features, model.features
            ));
        }
        let (own, wanted) = name.filter(|_| model.setting(Key::OtherEncoders) != Some(ACCEPT))?;
        Some(format!(
            "This encoder is called {own} but the model was trained on {wanted}; check that the two are the same."
        ))
    }

    /// Makes a change, and finds out what the encoder is after it.
    async fn update(self, change: impl AsyncFnOnce()) {
        let turns = self.turns.get_value();
        let _turn = turns.take().await;
        change().await;
        let mut found = EncoderRef::among(&self.files.read_value()).into_iter();
        let Some(mut source) = found.next() else { return };
        source.choices = self.choices.get_value();
        let mut info = match found.next() {
            Some(other) => Err(other.weights.problem(format_args!(
                "Both this and {} are encoders; open only one.",
                source.weights.path
            ))),
            None => self.describe(&source).await,
        };

        // Of a network's outputs, only one may have the model's width.
        let wanted =
            self.workspace.model.read_untracked().as_ref().map(|model| model.info.features);
        let usual =
            info.as_ref().ok().filter(|info| wanted.is_some_and(|wanted| wanted != info.features));
        let outputs = usual
            .filter(|_| !source.choices.contains_key(&Key::Embedding))
            .into_iter()
            .flat_map(|info| &info.settings);
        for output in Vec::from_iter(
            outputs.filter(|own| own.key == Key::Embedding).flat_map(|own| own.options.clone()),
        ) {
            let mut other = source.clone();
            other.choices.insert(Key::Embedding, output);
            if let Some(fitting) =
                self.describe(&other).await.ok().filter(|info| Some(info.features) == wanted)
            {
                (source, info) = (other, Ok(fitting));
            }
        }
        // Patches are cut as an encoder was trained on them, until another takes its place.
        let own = |info: &Result<EncoderInfo, _>| info.as_ref().ok().and_then(|info| info.tiling);
        if self.current.read_untracked().as_ref().and_then(|(_, old)| own(old)) != own(&info) {
            let least_tissue = self.tiling.read_untracked().least_tissue;
            self.tiling.set(Tiling { least_tissue, ..own(&info).unwrap_or_default() });
        }
        self.workspace
            .encoder
            .set(Some(source.name.as_deref().unwrap_or(source.weights.name()).to_owned()));
        self.current.set(Some((source, info)));
    }

    async fn describe(self, source: &EncoderRef) -> Result<EncoderInfo, Problem> {
        let task = Task::Describe(source.clone(), self.tiling.read_untracked().patch_size);
        match self.workers.get_value().ask(&task, &source.weights).await? {
            Response::Extracted(Yield::Described(info)) if info.parameters <= MOST_PARAMETERS => {
                Ok(info)
            }
            _ => Err(source.weights.problem(format_args!(
                "This encoder has more than the {} parameters that fit in a page's memory; run {}",
                words::grouped(MOST_PARAMETERS as u64),
                command(self.workspace.image.get_untracked().as_ref(), source),
            ))),
        }
    }
}

/// The command line for an extraction. A name that a shell would make something of is left out.
pub fn command(slide: Option<&FileRef>, encoder: &EncoderRef) -> String {
    fn word<'a>(file: Option<&'a FileRef>, otherwise: &'a str) -> &'a str {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
        file.map(|file| &*file.path)
            .filter(|path| path.chars().all(is_plain) && !path.starts_with('-'))
            .unwrap_or(otherwise)
    }

    let settings = String::from_iter(encoder.choices.iter().map(|(key, value)| {
        format!(" {} {}", key.flag(), word(Some(&FileRef::new(0, value)), "VALUE"))
    }));
    format!(
        "`milscope extract {} --encoder {}{settings} --out bags`.",
        word(slide, "SLIDE"),
        word(Some(&encoder.weights), "ENCODER")
    )
}
