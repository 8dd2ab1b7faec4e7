//! A device to compute on.

use burn::tensor::Device;
use milscope_core::prediction::EngineKind;

/// A burn device, and which kind it is.
#[derive(Clone, Debug)]
pub struct Engine {
    pub(crate) device: Device,
    pub(crate) kind: EngineKind,
}

impl Engine {
    /// Which kind it is.
    pub fn kind(&self) -> EngineKind {
        self.kind
    }

    /// The CPU, which is always there.
    pub fn cpu() -> Self {
        Self { device: Device::flex(), kind: EngineKind::Cpu }
    }
}
