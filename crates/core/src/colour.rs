//! The colours that stand for data.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An opaque sRGB colour. It displays in CSS's hexadecimal form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    /// Red, green, blue and a full alpha.
    pub const fn to_rgba(self) -> [u8; 4] {
        [self.0, self.1, self.2, u8::MAX]
    }

    fn on(gradient: colorous::Gradient, place: f64) -> Self {
        let colorous::Color { r, g, b } = gradient.eval_continuous(place);
        Self(r, g, b)
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

/// Colours for values from low to high. Links and saved work store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColourMap {
    /// Purple to cream.
    #[default]
    Magma,
    /// Blue to yellow, which stands out from H&E.
    Viridis,
    /// The same to colour-blind readers as to others.
    Cividis,
    /// A rainbow, for those who are used to CLAM's.
    Turbo,
    /// Blue, grey and red. Values that have a side always get these.
    Diverging,
}

impl ColourMap {
    /// In the order in which they are offered.
    pub const ALL: [Self; 5] =
        [Self::Magma, Self::Viridis, Self::Cividis, Self::Turbo, Self::Diverging];

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Magma => "Magma",
            Self::Viridis => "Viridis",
            Self::Cividis => "Cividis",
            Self::Turbo => "Turbo",
            Self::Diverging => "Blue to red",
        }
    }

    /// The colour for `level` in 0 to 1. Black and white are avoided, so that patches stand out
    /// from both a dark and a light background.
    pub fn at(self, level: f64) -> Rgb {
        match self {
            Self::Magma => Rgb::on(colorous::MAGMA, 0.14 + 0.80 * level),
            Self::Viridis => Rgb::on(colorous::VIRIDIS, level),
            Self::Cividis => Rgb::on(colorous::CIVIDIS, 0.05 + 0.95 * level),
            Self::Turbo => Rgb::on(colorous::TURBO, 0.05 + 0.90 * level),
            Self::Diverging => {
                let Rgb(r, g, b) = Rgb::on(colorous::RED_BLUE, 0.93 - 0.86 * level);
                let shade = 0.85 + 0.15 * (2.0 * level - 1.0).abs().sqrt();
                let [r, g, b] = [r, g, b].map(|channel| (f64::from(channel) * shade) as u8);
                Rgb(r, g, b)
            }
        }
    }
}

/// The colour of a patch whose label is unknown.
pub const UNLABELLED: Rgb = Rgb(205, 209, 214);

/// The colour of a region that the user has chosen.
pub const SELECTED: Rgb = Rgb(0, 214, 255);

/// The colours of patch labels 0, 1, 2 and so on: slate grey and crimson as in the plots of
/// ABMIL-CAMELYON16, then colours from Okabe and Ito's set for colour-blind readers.
pub const LABELS: [Rgb; 8] = [
    Rgb(119, 136, 153),
    Rgb(220, 20, 60),
    Rgb(230, 159, 0),
    Rgb(0, 114, 178),
    Rgb(0, 158, 115),
    Rgb(204, 121, 167),
    Rgb(86, 180, 233),
    Rgb(240, 228, 66),
];

/// The colours of true negatives, true positives, false negatives and false positives.
pub const OUTCOMES: [Rgb; 4] = [LABELS[0], LABELS[4], Rgb(120, 40, 190), LABELS[2]];

/// The colour of a label. Beyond [`LABELS`], hues go round by the golden angle.
pub fn label(label: usize) -> Rgb {
    let further = || Rgb::on(colorous::SINEBOW, (label as f64 * 0.381_966).fract());
    LABELS.get(label).copied().unwrap_or_else(further)
}
