//! Slides that have no bag yet, and the bags that the page makes of them.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use milscope_core::catalog::{Catalog, SlideFiles};
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::naming::is_tiff;
use milscope_core::settings::Choices;
use wasm_split_helpers::SplitLoaderError;
use web_sys::File;

use super::{Screen, Workspace};
use crate::download::download_file;
use crate::intake::Intake;
use crate::widgets::NOT_FETCHED;

/// The part of the page that makes bags, whose code is fetched when it is first needed.
pub trait Extracts: Send + Sync {
    /// What stands in the place of a result.
    fn view(&self) -> AnyView;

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
        Self { slides, encoder: encoder.cloned().collect(), choices }
    }
}

impl Workspace {
    /// Shows a slide that has no bag.
    pub fn select_image(self, file: FileRef) {
        self.image.set(Some(file));
        self.go_to(Screen::Slide);
    }

    /// The part that makes bags.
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
        Arrivals { slides, encoder, choices }: Arrivals,
    ) -> Result<Option<Intake>, Problem> {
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
