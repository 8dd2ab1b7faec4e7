//! The largest inputs accepted. All are checked on a file's header, before its data is read.

/// Patches in one bag. A page keeps about 100 bytes for each.
pub const PATCHES: usize = 2_000_000;

/// Features of one patch. Published encoders give up to 4,608.
pub const FEATURES: usize = 16_384;

/// Weights of one attention-MIL model. Published ones have about a million.
pub const WEIGHTS: usize = 100_000_000;

/// The highest patch label, given the number of colours that a legend can tell apart.
pub const PATCH_LABEL: u8 = milscope_core::colour::LABELS.len() as u8 - 1;
