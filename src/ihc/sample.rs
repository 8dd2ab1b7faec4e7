//! One picture, and what the user has said and drawn on it.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::file::{FileRef, Problem};
use milscope_core::geometry::Vec2;
use milscope_core::ihc::{Area, Correction, Job, Model, Resolution};
use milscope_core::layout::Layout;
use milscope_core::messages::Response;
use milscope_core::pyramid::Pyramid;
use milscope_render::Order;

use crate::inspection::Lens;
use crate::reactive::shared;
use crate::workspace::{Workspace, crashed};

#[derive(Clone, Copy, PartialEq)]
pub struct Sample {
    pub file: StoredValue<FileRef>,
    pub pyramid: StoredValue<Pyramid>,
    pub is_example: bool,
    /// As the user has given it, or else as the file states it.
    pub resolution: RwSignal<Option<Resolution>>,
    /// The part that the user has chosen to analyse.
    pub part: RwSignal<Option<Area>>,
    /// The corners of the region that they have drawn.
    pub region: RwSignal<Vec<Vec2>>,
    pub corrections: RwSignal<Vec<Correction>>,
    /// Those that have been exported.
    pub exported: StoredValue<Vec<Correction>>,
}

impl Sample {
    /// The most pixels that are analysed at a time. The page holds three bytes of each for each picture.
    pub const MOST_PIXELS: u64 = 25_000_000;

    pub async fn examine(workspace: Workspace, file: &FileRef) -> Result<Pyramid, Problem> {
        match workspace.try_order(&Order::Open(file.clone()), file).await? {
            Response::Opened(pyramid) => Ok(pyramid),
            _ => Err(crashed(file, "it gave the wrong answer")),
        }
    }

    pub fn new(
        file: FileRef,
        pyramid: Pyramid,
        given: Option<Resolution>,
        is_example: bool,
    ) -> Self {
        let (part, region, corrections, exported) = Default::default();
        let resolution =
            RwSignal::new(given.or_else(|| pyramid.microns_per_px().and_then(Resolution::near)));
        Self {
            file: StoredValue::new(file),
            pyramid: StoredValue::new(pyramid),
            is_example,
            resolution,
            part,
            region,
            corrections,
            exported,
        }
    }

    pub fn name(self) -> String {
        self.file.read_value().short_path().to_owned()
    }

    /// All that a model can be run on.
    pub fn panel(self, model: Option<&Model>) -> Result<Area, Problem> {
        let level = self.pyramid.read_value().levels[0];
        Job::panel(&self.file.read_value(), [level.width, level.height], model)
    }

    /// What it is to be run on: the part that was chosen, or else all that if it is small enough.
    pub fn analysed(self, model: Option<&Model>) -> Option<Area> {
        let panel = self.panel(model).ok()?;
        self.part
            .get()
            .map_or(Some(panel), |part| panel.part(part.rect()))
            .filter(|area| area.pixels() <= Self::MOST_PIXELS)
    }

    /// What the file states, if the magnification agrees with that, or else what that usually stands for.
    pub fn microns_per_px(self) -> Option<f64> {
        let resolution = self.resolution.get()?;
        let stated = self
            .pyramid
            .read_value()
            .microns_per_px()
            .filter(|&own| Resolution::near(own) == Some(resolution));
        Some(stated.unwrap_or(resolution.microns_per_px()))
    }

    pub fn lens(self) -> Lens {
        Lens::new(shared(move || {
            Some(Arc::new(
                Layout::spanning(self.pyramid.read_value().size())
                    .scanned_at(self.microns_per_px()),
            ))
        }))
    }

    pub fn has_unsaved_work(self) -> bool {
        !self.is_example
            && self
                .corrections
                .read_untracked()
                .iter()
                .any(|own| !self.exported.read_value().contains(own))
    }
}
