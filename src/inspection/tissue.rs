//! The picture under the map. A worker finds its place, and the browser draws it.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Transform};
use milscope_core::messages::Response;
use milscope_core::naming::is_plain_picture;
use milscope_core::picture::{Alignment, Basis};
use milscope_render::Order;
use web_sys::File;

use super::{Lens, Picture, Subject};
use crate::reactive::follow;
use crate::widgets::NOT_FETCHED;

/// A way to show a picture's file.
pub trait Drawing: Send + Sync {
    /// Under a map.
    fn underlay(&self) -> AnyView;

    /// A square of it, given in its own pixels.
    fn thumbnail(&self, square: Rect) -> AnyView;
}

#[derive(Clone, Copy)]
pub struct Tissue {
    pub drawing: RwSignal<Option<Arc<dyn Drawing>>>,
    /// Where the picture was found to belong, once it is known to be one.
    pub found: RwSignal<Option<Alignment>>,
    /// From its pixels to the slide's unit: as found, or as set by hand.
    pub placement: Memo<Option<Transform>>,
    /// Whether that is neither inferred nor set by hand. No figure is exported over a guess.
    pub is_guessed: Memo<bool>,
    lens: Lens,
}

impl Tissue {
    pub fn new(subject: Subject, lens: Lens) -> Self {
        let found = RwSignal::new(None::<Alignment>);
        let placement = Memo::new(move |_| {
            let found = found.get()?.slide_from_picture;
            Some(subject.sheet.read().picture.unwrap_or(found))
        });
        let is_guessed = Memo::new(move |_| {
            found.get().is_some_and(|found| found.basis == Basis::Unknown)
                && subject.sheet.read().picture.is_none()
        });
        let tissue = Self { drawing: RwSignal::default(), found, placement, is_guessed, lens };
        Effect::new(move || lens.finest.set(placement.get().map(|own| own.scale)));

        let (workspace, file) = (subject.workspace, subject.computed().picture.clone());
        let aligned = Memo::new(move |_| {
            Some(Alignment { slide_from_picture: placement.get()?, ..found.get()? })
        });
        let (is_swapped, owner) = (
            Memo::new(move |_| subject.sheet.read().calibration.swap_axes),
            Owner::current().unwrap_or_default(),
        );
        follow(
            move || is_swapped.get(),
            async move |_| {
                let Some((file, layout)) = file.as_ref().zip(subject.prediction().layout.clone())
                else {
                    return;
                };
                let Some(Response::Aligned(alignment)) =
                    workspace.order(&Order::Align(file.clone(), layout), file).await
                else {
                    return;
                };
                subject.microns_per_px.set(alignment.microns_per_px);
                found.set(Some(alignment));
                if is_plain_picture(file) {
                    tissue.show(&workspace.file(file), alignment);
                } else if tissue.drawing.read_untracked().is_none() {
                    match crate::scan::draw(workspace, file.clone(), lens, aligned, owner.clone())
                        .await
                    {
                        Ok(drawing) => tissue.drawing.set(Some(drawing)),
                        Err(_) => workspace.notices.write().push(file.problem(NOT_FETCHED)),
                    }
                }
            },
        );
        tissue
    }

    /// Shows a PNG or a JPEG whose place is known.
    pub fn show(self, file: &File, alignment: Alignment) {
        let picture = Picture::new(file, alignment.size, Rect::of_size(alignment.size));
        self.found.set(Some(alignment));
        self.drawing.set(picture.map(|picture| Arc::new(Whole(self, picture)) as _));
    }
}

/// A picture that the browser draws by itself.
struct Whole(Tissue, Picture);

impl Drawing for Whole {
    fn underlay(&self) -> AnyView {
        let Tissue { lens, placement, .. } = self.0;
        let screen_from_picture =
            move || lens.screen_from_slide() * placement.get().unwrap_or(Transform::scaling(1.0));
        self.1.clone().placed("tissue", screen_from_picture)
    }

    fn thumbnail(&self, square: Rect) -> AnyView {
        self.1.cropped_to(square)
    }
}
