//! A piece of tissue: what is where, and nothing of how it looks.

use fastrand::Rng;
use milscope_core::geometry::{Rect, Vec2};

use crate::ground::Ground;
use crate::noise::{Noise, direction};
use crate::nuclei::{Nucleus, populate};
use crate::structures::{Hollow, scatter};

/// A synthetic section. Its lengths are in µm, from the top left of its slide.
#[derive(Clone, Debug)]
pub struct Section {
    pub(crate) ground: Ground,
    /// Of fibres and chromatin.
    pub(crate) texture: Noise,
    hollows: Vec<Hollow>,
    /// From top to bottom.
    nuclei: Vec<Nucleus>,
}

impl Section {
    /// Of the slide, which the tissue leaves a margin of.
    pub const SIZE: Vec2 = Vec2::new(1344.0, 1056.0);

    /// Tissue of which a share from 0 to 1 is `tumour`. The seed decides all else, so the same
    /// section can be had with more tumour or with none.
    pub fn new(seed: u64, tumour: f64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut ground = Ground::new(&mut random);
        let mut hollows = scatter(&ground, &mut random);
        let mut growth = random.fork();
        if tumour > 0.0 {
            ground.grow_tumour(tumour.min(1.0), &mut growth);
        }
        hollows.retain(|Hollow { shape, .. }| {
            let rim = (0..12).map(|hour| direction(f64::from(hour) / 12.0) * shape.radii[0]);
            rim.chain([Vec2::default()])
                .all(|offset| ground.at(shape.centre + offset).tumour < -3.0)
        });
        let texture = Noise::new(&mut random);
        let nuclei = populate(&ground, &hollows, &mut random);
        Self { ground, texture, hollows, nuclei }
    }

    /// Whether a point is on tissue, rather than bare glass.
    pub fn is_tissue(&self, point: Vec2) -> bool {
        self.ground.at(point).tissue > 0.0
    }

    /// Whether a point is in a focus of tumour.
    pub fn is_tumour(&self, point: Vec2) -> bool {
        self.is_tissue(point) && self.ground.at(point).tumour > 0.0
    }

    /// Its glands and cells of fat.
    pub fn hollows(&self) -> &[Hollow] {
        &self.hollows
    }

    /// The nuclei whose centres are in an area, from top to bottom.
    pub fn nuclei(&self, area: Rect) -> impl Iterator<Item = &Nucleus> {
        let from = |y: f64| self.nuclei.partition_point(|nucleus| nucleus.shape.centre.y < y);
        let band = &self.nuclei[from(area.min.y)..from(area.max.y)];
        band.iter().filter(move |nucleus| area.contains(nucleus.shape.centre))
    }
}
