//! Reads a slide through without a model.

use milscope_core::attention::Attention;
use milscope_core::catalog::{Facts, SlideFiles};
use milscope_core::encoder;
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::Progress;
use milscope_core::prediction::{Prediction, Subject};
use milscope_core::profile::Moments;

use crate::{Files, OpenBag, OpenSlide};

/// What a slide's files hold, all of them found sound.
pub struct Survey {
    /// With the label from the slide's own files, if no table has one.
    pub facts: Facts,
    /// The encoder that the bag or its folder names.
    pub encoder: Option<String>,
    /// Of all its features.
    pub moments: Moments,
    /// Whether its patches have positions.
    pub has_coords: bool,
    /// Whether they have labels.
    pub has_patch_labels: bool,
}

/// Reads all of a slide, keeping only a summary.
pub fn survey(files: &impl Files, slide: &SlideFiles) -> Result<Survey, Problem> {
    let OpenSlide { bag, context } = OpenSlide::new(files, slide, |_| Ok(()))?;
    let mut moments = Moments::new(bag.width());
    for chunk in bag.chunks() {
        moments.add(&chunk?, 1);
    }
    Ok(Survey {
        encoder: bag.encoder().map(str::to_owned),
        moments,
        has_coords: context.layout.is_some(),
        has_patch_labels: context.patch_labels.is_some(),
        facts: context.facts,
    })
}

/// The width that the slides' bags all have, and the encoder that any of them names.
pub fn common_ground<'a>(
    slides: impl IntoIterator<Item = (&'a SlideFiles, &'a Survey)>,
) -> Result<(usize, Option<String>), Problem> {
    let (mut first, mut named) = (None, None);
    for (slide, Survey { moments, encoder, .. }) in slides {
        let (other, width) = *first.get_or_insert((&slide.name, moments.features()));
        let differs = |what| {
            Err(slide
                .bag
                .problem(format_args!("This bag has {what}; use features from one encoder.")))
        };
        if moments.features() != width {
            return differs(format!(
                "{} features per patch but {other} has {width}",
                moments.features()
            ));
        }
        if let Some(own) = encoder {
            let (other, name) = *named.get_or_insert((&slide.name, own));
            if !encoder::same(own, name) {
                return differs(format!("features from {own} but {other} has them from {name}"));
            }
        }
    }
    Ok((first.map_or(0, |(_, width)| width), named.map(|(_, name)| name.clone())))
}

/// The length of each patch's feature vector, which is all that a bag shows without a model.
pub fn magnitudes(
    files: &impl Files,
    slide: &SlideFiles,
    mut progress: impl FnMut(Progress),
) -> Result<Prediction, Problem> {
    let OpenSlide { bag, context } = OpenSlide::new(files, slide, |_| Ok(()))?;
    let length = |row: &[f32]| {
        row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt().min(f32::MAX.into())
            as f32
    };
    let mut lengths = Vec::new();
    for chunk in bag.chunks() {
        lengths.extend(chunk?.chunks(bag.width()).map(length));
        progress(Progress { done: lengths.len(), total: bag.patches() });
    }
    Ok(context.with(
        Subject::Magnitudes { features: bag.width() },
        vec![Attention::without_shares(lengths)],
    ))
}

/// All the features of a bag that is `width` wide, row after row.
pub fn read_features(
    files: &impl Files,
    file: &FileRef,
    width: usize,
) -> Result<Vec<f32>, Problem> {
    let bag = OpenBag::new(files, file)?;
    if bag.width() != width {
        return Err(file.problem("This bag has changed since it was first read; start again."));
    }
    bag.bag.read_all().map_err(|cause| file.problem(cause))
}
