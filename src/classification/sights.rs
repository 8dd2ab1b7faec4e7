//! The pictures of the patches on screen, with Grad-CAM where that is wanted.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::html::Canvas;
use leptos::prelude::*;
use milscope_core::metrics::most_probable;
use milscope_core::patches::{Answer, Task};
use milscope_render::{Pixmap, paint_sight};

use super::collection::Collection;
use crate::reactive::{follow, shared};
use crate::widgets::{put, resize};

/// Those that are asked for together.
const AT_ONCE: usize = 12;
/// Those that are kept beyond the ones on screen.
const SPARE: usize = 500;

/// A patch's index, and whether it is to have Grad-CAM.
pub type Wish = (usize, bool);

/// One that could not be read has no picture.
#[derive(Clone, Copy)]
pub struct Sights(RwSignal<HashMap<Wish, Option<Arc<Pixmap>>>>);

impl Sights {
    /// Fetches those that are `wanted`, the first first, for as long as the current component lives.
    /// They are all of the patches and of the classifier of this moment.
    pub fn new(collection: Collection, wanted: Memo<Vec<Wish>>) -> Self {
        let sights = Self(RwSignal::default());
        follow(
            move || wanted.track(),
            async move |()| while sights.fetch_some(collection, wanted).await.is_some() {},
        );
        sights
    }

    /// A canvas that shows one once it is there.
    pub fn canvas(self, wish: impl Fn() -> Wish + Send + Sync + 'static) -> AnyView {
        let (canvas, picture) =
            (NodeRef::<Canvas>::new(), shared(move || self.0.read().get(&wish())?.clone()));
        Effect::new(move || {
            if let Some((canvas, picture)) = canvas.get().zip(picture.get()) {
                resize(&canvas, picture.extent());
                drop(put(&canvas, &picture, 0));
            }
        });
        view! { <canvas node_ref=canvas width="1" height="1" aria-hidden="true" aria-busy=move || picture.read().is_none().to_string()></canvas> }.into_any()
    }

    /// `None` if none is missing.
    async fn fetch_some(self, collection: Collection, wanted: Memo<Vec<Wish>>) -> Option<()> {
        let (wanted, patches) = (wanted.get_untracked(), collection.patches.get_untracked());
        let is_missing = |wish: &Wish| !self.0.read_untracked().contains_key(wish);
        let missing = Vec::from_iter(wanted.iter().copied().filter(is_missing).take(AT_ONCE));
        let classifier = untrack(|| collection.bench.current()).filter(|_| !missing.is_empty())?;
        let called = |patch| Some(most_probable(&untrack(|| collection.probabilities(patch))?)?.0);
        let asked = missing.iter().map(|&(patch, has_heat)| {
            Some((patches.get(patch)?.clone(), called(patch).filter(|_| has_heat)))
        });
        let task = Task::Show(classifier.file.clone(), asked.collect::<Option<_>>()?);
        let answer = collection.bench.ask(task, &classifier.file).await;
        let Answer::Shown(sights) =
            answer.map_err(|problem| collection.bench.workspace.note(problem)).ok()?
        else {
            return None;
        };

        let (mut all, crop) = (self.0.write(), classifier.info.subject.input.crop);
        all.extend(
            missing
                .into_iter()
                .zip(sights)
                .map(|(wish, own)| (wish, own.map(|own| Arc::new(paint_sight(&own, crop))))),
        );
        if all.len() > wanted.len() + SPARE {
            all.retain(|wish, _| wanted.contains(wish));
        }
        Some(())
    }
}
