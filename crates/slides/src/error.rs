//! What can be wrong with a slide, each as one sentence with the cause and the remedy.

use milscope_core::extraction::TilingError;

/// The result of reading a slide.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a slide, or a part of it, cannot be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    File(#[from] milscope_formats::Error),

    #[error(transparent)]
    Tiling(#[from] TilingError),

    #[error("This file is not a slide or a picture; use SVS, TIFF, OME-TIFF, PNG or JPEG.")]
    NotAPicture,

    #[error(
        "This TIFF has {0}, which Milscope does not read; export one plane of one scan from QuPath \
         as an 8-bit RGB OME-TIFF."
    )]
    Unsupported(String),

    #[error(
        "The tile at ({x}, {y}) of level {level} is damaged ({detail}); copy the slide again, or \
         scan it again."
    )]
    Tile { level: usize, x: u32, y: u32, detail: String },
}

impl Error {
    pub(crate) fn tiff(cause: impl ToString) -> Self {
        milscope_formats::Error::damaged("TIFF file")(cause).into()
    }

    /// Fails if so many pixels are more than can be taken on at once.
    pub(crate) fn unless_within(
        [width, height]: [u32; 2],
        limit: usize,
        what: &'static str,
        remedy: &'static str,
    ) -> Result<()> {
        match (width as usize).saturating_mul(height as usize) {
            count if count > limit => {
                Err(milscope_formats::Error::TooLarge { what, count, limit, remedy }.into())
            }
            _ => Ok(()),
        }
    }
}

impl From<::tiff::TiffError> for Error {
    fn from(cause: ::tiff::TiffError) -> Self {
        match cause {
            ::tiff::TiffError::IoError(cause) => milscope_formats::Error::from(cause).into(),
            other => Self::tiff(other),
        }
    }
}
