//! Results as figures, tables and GeoJSON, and the tissue pictures that go under them.
//!
//! It embeds a font and several image decoders, so the page fetches it only when it is needed.

pub mod cells;
pub mod classified;
pub mod figure;
mod legend;
mod measurements;
pub mod picture;
pub mod qupath;
pub mod tables;
mod text;

/// Why something was not exported.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("QuPath needs to know where the patches are; add this slide's coordinates.")]
    NoCoordinates,

    #[error(
        "QuPath counts in pixels, and these coordinates are in micrometres; give the slide's \
         micrometres per pixel."
    )]
    NoResolution,

    #[error(
        "QuPath counts in pixels, and these coordinates do not say how large a patch is in them."
    )]
    NoScale,

    #[error(transparent)]
    Io(#[from] std::io::Error),

    #[error(transparent)]
    Csv(#[from] csv::Error),

    #[error(transparent)]
    Json(#[from] serde_json::Error),

    #[error(transparent)]
    Png(#[from] png::EncodingError),
}
