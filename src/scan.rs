//! A whole-slide image on screen: an overview, and over it the pieces that the view calls for.
//!
//! A worker draws each as a PNG, which the browser decodes and moves without the page's thread. This
//! is split off the page's code.

use std::collections::VecDeque;
use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::file::FileRef;
use milscope_core::geometry::{Rect, Transform};
use milscope_core::messages::Response;
use milscope_core::mosaic::Piece;
use milscope_core::picture::Alignment;
use milscope_render::Order;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use crate::inspection::{Drawing, Lens, Picture};
use crate::intake::made;
use crate::reactive::follow;
use crate::workspace::Workspace;

/// Pieces that are kept beyond those in view. Each is under 1 MB.
const KEPT: usize = 120;
/// The least side of a thumbnail in its own pixels.
const THUMBNAIL: f64 = 192.0;

/// Draws a slide under a lens, for as long as `owner` lives.
#[wasm_split(scan, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn draw(
    workspace: Workspace,
    file: FileRef,
    lens: Lens,
    alignment: Memo<Option<Alignment>>,
    owner: Owner,
) -> Result<Arc<dyn Drawing>, SplitLoaderError> {
    Ok(owner.with(|| Arc::new(Scan::new(workspace, file, lens, alignment))))
}

#[derive(Clone, Copy)]
pub struct Scan {
    workspace: Workspace,
    file: StoredValue<FileRef>,
    lens: Lens,
    alignment: Memo<Option<Alignment>>,
    overview: RwSignal<Option<Picture>>,
    /// In the order of their last use. One that could not be read has no picture.
    pieces: RwSignal<VecDeque<(Piece, Option<Picture>)>>,
    wanted: Memo<Vec<Piece>>,
}

impl Scan {
    pub fn new(
        workspace: Workspace,
        file: FileRef,
        lens: Lens,
        alignment: Memo<Option<Alignment>>,
    ) -> Self {
        let (overview, pieces) = (RwSignal::new(None::<Picture>), RwSignal::default());
        let wanted = Memo::new(move |_| {
            let Some((alignment, overview)) = alignment.get().zip(overview.get()) else {
                return Vec::new();
            };
            let picture_from_screen =
                (lens.screen_from_slide() * alignment.slide_from_picture).inverse();
            let window = picture_from_screen.rect(Rect::of_size(lens.viewport.get()));
            let scale = picture_from_screen.scale / leptos::prelude::window().device_pixel_ratio();
            Piece::showing(window, scale, alignment.size, overview.scale())
        });
        let scan = Self {
            workspace,
            file: StoredValue::new(file),
            lens,
            alignment,
            overview,
            pieces,
            wanted,
        };
        follow(|| (), async move |()| overview.set(scan.fetch(None).await));
        follow(move || wanted.track(), async move |()| scan.fill().await);
        scan
    }

    /// Fetches the pieces that are missing, asking after each which those are by now.
    async fn fill(self) {
        while let Some(piece) = untrack(|| self.missing()) {
            let picture = self.fetch(Some((piece.area(), piece.scale()))).await;
            let (wanted, mut pieces) = (self.wanted.get_untracked(), self.pieces.write());
            pieces.push_back((piece, picture));
            pieces.make_contiguous().sort_by_key(|(piece, _)| wanted.contains(piece));
            let surplus = pieces.len().saturating_sub(KEPT + wanted.len());
            pieces.drain(..surplus);
        }
    }

    fn missing(self) -> Option<Piece> {
        let pieces = self.pieces.read();
        self.wanted
            .read()
            .iter()
            .copied()
            .find(|wanted| pieces.iter().all(|(own, _)| own != wanted))
    }

    async fn fetch(self, part: Option<(Rect, f64)>) -> Option<Picture> {
        let file = self.file.get_value();
        match self.workspace.order(&Order::Glimpse(file.clone(), part), &file).await? {
            Response::Glimpsed { png, size, area } => {
                Picture::new(made("tissue.png", &png)?.as_ref(), size, area)
            }
            _ => None,
        }
    }

    /// Those to show, coarse below fine: all that lie under the finest that are wanted.
    fn shown(self) -> Vec<(Piece, Picture)> {
        let wanted = self.wanted.read();
        let Some(finest) = wanted.last().map(|piece| piece.scale()) else { return Vec::new() };
        let is_in_view = |piece: &Piece| {
            let is_under =
                |own: &Piece| own.scale() <= finest && piece.area().contains(own.area().centre());
            piece.scale() >= finest && wanted.iter().any(is_under)
        };
        let pieces = self.pieces.read();
        let shown = pieces.iter().filter(|(piece, _)| is_in_view(piece));
        let mut shown =
            Vec::from_iter(shown.filter_map(|(piece, picture)| Some((*piece, picture.clone()?))));
        shown.sort_by_key(|&(piece, _)| piece);
        shown
    }
}

impl Drawing for Scan {
    fn underlay(&self) -> AnyView {
        let scan = *self;
        let screen_from_picture = move || {
            let placement = scan.alignment.get().map(|own| own.slide_from_picture);
            scan.lens.screen_from_slide() * placement.unwrap_or(Transform::scaling(1.0))
        };
        view! {
            {move || scan.overview.get().map(|overview| overview.placed("tissue", screen_from_picture))}
            <div class="pieces" aria-busy=move || scan.missing().is_some().to_string()>
                <For each=move || scan.shown() key=|(piece, _)| *piece children=move |(_, picture)| picture.placed("piece", screen_from_picture) />
            </div>
        }
        .into_any()
    }

    fn thumbnail(&self, square: Rect) -> AnyView {
        let (scan, picture) = (*self, RwSignal::new(None));
        let part = (square, square.size().x / THUMBNAIL);
        // Not awaited here, where dropping it would stop the worker. One that has gone by its turn is not drawn.
        leptos::task::spawn_local(async move {
            let _turn = scan.workspace.turn_for_thumbnail().await;
            if !picture.is_disposed() {
                picture.try_set(scan.fetch(Some(part)).await);
            }
        });
        (move || picture.get().map(|picture| picture.cropped_to(square))).into_any()
    }
}
