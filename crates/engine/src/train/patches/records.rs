//! Patches as a course reads them: each is decoded, and goes through any frozen base, just once.

use std::ops::Range;

use burn::tensor::Tensor;
use milscope_core::extraction::{EncoderRef, Preparation};
use milscope_core::file::{FileRef, Problem};
use milscope_core::patches::{Patch, Recipe};
use milscope_formats::{Bytes, read_config};
use milscope_kernels::first_not_finite;
use milscope_models::classifier::{Base, Card, Stem};
use milscope_slides::Preparer;

use super::augment::augment;
use crate::batches::ImageNetwork;
use crate::files::Opened;
use crate::patches::{PatchReader, batch_of, prepare};
use crate::threads::map_in_order;
use crate::{Engine, Failure, Files};

/// Makes records of patches, for one classifier.
pub struct Mill {
    pub(super) card: Card,
    pub(super) stem: Stem,
    /// What a fault in the network is blamed on.
    source: FileRef,
    engine: Engine,
}

/// The records of some patches, one after the other, and the class of each.
pub struct Records {
    /// What a [`Mill`] gave.
    pub bytes: Bytes,
    /// One for each record.
    pub classes: Vec<usize>,
}

impl Mill {
    /// For a `card` without its base, and the `encoder` that is to be that.
    pub async fn new(
        files: &impl Files,
        mut card: Card,
        encoder: Option<&EncoderRef>,
        engine: &Engine,
    ) -> Result<Self, Failure> {
        let Some(EncoderRef { weights, configs, choices, .. }) = encoder else {
            let source = FileRef::new(0, "the model");
            let stem =
                Stem::new(&card, None, &engine.device).map_err(|cause| source.problem(cause))?;
            return Ok(Self { card, stem, source, engine: engine.clone() });
        };
        let configs =
            configs.iter().map(|file| files.read(file, read_config)).collect::<Result<_, _>>()?;
        card.base = Some(Base { configs, choices: choices.clone() });
        let load = |engine: &Engine| {
            let stem = Opened::new(files, weights)?
                .import(|own| Stem::new(&card, Some(own), &engine.device))?;
            Ok(Self { card: card.clone(), stem, source: weights.clone(), engine: engine.clone() })
        };
        Self::checked(engine, load).await
    }

    /// What its frozen base is, if it has one.
    pub fn base(&self) -> Option<&str> {
        self.stem.base_kind()
    }

    /// A hash of that one's weights.
    pub(super) fn fingerprint(&self) -> Option<String> {
        self.stem.base().map(|base| base.fingerprint().to_owned())
    }

    /// The records of some patches.
    pub async fn records(
        &self,
        (files, reader): (&(impl Files + Sync), &PatchReader),
        patches: &[Patch],
    ) -> Result<Vec<u8>, Failure> {
        let input = self.card.subject.input;
        let read =
            |patches| Result::<Vec<_>, _>::from_iter(reader.read(files, patches, Some(input.size)));
        if self.base().is_none() {
            let middle = Preparation::centred(input.size, input.crop, Preparation::IMAGENET);
            let cropper = Preparer::new(middle, input.size);
            let crop = |patches| {
                Ok(Vec::from_iter(read(patches)?.iter().map(|patch| cropper.resize(patch)))
                    .concat())
            };
            let pixels: Result<Vec<Vec<_>>, Problem> =
                map_in_order(patches.chunks(self.batch()[0]).map(Ok), crop)
                    .and_then(Result::from_iter);
            return Ok(pixels?.concat().into_flattened());
        }
        let pixels = |batch: Range<usize>| Ok(prepare(&read(&patches[batch])?, input, &self.stem));
        let maps = self.run(0..patches.len(), pixels).await?;
        if first_not_finite(&maps).is_some() {
            return Err(self.engine.overflow(&self.source));
        }
        Ok(maps.into_iter().flat_map(f32::to_le_bytes).collect())
    }

    /// What the body takes of some records. Pixels are varied by a recipe, where there is a seed for it.
    pub(super) fn inputs<'a>(
        &self,
        records: &Records,
        chosen: impl Iterator<Item = (usize, Option<(&'a Recipe, u64)>)> + Send,
    ) -> Result<Vec<f32>, Problem> {
        let size = records.bytes.size() / records.classes.len() as u64;
        let read = |(index, varied)| Ok((records.bytes.read(index as u64 * size, size)?, varied));
        let decode = |(record, varied): (Vec<u8>, Option<_>)| -> Vec<f32> {
            if self.base().is_some() {
                return record.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            }
            let (pixels, standardise) =
                (record.as_chunks().0, |pixel| self.stem.preparation.standardise(pixel));
            let standard: Vec<_> = match varied {
                Some((recipe, seed)) => {
                    augment(pixels, recipe, seed).into_iter().map(standardise).collect()
                }
                None => pixels.iter().map(|pixel| standardise(pixel.map(f32::from))).collect(),
            };
            standard.into_flattened()
        };
        let blame = |cause: milscope_formats::Error| {
            FileRef::new(0, "the temporary file of patches").problem(cause)
        };
        Ok(map_in_order(chosen.map(read), decode).map_err(blame)?.concat())
    }
}

impl ImageNetwork for Mill {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn batch(&self) -> [usize; 4] {
        batch_of(&self.stem)
    }

    fn forward(&self, pictures: Tensor<4>) -> Tensor<2> {
        self.stem.maps(pictures).flatten(1, 3)
    }
}
