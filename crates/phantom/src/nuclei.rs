//! Every nucleus of a section.

use std::ops::Range;

use fastrand::Rng;
use milscope_core::geometry::Vec2;

use crate::Section;
use crate::ground::Ground;
use crate::noise::{Noise, across, between, direction, dot};
use crate::structures::{Ellipse, Hollow, Lining};

/// The kind of cell that a nucleus belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// Thin and pale, along the fibres of the stroma.
    Fibroblast,
    /// Small, round and dark; scattered, and in crowds.
    Lymphocyte,
    /// In a ring around a gland.
    Epithelial,
    /// Large, dark, crowded and uneven.
    Tumour,
}

/// One nucleus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nucleus {
    /// Whose it is.
    pub cell: Cell,
    /// Where it is.
    pub shape: Ellipse,
    /// How much haematoxylin it takes up, as an optical density.
    pub chromatin: f64,
}

impl Nucleus {
    /// No nucleus reaches farther than this from its centre, in µm.
    pub const REACH: f64 = 8.0;

    fn new(cell: Cell, centre: Vec2, axis: Vec2, random: &mut Rng) -> Self {
        let [long, roundness, chromatin]: [Range<f64>; 3] = match cell {
            Cell::Fibroblast => [4.5..7.5, 0.2..0.35, 0.8..1.3],
            Cell::Lymphocyte => [2.5..3.3, 0.88..1.0, 1.6..2.1],
            Cell::Epithelial => [3.6..4.6, 0.68..0.85, 1.1..1.5],
            Cell::Tumour => [4.8..7.6, 0.68..0.95, 1.4..2.1],
        };
        let long = between(random, long);
        let shape = Ellipse { centre, radii: [long, long * between(random, roundness)], axis };
        Self { cell, shape, chromatin: between(random, chromatin) }
    }
}

/// All the nuclei on some ground, from top to bottom.
pub(crate) fn populate(ground: &Ground, hollows: &[Hollow], random: &mut Rng) -> Vec<Nucleus> {
    let is_free = |point| hollows.iter().all(|hollow| hollow.shape.depth(point) < -2.0);
    let crowding = lymphocyte_density(ground, random);
    let mut nuclei = Vec::new();

    for (centre, mut random) in sites(7.0, Noise::new(random)) {
        let (spot, draw) = (ground.at(centre), random.f64());
        if spot.tissue < 9.0 || spot.tumour > -3.0 {
            continue;
        }
        let (cell, axis) = match draw {
            0.955.. => (Cell::Fibroblast, ground.grain(centre)),
            _ if draw < crowding(centre) => (Cell::Lymphocyte, direction(random.f64())),
            _ => continue,
        };
        nuclei.extend(is_free(centre).then(|| Nucleus::new(cell, centre, axis, &mut random)));
    }

    for (centre, mut random) in sites(13.0, Noise::new(random)) {
        let spot = ground.at(centre);
        if spot.tissue > 10.0 && spot.tumour > 2.0 {
            nuclei.push(Nucleus::new(Cell::Tumour, centre, direction(random.f64()), &mut random));
        }
    }

    for Hollow { shape, .. } in hollows.iter().filter(|one| one.lining == Lining::Epithelium) {
        let [long, short] = shape.radii.map(|radius| radius - 5.5);
        let count = ((long + short) * 0.42) as u32;
        for place in 0..count {
            let turn = direction((f64::from(place) + 0.3 * random.f64()) / f64::from(count));
            let [along, aside] = [shape.axis * turn.x, across(shape.axis) * turn.y];
            let centre = shape.centre + along * long + aside * short;
            nuclei.push(Nucleus::new(Cell::Epithelial, centre, along + aside, random));
        }
    }
    nuclei.sort_by(|a, b| a.shape.centre.y.total_cmp(&b.shape.centre.y));
    nuclei
}

/// The chance of a lymphocyte at a site: low, but for a few crowds.
fn lymphocyte_density(ground: &Ground, random: &mut Rng) -> impl Fn(Vec2) -> f64 + use<> {
    let usual = between(random, 0.005..0.035);
    let crowds = (0..random.u32(1..7)).map(|_| (ground.place(40.0, random), random.f64()));
    let crowds = Vec::from_iter(crowds.map(|(middle, size)| (middle, 45.0 + 75.0 * size)));
    move |point| {
        let swell = |&(middle, radius): &(Vec2, f64)| {
            (1.0 - dot(point - middle, point - middle) / (radius * radius)).max(0.0).powi(2)
        };
        usual + 1.1 * crowds.iter().map(swell).sum::<f64>()
    }
}

/// Points about `spacing` apart in staggered rows, each with random numbers of its own.
fn sites(spacing: f64, noise: Noise) -> impl Iterator<Item = (Vec2, Rng)> {
    let pitch = Vec2::new(spacing, 0.87 * spacing);
    let [columns, rows] = [Section::SIZE.x / pitch.x, Section::SIZE.y / pitch.y].map(|n| n as i32);
    (0..rows).flat_map(move |row| {
        (0..columns).map(move |column| {
            let mut random = noise.of_cell(column, row);
            let [x, y] = [f64::from(column) + f64::from(row % 2) / 2.0, f64::from(row)]
                .map(|at| at + between(&mut random, -0.25..0.25));
            (Vec2::new(x * pitch.x, y * pitch.y), random)
        })
    })
}
