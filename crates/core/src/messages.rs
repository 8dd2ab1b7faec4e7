//! What the page and its workers say to each other.
//!
//! A worker announces itself with its build id as a string. After that the page posts
//! `[bytes, files]`, an encoded [`Message`] and a `Map` from file id to `File`, and the worker
//! posts encoded [`Response`]s. A worker handles one request at a time.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::catalog::{Recognised, SlideFiles};
use crate::embedding::Scatter;
use crate::extraction::{Grid, TilingError, Yield};
use crate::file::{FileRef, Problem};
use crate::geometry::{Rect, Vec2};
use crate::model::{ModelInfo, ModelRef};
use crate::part::Part;
use crate::picture::Alignment;
use crate::prediction::Prediction;
use crate::pyramid::Pyramid;
use crate::training::live::News;
use crate::what_if::{Outputs, Selection};

/// Work for a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Find out what each file holds. Answered by [`Response::Recognised`].
    Recognise(Vec<FileRef>),
    /// Check a model. Answered by [`Response::Described`].
    Describe(ModelRef),
    /// Get ready to run a model, on a slide if one is given. Answered by [`Response::Ready`].
    Prepare(ModelRef, Option<SlideFiles>),
    /// Count a bag's rows. Answered by [`Response::Measured`].
    Measure(FileRef),
    /// Run a model on some of those rows. Answered by [`Response::Shared`].
    Share {
        /// The weights.
        model: ModelRef,
        /// The features.
        bag: FileRef,
        /// Which of them.
        rows: Range<usize>,
    },
    /// Run a model on a slide. Answered by [`Response::Predicted`].
    Predict {
        /// The weights.
        model: ModelRef,
        /// The bag and its companions.
        slide: SlideFiles,
        /// Rows that need not be computed again, in their order.
        done: Vec<(Range<usize>, Part)>,
    },
    /// Show a slide without a model: its scores, or else the magnitudes of its features.
    /// Answered by [`Response::Predicted`].
    Preview(SlideFiles),
    /// Ask something that needs a slide's embeddings. Answered by [`Response::Probed`].
    Probe {
        /// Without one, the features are the embeddings.
        model: Option<ModelRef>,
        /// The bag.
        bag: FileRef,
        /// What to find out.
        probe: Probe,
    },
}

/// A question about a bag's embeddings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Probe {
    /// What would the model give if it pooled only each of these?
    Outputs(Vec<Selection>),
    /// How like this patch is each one?
    Similarity(usize),
    /// How do the patches lie along their first two principal components?
    Scatter,
}

/// The answer to the [`Probe`] of the same name.
#[derive(Debug, Serialize, Deserialize)]
pub enum Finding {
    /// For each selection.
    Outputs(Vec<Outputs>),
    /// A cosine for each patch.
    Similarity(Vec<f32>),
    /// A point for each patch.
    Scatter(Scatter),
}

/// Anything that is posted to a worker.
pub trait Message: Serialize {
    /// The files that must be sent along.
    fn files(&self) -> Vec<&FileRef>;
}

impl Message for Request {
    fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Recognise(files) => files.iter().collect(),
            Self::Describe(model) => vec![&model.file],
            Self::Prepare(model, slide) => {
                slide.iter().flat_map(SlideFiles::files).chain([&model.file]).collect()
            }
            Self::Measure(bag) => vec![bag],
            Self::Share { model, bag, .. } => vec![&model.file, bag],
            Self::Predict { model, slide, .. } => slide.files().chain([&model.file]).collect(),
            Self::Preview(slide) => slide.files().collect(),
            Self::Probe { model, bag, .. } => {
                model.iter().map(|model| &model.file).chain([bag]).collect()
            }
        }
    }
}

/// How far a slide has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Patches finished.
    pub done: usize,
    /// Patches in the bag.
    pub total: usize,
}

/// News from a worker.
#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    /// The request is still being worked on.
    Progress(Progress),
    /// What the files hold.
    Recognised(Recognised),
    /// The model is sound.
    Described(ModelInfo),
    /// The model is on the engine, and fits the slide.
    Ready,
    /// The bag has been opened.
    Measured {
        /// Their number.
        rows: usize,
        /// Whether they lie in the file as they are, neither compressed nor by columns.
        is_plain: bool,
    },
    /// The rows are done.
    Shared(Part),
    /// The slide is done.
    Predicted(Box<Prediction>),
    /// The embeddings have been gone through.
    Probed(Finding),
    /// A picture has been placed.
    Aligned(Alignment),
    /// A slide has been opened.
    Opened(Pyramid),
    /// A part of a picture has been drawn.
    Glimpsed {
        /// The drawing.
        #[serde(with = "serde_bytes")]
        png: Vec<u8>,
        /// In its own pixels.
        size: Vec2,
        /// What it shows, in the picture's.
        area: Rect,
    },
    /// A slide has been cut into patches, if it could be.
    Tiled(Result<Grid, TilingError>),
    /// A task of an extraction is done.
    Extracted(Yield),
    /// An export is ready.
    Written(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A command to train has been carried out.
    Trained(News),
    /// A file is at fault, and another engine would refuse it too.
    Refused(Problem),
    /// The worker is at fault and must be replaced. This can come at any time.
    Failed(String),
}

impl Response {
    /// The answer to a task that the code of a first map need not know, which comes encoded.
    pub fn answer<T: DeserializeOwned>(self) -> Option<T> {
        let Self::Written(bytes) = self else { return None };
        decode(&bytes)
    }
}

/// Encodes a message.
///
/// # Panics
///
/// Never for the messages above, whose sequences all know their length.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(message).expect("messages are plain data")
}

/// Decodes what [`encode`] wrote, unless that was something else.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
