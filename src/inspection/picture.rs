//! A picture that the browser holds, and the two ways in which it is shown.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Transform, Vec2};
use web_sys::{Blob, Url};

use crate::viewer::css_transform;

/// A PNG or a JPEG of some tissue. It is let go of with the last copy of this.
#[derive(Clone)]
pub struct Picture {
    address: Arc<Address>,
    /// In its own pixels.
    size: Vec2,
    /// What it shows, in the pixels of the file that it is from.
    area: Rect,
}

struct Address(String);

impl Drop for Address {
    fn drop(&mut self) {
        Url::revoke_object_url(&self.0).unwrap_or_default();
    }
}

impl Picture {
    pub fn new(file: &Blob, size: Vec2, area: Rect) -> Option<Self> {
        let address = Address(Url::create_object_url_with_blob(file).ok()?);
        Some(Self { address: Arc::new(address), size, area })
    }

    /// The file's pixels across one of its own.
    pub fn scale(&self) -> f64 {
        self.area.size().x / self.size.x
    }

    /// In its place in a pane.
    pub fn placed(
        self,
        class: &'static str,
        screen_from_file: impl Fn() -> Transform + Send + 'static,
    ) -> AnyView {
        let address = self.address.0.clone();
        let transform = move || {
            css_transform(
                screen_from_file() * Transform { scale: self.scale(), offset: self.area.min },
            )
        };
        view! { <img class=class src=address alt="" decoding="async" style:transform=transform /> }
            .into_any()
    }

    /// So that a `square` of the file fills its parent.
    pub fn cropped_to(&self, square: Rect) -> AnyView {
        let (percent, corner) =
            (|length| format!("{}%", 100.0 * length / square.size().x), self.area.min - square.min);
        view! { <img src=self.address.0.clone() alt="" style:width=percent(self.area.size().x) style:left=percent(corner.x) style:top=percent(corner.y) /> }
            .into_any()
    }
}
