//! What a layer's colours mean. The page and the figures each typeset this in their own way.

use milscope_core::annotation::Annotations;
use milscope_core::colour::{ColourMap, Rgb, SELECTED};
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
    /// The colours in which annotations and a region are outlined, if either is drawn.
    pub fn of_outlines(annotations: Option<&Annotations>, has_region: bool) -> Option<Self> {
        let of_annotations = annotations.into_iter().flat_map(|Annotations { classes, marks }| {
            let named =
                classes.iter().enumerate().map(|(class, name)| (Some(class), name.as_str()));
            let excluded =
                marks.iter().any(|mark| mark.class.is_none()).then_some((None, "Excluded"));
            named.chain(excluded).map(|(class, name)| (outlines::colour(class), name))
        });
        let swatches = of_annotations.chain(has_region.then_some((SELECTED, "Chosen region")));
        let swatches = Vec::from_iter(swatches.map(|(colour, name)| (colour, name.to_owned())));
        (!swatches.is_empty()).then_some(Self::Swatches(swatches))
    }
}
