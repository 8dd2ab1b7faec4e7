//! A value for each patch, and the colours for those values.

use milscope_core::attention::Scale;
use milscope_core::colour::{self, Rgb};
use milscope_core::prediction::{PatchLabel, Prediction};
use milscope_core::words;

use crate::{Key, Legend};

/// Something to show about each patch of a slide.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// For each patch, an index into `palette`.
    pub(crate) levels: Vec<u8>,
    pub(crate) palette: Vec<Rgb>,
    pub(crate) overlap: Overlap,
    legend: Legend,
}

/// What a pixel shows where several patches cover it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overlap {
    Average,
    /// For categories, whose average would be a third category.
    Highest,
}

impl Layer {
    /// The attention of one branch.
    pub fn attention(prediction: &Prediction, branch: usize, scale: Scale) -> Self {
        let attention = &prediction.branches[branch];
        let level = |patch| (attention.level(patch, scale) * 255.0).round() as u8;
        let palette: Vec<_> =
            (0..=u8::MAX).map(|level| colour::heat(f32::from(level) / 255.0)).collect();
        let (measure, ticks) = match (scale, attention.top_share(), attention.score_range()) {
            (Scale::Percentile, ..) => {
                ("percentile in this slide", ["0", "50", "100"].map(String::from))
            }
            (Scale::Linear, Some(top), _) => {
                ("share of the total", [0.0, top / 2.0, top].map(words::share))
            }
            (Scale::Linear, None, [low, high]) => {
                ("linear", [low, low.midpoint(high), high].map(words::value))
            }
        };
        let subject =
            if attention.top_share().is_some() { "Attention" } else { prediction.score_title() };
        let title = match prediction.branches.len() {
            1 => format!("{subject}, {measure}"),
            _ => format!("{subject} ({}), {measure}", prediction.branch_title(branch)),
        };
        let colours = palette.clone();
        Self {
            levels: (0..prediction.patches()).map(level).collect(),
            palette,
            overlap: Overlap::Average,
            legend: Legend { title, key: Key::Ramp { colours, ticks } },
        }
    }

    /// The true label of each patch.
    pub fn ground_truth(labels: &[PatchLabel]) -> Self {
        let levels: Vec<_> =
            labels.iter().map(|label| label.map_or(0, |label| label + 1)).collect();
        let palette = [&[colour::UNLABELLED][..], &colour::LABELS].concat();
        let swatches = (0..=u8::MAX).zip(&palette).filter(|(level, _)| levels.contains(level));
        let swatches =
            swatches.map(|(level, &colour)| (colour, words::patch_label(level.checked_sub(1))));
        Self {
            legend: Legend {
                title: "Ground truth".to_owned(),
                key: Key::Swatches(swatches.collect()),
            },
            levels,
            palette,
            overlap: Overlap::Highest,
        }
    }

    /// What the colours mean.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }
}

#[cfg(test)]
impl Layer {
    /// A layer in which level `n` is the grey `(n, n, n)`.
    pub(crate) fn greys(levels: Vec<u8>, overlap: Overlap) -> Self {
        let palette = (0..=u8::MAX).map(|grey| Rgb(grey, grey, grey)).collect();
        Self { levels, palette, overlap, ..Self::ground_truth(&[]) }
    }
}
