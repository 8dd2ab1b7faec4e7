//! The largest inputs accepted. Each is checked before the data that it bounds is read.

/// Patches in one bag. A page keeps about 100 bytes for each.
pub const PATCHES: usize = 2_000_000;

/// Features of one patch. Published encoders give up to 4,608.
pub const FEATURES: usize = 16_384;

/// Weights of one attention-MIL model. Published ones have about a million.
pub const WEIGHTS: usize = 100_000_000;

/// Weights of one of DeepLIIF's networks. Its U-Net has 67 million.
pub const GENERATOR_WEIGHTS: usize = 300_000_000;

/// Tensors in one checkpoint, with its optimiser's. Published ones have fewer than 100.
pub const TENSORS: usize = 10_000;

/// The highest patch label, given the number of colours that a legend can tell apart.
pub const PATCH_LABEL: u8 = milscope_core::colour::LABELS.len() as u8 - 1;

/// Columns of a file of scores, each of which is a map of its own.
pub const SCORE_COLUMNS: usize = 64;

/// The size of a CSV file, which is read whole.
pub const TABLE_BYTES: usize = 200_000_000;

/// Instructions in one pickle. A checkpoint has about 30 for each tensor.
pub const PICKLE_OPCODES: usize = 4_000_000;

/// The size of a file of annotations or of saved work, which is read whole.
pub const DOCUMENT_BYTES: usize = 100_000_000;

/// Classes of annotation on one slide.
pub const ANNOTATION_CLASSES: usize = 64;

/// Pixels of a PNG or a JPEG, or of one tile or strip of a TIFF, which is decoded whole.
pub const PICTURE_PIXELS: usize = 100_000_000;

/// Pixels of a slide's coarsest level, all of which are read for its overview.
pub const COARSEST_PIXELS: usize = 1_000_000_000;
