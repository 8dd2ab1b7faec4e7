//! The picture under the map. A worker finds its place, and the browser draws it.

use leptos::prelude::*;
use milscope_core::geometry::Transform;
use milscope_core::messages::Response;
use milscope_core::picture::{Alignment, Basis};
use milscope_render::Order;
use web_sys::{File, Url};

use super::Subject;
use crate::reactive::follow;

#[derive(Clone, Copy)]
pub struct Tissue {
    address: StoredValue<Option<String>>,
    /// Where the picture was found to belong, once it is known to be one.
    pub found: RwSignal<Option<Alignment>>,
    /// From its pixels to the slide's unit: as found, or as set by hand.
    pub placement: Memo<Option<Transform>>,
    /// Whether that is neither inferred nor set by hand. No figure is exported over a guess.
    pub is_guessed: Memo<bool>,
}

impl Tissue {
    pub fn new(subject: Subject) -> Self {
        let (workspace, file) = (subject.workspace, subject.computed().picture.clone());
        let tissue @ Self { found, .. } =
            Self::of(subject, file.as_ref().map(|file| workspace.file(file)).as_ref());
        let is_swapped = Memo::new(move |_| subject.sheet.read().calibration.swap_axes);
        follow(
            move || is_swapped.get(),
            async move |_| {
                let Some((file, layout)) = file.as_ref().zip(subject.prediction().layout.clone())
                else {
                    return;
                };
                if let Some(Response::Aligned(alignment)) =
                    workspace.order(&Order::Align(file.clone(), layout), file).await
                {
                    found.set(Some(alignment));
                }
            },
        );
        tissue
    }

    /// A picture whose place is known.
    pub fn placed(subject: Subject, picture: &File, alignment: Alignment) -> Self {
        let tissue = Self::of(subject, Some(picture));
        tissue.found.set(Some(alignment));
        tissue
    }

    fn of(subject: Subject, picture: Option<&File>) -> Self {
        let address = picture.and_then(|file| Url::create_object_url_with_blob(file).ok());
        let lent = address.clone();
        on_cleanup(move || drop(lent.as_deref().map(Url::revoke_object_url)));

        let found = RwSignal::new(None::<Alignment>);
        let placement = Memo::new(move |_| {
            let found = found.get()?.slide_from_picture;
            Some(subject.sheet.read().picture.unwrap_or(found))
        });
        let is_guessed = Memo::new(move |_| {
            found.get().is_some_and(|found| found.basis == Basis::Unknown)
                && subject.sheet.read().picture.is_none()
        });
        Self { address: StoredValue::new(address), found, placement, is_guessed }
    }

    /// What an `<img>` needs: its source, and its alignment as it stands.
    pub fn picture(self) -> Option<(String, Alignment)> {
        let alignment =
            Alignment { slide_from_picture: self.placement.get()?, ..self.found.get()? };
        Some((self.address.get_value()?, alignment))
    }
}
