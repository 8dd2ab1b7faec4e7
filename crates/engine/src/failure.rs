//! The two ways in which a job fails, which call for different responses.

use milscope_core::file::Problem;

/// Why a job gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A file is at fault: tell the user.
    #[error(transparent)]
    Input(#[from] Problem),

    /// The device is at fault: run the job on another.
    #[error("{0}")]
    Device(String),
}

impl Failure {
    pub(crate) fn device(cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string();
        Self::Device(cause.lines().next().unwrap_or_default().to_owned())
    }
}
