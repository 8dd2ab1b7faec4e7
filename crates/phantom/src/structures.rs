//! The round things in healthy tissue: glands, and cells of fat.

use fastrand::Rng;
use milscope_core::geometry::Vec2;

use crate::ground::Ground;
use crate::noise::{across, between, direction, dot, length};

/// What surrounds a hollow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lining {
    /// A layer of cells: it is a gland.
    Epithelium,
    /// Next to nothing: it is a cell of fat.
    Membrane,
}

/// An empty space with its lining.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hollow {
    /// Its outer edge.
    pub shape: Ellipse,
    /// What is just within that.
    pub lining: Lining,
}

/// An ellipse, in µm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipse {
    /// Its middle.
    pub centre: Vec2,
    /// Half its length and half its width.
    pub radii: [f64; 2],
    /// The direction of its length.
    pub axis: Vec2,
}

impl Ellipse {
    /// About how far within it a point is; negative outside.
    #[inline]
    pub fn depth(&self, point: Vec2) -> f64 {
        let ([long, short], offset) = (self.radii, point - self.centre);
        let stretched = dot(offset, self.axis) * short / long;
        short - length(Vec2::new(stretched, dot(offset, across(self.axis))))
    }
}

impl Lining {
    /// In µm.
    pub fn thickness(self) -> f64 {
        match self {
            Self::Epithelium => 14.0,
            Self::Membrane => 0.5,
        }
    }
}

/// A few lobules of glands and islands of fat, in amounts that differ much between sections.
pub(crate) fn scatter(ground: &Ground, random: &mut Rng) -> Vec<Hollow> {
    let mut hollows: Vec<Hollow> = Vec::new();
    let kinds = [(Lining::Epithelium, 1..6, 18.0..32.0), (Lining::Membrane, 0..4, 14.0..30.0)];
    for (lining, clusters, radii) in kinds {
        for _ in 0..random.u32(clusters) {
            let (middle, reach) = (ground.place(70.0, random), between(random, 60.0..150.0));
            for _ in 0..(reach * 1.5) as u32 {
                let centre = middle + direction(random.f64()) * (reach * random.f64().sqrt());
                let long = between(random, radii.clone());
                let radii = [long, long * between(random, 0.78..1.0)];
                let shape = Ellipse { centre, radii, axis: direction(random.f64()) };
                let is_clear = |other: &Hollow| other.shape.depth(centre) < -0.92 * long;
                if f64::from(ground.at(centre).tissue) > long + 8.0 && hollows.iter().all(is_clear)
                {
                    hollows.push(Hollow { shape, lining });
                }
            }
        }
    }
    hollows
}
