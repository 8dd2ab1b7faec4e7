//! The colours that stand for data.

use std::fmt;

/// An opaque sRGB colour. It displays in CSS's hexadecimal form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    /// Red, green, blue and a full alpha.
    pub const fn to_rgba(self) -> [u8; 4] {
        [self.0, self.1, self.2, u8::MAX]
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

/// Magma for `level` in 0 to 1. Its black and near-white ends are left off, so that patches
/// stand out from both a dark and a light background.
pub fn heat(level: f32) -> Rgb {
    let colour = colorous::MAGMA.eval_continuous(0.14 + 0.80 * f64::from(level.clamp(0.0, 1.0)));
    Rgb(colour.r, colour.g, colour.b)
}

/// The colour of a patch whose label is unknown.
pub const UNLABELLED: Rgb = Rgb(205, 209, 214);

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
