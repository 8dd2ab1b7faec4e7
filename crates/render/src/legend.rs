//! What a layer's colours mean. The page and the figures each typeset this in their own way.

use milscope_core::annotation::Annotations;
use milscope_core::colour::{ColourMap, Rgb};
use serde::{Deserialize, Serialize};

use crate::outlines;

/// The explanation that goes with a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// What is shown.
    pub title: String,
    /// Which colour is which value.
    pub key: Key,
    /// What must be kept in mind. It goes wherever the map does.
    pub caveat: Option<String>,
}

/// Colours and their meanings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Key {
    /// A continuous scale.
    Ramp {
        /// From lowest to highest.
        colours: ColourMap,
        /// The values at the left end, the middle and the right end.
        ticks: [String; 3],
        /// What the two ends mean.
        ends: Option<[String; 2]>,
    },
    /// Separate categories.
    Swatches(Vec<(Rgb, String)>),
}

impl Key {
    /// The colours in which annotations are outlined.
    pub fn of_outlines(Annotations { classes, marks }: &Annotations) -> Self {
        let named = classes.iter().enumerate().map(|(class, name)| (Some(class), name.as_str()));
        let excluded = marks.iter().any(|mark| mark.class.is_none()).then_some((None, "Excluded"));
        let swatches = named.chain(excluded);
        Self::Swatches(
            swatches.map(|(class, name)| (outlines::colour(class), name.to_owned())).collect(),
        )
    }
}
