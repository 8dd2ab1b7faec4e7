//! What can be exported, as plain data. The CLI has it written directly, and the page by a worker.

use std::sync::Arc;

use milscope_core::annotation::Annotations;
use milscope_core::cohort::Digest;
use milscope_core::extraction::Tiling;
use milscope_core::file::FileRef;
use milscope_core::geometry::{Rect, Transform};
use milscope_core::layout::Layout;
use milscope_core::look::Look;
use milscope_core::messages::Message;
use milscope_core::metrics::Decision;
use milscope_core::prediction::Prediction;
use milscope_core::shading::{Measure, Shading};
use milscope_core::what_if::Selection;
use milscope_core::words;
use milscope_core::work::Region;
use serde::{Deserialize, Serialize};

use crate::Layer;

/// Work that needs a picture decoded or a file written.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Read a picture's levels and resolution.
    Open(FileRef),
    /// Draw an area of a picture, with so many of its pixels across each new one; or else its overview.
    Glimpse(FileRef, Option<(Rect, f64)>),
    /// Cut a slide's tissue into patches.
    Cut(FileRef, Tiling),
    /// Find where a picture belongs under some patches.
    Align(FileRef, Arc<Layout>),
    /// A PNG.
    Figure(Box<Figure>),
    /// A CSV with a row for each patch.
    Patches(Arc<Prediction>, Look),
    /// GeoJSON for QuPath, with the user's own regions.
    QuPath(Arc<Prediction>, Look, Vec<Region>),
    /// A CSV with a row for each slide.
    Slides(Table),
    /// The JSON report of one slide.
    Report(Arc<Prediction>),
}

impl Message for Order {
    fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Open(picture)
            | Self::Glimpse(picture, _)
            | Self::Cut(picture, _)
            | Self::Align(picture, _) => vec![picture],
            Self::Figure(figure) => figure.picture.iter().map(|(file, _)| file).collect(),
            _ => Vec::new(),
        }
    }
}

/// A cohort's results.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    /// The names of the model's classes.
    pub classes: Vec<String>,
    /// How slides are called.
    pub decision: Decision,
    /// Each slide, and the user's note on it.
    pub slides: Vec<(Digest, String)>,
}

/// Maps of one slide, side by side.
#[derive(Debug, Serialize, Deserialize)]
pub struct Figure {
    /// The slide's name.
    pub title: String,
    /// Its result, in words.
    pub caption: String,
    /// Where its patches lie.
    pub layout: Arc<Layout>,
    /// The part of it that is shown.
    pub window: Rect,
    /// One for each map.
    pub layers: Vec<Layer>,
    /// Of the layers.
    pub opacity: f32,
    /// What lies under them, and the transform from its pixels to the slide.
    pub picture: Option<(FileRef, Transform)>,
    /// Drawn over them.
    pub annotations: Option<Arc<Annotations>>,
    /// Outlined over them.
    pub region: Option<Selection>,
}

impl Figure {
    /// The whole slide as `look` has it, or `None` if it has no coordinates.
    pub fn of(prediction: &Prediction, look: Look, picture: Option<Transform>) -> Option<Self> {
        let layout = Arc::clone(prediction.layout.as_ref()?);
        let truth =
            (look.truth && look.layer != Measure::Truth).then_some(look.showing(Measure::Truth));
        let layer = |look| Some(Layer::new(&Shading::of(prediction, look)?, look));
        let picture = prediction.picture.clone().zip(picture);

        let verdict = prediction.verdict().map(|(title, figure)| format!("{title}, {figure}"));
        let label = prediction.label().map(|label| format!("labelled {label}"));
        let doubt = prediction.doubt.as_ref().map(|_| "unlike the training features".to_owned());
        let rest = [words::patches(prediction.patches()), "research use only".to_owned()];
        let caption = [verdict, label, doubt].into_iter().flatten().chain(rest);
        Some(Self {
            title: prediction.name.clone(),
            caption: Vec::from_iter(caption).join("  ·  "),
            window: layout.bounds(),
            layers: truth.into_iter().chain([look]).filter_map(layer).collect(),
            opacity: look.opacity_over(picture.is_some()),
            annotations: prediction.placed_annotations().filter(|_| look.annotations),
            region: None,
            picture,
            layout,
        })
    }
}
