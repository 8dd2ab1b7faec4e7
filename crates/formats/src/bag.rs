//! A slide's features: one row for each patch, read a chunk at a time.

use std::ops::Range;

use milscope_core::file::Role;
use milscope_kernels::first_not_finite;

use crate::{Array, Contents, Error, Patches, Result, limits};

/// A bag whose shape has been checked and whose features are still in the file.
pub struct Bag {
    features: Array,
    patches: Patches,
    width: usize,
    encoder: Option<String>,
}

impl Bag {
    /// The bag in a file.
    pub fn open(contents: &Contents) -> Result<Self> {
        if contents.holds_weights() {
            return Err(Error::ModelAsBag);
        }
        let (path, features) = contents.main_part(Role::Bag)?;
        let [rows, width] = features.dimensions()?;
        let is_pooled = matches!(contents.text("feat_type"), Some("slide" | "patient"));
        if features.count() == 0 {
            Err(Error::NoPatches)
        } else if features.shape().len() < 2 || is_pooled {
            Err(Error::OneVector)
        } else if !features.is_float() {
            Err(Error::Integers(features.shape().to_vec()))
        } else if width > limits::FEATURES {
            Err(Error::TooLarge {
                what: "features per patch",
                count: width,
                limit: limits::FEATURES,
                remedy: "save the array with one row for each patch",
            })
        } else {
            // As TRIDENT records it, and as STAMP and marugoto do.
            let places = [&*format!("{path}/encoder"), "extractor", "encoder"]
                .map(|place| contents.text(place));
            let encoder =
                places.into_iter().flatten().find(|name| !name.is_empty()).map(str::to_owned);
            Ok(Self {
                features: features.clone(),
                patches: Patches::of(contents, rows)?,
                width,
                encoder,
            })
        }
    }

    /// Its patches.
    pub fn patches(&self) -> &Patches {
        &self.patches
    }

    /// The number of features of each patch.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The name of the encoder that made the features, if the file records it.
    pub fn encoder(&self) -> Option<&str> {
        self.encoder.as_deref()
    }

    /// The features, at most `size` patches at a time.
    pub fn chunks(&self, size: usize) -> impl Iterator<Item = Result<Vec<f32>>> {
        self.patches.pieces(0..self.patches.rows(), size).map(|rows| self.read(rows))
    }

    /// The features of the patches among some of the [file's rows](Patches::rows), one after the other.
    /// Every value is finite.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        let mut chunk = self.features.rows_f32(rows.clone())?;
        self.patches.select(&mut chunk, rows.start, self.width);
        let Some(index) = first_not_finite(&chunk) else { return Ok(chunk) };
        let row = rows.filter(|&row| self.patches.keeps(row)).nth(index / self.width);
        Err(Error::NotFinite {
            role: Role::Bag,
            row: row.unwrap_or_default(),
            value: chunk[index].into(),
        })
    }

    /// All the features, in little more memory than they take.
    pub fn read_all(&self) -> Result<Vec<f32>> {
        let (rows, patches) = (self.patches.rows(), self.patches.count());
        if self.is_plain() && self.features.is_native_f32() && patches == rows {
            return self.read(0..rows);
        }
        let mut features = Vec::with_capacity(patches * self.width);
        for chunk in self.chunks(1024) {
            features.extend(chunk?);
        }
        Ok(features)
    }

    /// Whether its rows lie in the file as they are, so that any can be read without the others.
    pub fn is_plain(&self) -> bool {
        self.features.is_plain()
    }

    /// Makes [reading](Self::read) the `next` rows faster in a browser, if others follow them up to `end`.
    pub async fn prefetch(&self, next: Range<usize>, end: usize) {
        self.features.prefetch(next, end).await;
    }
}
