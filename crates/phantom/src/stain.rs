//! From amounts of dye to colour, by Beer and Lambert's law.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::noise::between;

/// The steps in a unit of optical density.
const STEPS: f32 = 512.0;

/// The light that passes each density, of the 246 that bare glass lets through.
static TRANSMITTED: LazyLock<[u8; 4096]> = LazyLock::new(|| {
    let light = |step: usize| 246.0 * libm::expf(-(step as f32) / STEPS) + 0.5;
    std::array::from_fn(|step| light(step) as u8)
});

/// The amounts of haematoxylin, of eosin and of ink at a point, or of whichever three a stain has.
pub(crate) type Dyes = [f32; 3];

/// How one slide was stained: for each dye, its optical density in red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stain(pub [[f32; 3]; 3]);

impl Stain {
    /// Haematoxylin, eosin and green ink, as they usually are.
    pub const USUAL: Self = Self([[0.62, 0.76, 0.30], [0.09, 0.86, 0.36], [1.9, 0.55, 1.1]]);

    /// As from some laboratory on some day: each dye stronger or weaker, and of another hue.
    #[must_use]
    pub fn varied(self, random: &mut Rng) -> Self {
        Self(self.0.map(|dye| {
            let strength = between(random, 0.75..1.25);
            dye.map(|density| density * (strength * between(random, 0.9..1.1)) as f32)
        }))
    }

    /// What gives the colour of some dyes.
    pub(crate) fn colourer(self) -> impl Fn(Dyes) -> [u8; 3] {
        let (light, [first, second, third]) = (&*TRANSMITTED, self.0);
        move |[a, b, c]| {
            let passed = |band: usize| {
                let density = a * first[band] + b * second[band] + c * third[band];
                light[usize::from((density * STEPS) as u16).min(light.len() - 1)]
            };
            [passed(0), passed(1), passed(2)]
        }
    }
}
