//! From a slide to a bag: which patches are cut, how they are encoded, and what the bag records.

mod encoder;
mod tiling;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::encoder::{EncoderInfo, EncoderRef, Preparation};
pub use self::tiling::{Grid, Tiling, TilingError};
use crate::file::FileRef;
use crate::messages::Message;
use crate::model::ModelRef;
use crate::prediction::EngineKind;

/// All that decides a bag's numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// The slide.
    pub slide: FileRef,
    /// How it is cut.
    pub tiling: Tiling,
    /// What its patches go through.
    pub encoder: EncoderRef,
}

/// Work for a worker that runs networks on pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Check an encoder without reading its weights. Answered by [`Yield::Described`].
    Describe(EncoderRef, usize),
    /// Encode some of the patches, and score them if a model is given. Answered by [`Yield::Encoded`].
    Encode(Assignment, Range<usize>, Option<ModelRef>),
    /// Make a file of all the patches' features, which come along as the file that is named.
    /// Answered by [`Written`](crate::messages::Response::Written).
    Pack(Assignment, FileRef),
    /// Answered likewise, with an encoded [`Answer`](crate::patches::Answer), so that the code of a
    /// first map need not know those.
    Patches(crate::patches::Task),
    /// Likewise, with an [`Answer`](crate::ihc::Answer) of its own.
    Ihc(crate::ihc::Task),
}

/// What a [`Task`] has given.
#[derive(Debug, Serialize, Deserialize)]
pub enum Yield {
    /// The encoder seems sound.
    Described(EncoderInfo),
    /// The patches are done.
    Encoded {
        /// Row after row, as little-endian `f32`.
        #[serde(with = "serde_bytes")]
        features: Vec<u8>,
        /// For each patch, in the model's first branch.
        scores: Option<Vec<f32>>,
        /// Where they were computed.
        engine: EngineKind,
    },
}

impl Message for Task {
    fn files(&self) -> Vec<&FileRef> {
        let (assignment, more) = match self {
            Self::Describe(encoder, _) => return encoder.files().collect(),
            Self::Patches(task) => return task.files(),
            Self::Ihc(task) => return task.files(),
            Self::Encode(assignment, _, model) => (assignment, model.as_ref().map(|own| &own.file)),
            Self::Pack(assignment, features) => (assignment, Some(features)),
        };
        assignment.encoder.files().chain([&assignment.slide]).chain(more).collect()
    }
}
