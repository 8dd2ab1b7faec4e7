//! What a layer's colours mean. The page and the figures each typeset this in their own way.

use milscope_core::colour::Rgb;

/// The explanation that goes with a map.
#[derive(Clone, Debug, PartialEq)]
pub struct Legend {
    /// What is shown.
    pub title: String,
    /// Which colour is which value.
    pub key: Key,
}

/// Colours and their meanings.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    /// A continuous scale.
    Ramp {
        /// From lowest to highest, evenly spaced.
        colours: Vec<Rgb>,
        /// The values at the left end, the middle and the right end.
        ticks: [String; 3],
    },
    /// Separate categories.
    Swatches(Vec<(Rgb, String)>),
}
