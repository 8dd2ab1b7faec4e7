//! What a model's `train_opt.txt` says that its weights do not.

use serde::{Deserialize, Serialize};

use crate::colour::Rgb;
use crate::words;

/// A member of DeepLIIF's family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Stains, and one mask from the picture and all of them.
    DeepLiif,
    /// Stains, and a mask for each.
    Ext,
    /// The first, trained to follow a larger one too.
    Distilled,
    /// Stains, learnt from pictures that are not paired.
    CycleGan,
    /// Stains alone.
    Sdg,
}

impl Kind {
    /// All of them.
    pub const ALL: [Self; 5] =
        [Self::DeepLiif, Self::Ext, Self::Distilled, Self::CycleGan, Self::Sdg];

    /// DeepLIIF's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::DeepLiif => "DeepLIIF",
            Self::Ext => "DeepLIIFExt",
            Self::Distilled => "DeepLIIFKD",
            Self::CycleGan => "CycleGAN",
            Self::Sdg => "SDG",
        }
    }

    /// The one of this name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Whether it can make masks.
    pub fn may_segment(self) -> bool {
        !matches!(self, Self::CycleGan | Self::Sdg)
    }
}

/// A model, apart from its networks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How those are wired.
    pub kind: Kind,
    /// The pictures that it takes, which lie side by side in one.
    pub inputs: usize,
    /// The stains that it makes.
    pub modalities: usize,
    /// Of both of those, or else none.
    pub names: Vec<String>,
    /// Whether it makes masks.
    pub segments: bool,
    /// In a mask, of that from the picture and of that from each stain.
    pub seg_weights: Vec<f32>,
    /// Each stain's colour on bare glass, as far as it is known.
    pub backgrounds: Vec<Rgb>,
    /// The side that tiles are resized to.
    pub size: u32,
}

impl Options {
    /// The name of their file.
    pub const FILE: &str = "train_opt.txt";
    /// The most inputs, and the most stains.
    pub const MOST_PICTURES: usize = 16;
    /// The sides of a tile, in the picture and in a model.
    pub const SIZES: std::ops::RangeInclusive<u32> = 16..=2048;
    /// The side that the published model takes.
    pub const USUAL_SIZE: u32 = 512;
    /// The names of its pictures.
    pub const USUAL_NAMES: [&str; 5] = ["IHC", "Hema", "DAPI", "Lap2", "Marker"];

    /// So many weights that are alike and sum to 1.
    pub fn equal_weights(count: usize) -> Vec<f32> {
        vec![1.0 / count as f32; count]
    }

    /// DeepLIIF's default for [`seg_weights`](Self::seg_weights) in training.
    pub fn usual_weights(modalities: usize) -> Vec<f32> {
        if modalities == 4 {
            vec![0.25, 0.15, 0.25, 0.1, 0.25]
        } else {
            Self::equal_weights(modalities + 1)
        }
    }

    /// The masks that it makes.
    pub fn masks(&self) -> usize {
        usize::from(self.segments) * if self.kind == Kind::Ext { self.modalities } else { 1 }
    }

    /// `1 input, 4 stains, 1 mask`.
    pub fn pictures_in_words(&self) -> String {
        let counts = [
            (self.inputs, "input", "inputs"),
            (self.modalities, "stain", "stains"),
            (self.masks(), "mask", "masks"),
        ];
        counts.map(|(count, one, many)| words::counted(count, one, many)).join(", ")
    }

    /// What is wrong with them, if anything is.
    pub fn fault(&self) -> Option<String> {
        let (pictures, is_mixed) =
            (self.inputs + self.modalities, self.segments && self.kind != Kind::Ext);
        let most = Self::MOST_PICTURES;
        Some(if !(1..=most).contains(&self.inputs) || self.modalities > most {
            format!("a model has from 1 to {most} inputs, and up to {most} modalities")
        } else if self.modalities + self.masks() == 0 {
            "with neither modalities nor a segmentation there is nothing to make".to_owned()
        } else if ![0, pictures].contains(&self.names.len()) {
            format!("there are {} names for {pictures} inputs and modalities", self.names.len())
        } else if is_mixed && self.seg_weights.len() != self.modalities + 1 {
            format!(
                "there are {} segmentation weights, not {}",
                self.seg_weights.len(),
                self.modalities + 1
            )
        } else if is_mixed
            && !(self.seg_weights.iter().all(|weight| (0.0..=1.0).contains(weight))
                && self.seg_weights.iter().any(|&weight| weight > 0.0))
        {
            "segmentation weights are from 0 to 1, and not all 0".to_owned()
        } else if !Self::SIZES.contains(&self.size) {
            format!(
                "tiles have from {} to {} pixels a side",
                Self::SIZES.start(),
                Self::SIZES.end()
            )
        } else {
            return None;
        })
    }
}
