//! Patches, slides that have no bag yet, and the bags that the page makes of those.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use milscope_core::catalog::{Catalog, Recognised, SlideFiles};
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::naming::is_tiff;
use milscope_core::settings::Choices;
use wasm_bindgen::JsValue;
use wasm_split_helpers::SplitLoaderError;
use web_sys::File;

use super::{Screen, Workspace};
use crate::download::download_file;
use crate::inspection::View;
use crate::intake::Intake;
use crate::widgets::NOT_FETCHED;

/// The part of the page that runs networks on pictures, whose code is fetched when it is first needed.
pub trait Extracts: Send + Sync {
    /// What stands in the place of a result.
    fn view(&self) -> AnyView;

    /// The screen for patches.
    fn gallery(&self) -> AnyView;

    /// A patch classifier's map, to stand beside a result's.
    fn pane(&self, view: View) -> AnyView;

    /// Takes any classifier and any patches out of a drop.
    fn take_patches<'a>(&'a self, recognised: &'a mut Recognised) -> LocalBoxFuture<'a, Taken>;

    /// Classifies what that calls for, given any slide that came alone, and gives the report.
    fn classify(
        &self,
        taken: Taken,
        slide: Option<FileRef>,
    ) -> LocalBoxFuture<'_, Result<Option<JsValue>, Problem>>;

    /// Takes in the files of an encoder, and settings for it.
    fn take_in(
        &self,
        files: Vec<Entry>,
        choices: Choices,
    ) -> LocalBoxFuture<'_, Result<(), Problem>>;

    /// Makes a slide's bag, if an encoder and a model are ready for it, and gives the files to open.
    fn extract_if_ready(
        &self,
        slide: FileRef,
    ) -> LocalBoxFuture<'_, Result<Option<Intake>, Problem>>;
}

/// What a drop has brought for classifying.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Taken {
    #[default]
    Nothing,
    /// Just that.
    Classifier,
    /// A slide with a classifier, or on the screen for patches.
    Slide,
    Patches,
}

/// A bag that the page has made.
#[derive(Clone)]
pub struct MadeBag {
    pub file: File,
    /// Where, in words.
    pub origin: String,
    pub is_saved: bool,
}

/// What a drop has brought for that part.
#[derive(Default)]
pub(super) struct Arrivals {
    /// Those that are to be looked at, or made a bag of.
    pub slides: Vec<FileRef>,
    pub encoder: Vec<Entry>,
    pub choices: Choices,
    pub taken: Taken,
    /// Whether it has brought anything for scoring IHC, too.
    pub has_ihc: bool,
}

impl Arrivals {
    /// A picture that waits for its bag is left to wait, if the user is busy with other slides.
    pub fn among(entries: &[Entry], catalog: &Catalog, choices: Choices) -> Self {
        let of =
            |roles: &'static [Role]| entries.iter().filter(|entry| roles.contains(&entry.role));
        let (has_encoder, has_bags) =
            (of(&[Role::Encoder]).count() > 0, of(&[Role::Bag, Role::Scores]).count() > 0);
        let is_wanted = |entry: &&Entry| {
            let is_loose = || catalog.waiting().any(|own| own.file.id == entry.file.id);
            !has_bags
                && (has_encoder
                    || catalog.slides().next().is_none()
                    || is_tiff(&entry.file) && is_loose())
        };
        let mut slides =
            Vec::from_iter(of(&[Role::Picture]).filter(is_wanted).map(|entry| entry.file.clone()));
        if slides.iter().any(is_tiff) {
            slides.retain(is_tiff);
        }
        let encoder = of(&[Role::Encoder, Role::EncoderConfig])
            .filter(|own| has_encoder || !own.file.came_with_folder);
        Self { slides, encoder: encoder.cloned().collect(), choices, ..Self::default() }
    }
}

impl Workspace {
    /// Shows a slide that has no bag.
    pub fn select_image(self, file: FileRef) {
        self.image.set(Some(file));
        self.go_to(Screen::Slide);
    }

    /// Takes any classifier and any patches out of a drop, fetching the code for that only if there may be some.
    pub(super) async fn take_patches(self, recognised: &mut Recognised) -> Taken {
        let count = |roles: &[Role]| {
            recognised.entries.iter().filter(|own| roles.contains(&own.role)).count()
        };
        let is_in_gallery = self.place.read_untracked().view == Screen::Patches;
        let are_loose = count(&[Role::Bag, Role::Scores, Role::Encoder, Role::Model]) == 0
            && (is_in_gallery || count(&[Role::Picture]) > 1);
        if !are_loose && count(&[Role::Classifier, Role::Patches]) == 0 {
            return Taken::Nothing;
        }
        let Ok(part) = self.extraction().await else {
            recognised
                .problems
                .extend(recognised.entries.first().map(|own| own.file.problem(NOT_FETCHED)));
            return Taken::Nothing;
        };
        part.take_patches(recognised).await
    }

    /// The part that runs networks on pictures.
    pub async fn extraction(self) -> Result<Arc<dyn Extracts>, SplitLoaderError> {
        let backstage = self.backstage();
        let mut part = backstage.extraction.lock().await;
        Ok(Arc::clone(match &mut *part {
            Some(part) => part,
            none => none.insert(crate::extraction::start(self, backstage.owner.clone()).await?),
        }))
    }

    /// The bag of a slide, if the page has made it.
    pub fn made_bag(self, slide: &SlideFiles) -> Option<MadeBag> {
        let bag = self.file(&slide.bag);
        self.made_bags.read().iter().find(|own| own.file == bag).cloned()
    }

    /// Hands such a bag to the user.
    pub fn save_bag(self, bag: &File) {
        if download_file(bag).is_ok() {
            self.made_bags.write().iter_mut().for_each(|own| own.is_saved |= own.file == *bag);
        } else {
            self.notices
                .set(vec![FileRef::new(0, bag.name()).problem("The browser would not save this.")]);
        }
    }

    /// Sees to what a drop has brought. A slide that came alone may give more files to open.
    pub(super) async fn receive(
        self,
        Arrivals { slides, encoder, choices, taken, .. }: Arrivals,
        classified: &mut Option<JsValue>,
    ) -> Result<Option<Intake>, Problem> {
        if taken != Taken::Nothing
            && let Ok(part) = self.extraction().await
        {
            *classified = part.classify(taken, slides.first().cloned()).await?;
        }
        let Some(first) = slides.first().or(encoder.first().map(|entry| &entry.file)) else {
            return Ok(None);
        };
        let part = self.extraction().await.map_err(|_| first.problem(NOT_FETCHED))?;
        part.take_in(encoder, choices).await?;
        match <[_; 1]>::try_from(slides) {
            Ok([slide]) => part.extract_if_ready(slide).await,
            Err(_) => Ok(None),
        }
    }
}
