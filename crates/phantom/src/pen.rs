//! A dab of a pathologist's pen on the glass.

use fastrand::Rng;

use crate::Section;
use crate::noise::{between, direction};
use crate::structures::Ellipse;

/// Where there is ink.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark(pub Ellipse);

impl Mark {
    /// A mark on the tissue, as far from any tumour as the best of a few tries.
    pub fn on(section: &Section, random: &mut Rng) -> Self {
        let mut place = || section.ground.place(90.0, random);
        let tumour = |point| section.ground.at(point).tumour;
        let centre = (0..12).fold(place(), |best, _| {
            Some(place()).filter(|&other| tumour(other) < tumour(best)).unwrap_or(best)
        });
        let radii = [between(random, 125.0..160.0), between(random, 55.0..70.0)];
        Self(Ellipse { centre, radii, axis: direction(random.f64()) })
    }
}
