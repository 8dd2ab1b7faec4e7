//! What varies slowly over a section: its outline, its tumour, and the run of its fibres.

use fastrand::Rng;
use milscope_core::geometry::Vec2;

use crate::Section;
use crate::noise::{Noise, across, between, direction, dot, length, mix};

/// The distance between the points at which the ground is worked out, in µm.
const STEP: f64 = 8.0;
const COLUMNS: usize = (Section::SIZE.x / STEP) as usize + 1;
const ROWS: usize = (Section::SIZE.y / STEP) as usize + 1;

/// The ground at one point. Lengths are in µm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    /// About how far within the tissue it is; negative on bare glass.
    pub tissue: f32,
    /// Likewise, within tumour.
    pub tumour: f32,
    /// Its position along the fibres.
    pub along: f32,
    /// And across them.
    pub across: f32,
    /// How dense they are, from about 0 to 1.
    pub collagen: f32,
}

impl Spot {
    #[inline]
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self {
            tissue: mix(self.tissue, other.tissue, share),
            tumour: mix(self.tumour, other.tumour, share),
            along: mix(self.along, other.along, share),
            across: mix(self.across, other.across, share),
            collagen: mix(self.collagen, other.collagen, share),
        }
    }
}

/// Spots on a grid, row after row.
#[derive(Clone, Debug)]
pub(crate) struct Ground(Vec<Spot>);

impl Ground {
    /// Healthy tissue.
    pub fn new(random: &mut Rng) -> Self {
        let [bend, other_bend, ripple, other_ripple, swirl, wave, density] =
            [(); 7].map(|()| Noise::new(random));
        let (middle, grain) = (Section::SIZE / 2.0, direction(random.f64()));
        let radii = Vec2::new(between(random, 560.0..610.0), between(random, 420.0..465.0));
        let spot = |point: Vec2| {
            let shift = |bend: Noise, ripple: Noise| {
                110.0 * bend.at(point, 330.0) + 26.0 * ripple.at(point, 85.0)
            };
            let offset =
                point - middle + Vec2::new(shift(bend, ripple), shift(other_bend, other_ripple));
            let depth = radii.y * (1.0 - length(Vec2::new(offset.x / radii.x, offset.y / radii.y)));
            let far = Section::SIZE - point;
            let margin = point.x.min(point.y).min(far.x).min(far.y) - 20.0;
            // A smooth minimum, so that the edge of the slide cuts no corners.
            let tissue = (depth + margin - length(Vec2::new(depth - margin, 50.0))) / 2.0;
            let drift = 150.0 * swirl.at(point, 300.0) + 9.0 * wave.at(point, 42.0);
            Spot {
                tissue: tissue as f32,
                tumour: -1e3,
                along: dot(point, grain) as f32,
                across: (dot(point, across(grain)) + drift) as f32,
                collagen: (0.5 + 0.4 * density.at(point, 170.0) + 0.15 * wave.at(point, 42.0))
                    as f32,
            }
        };
        Self(points().map(spot).collect())
    }

    /// Grows up to three foci, until they cover a `share` of the tissue.
    pub fn grow_tumour(&mut self, share: f64, random: &mut Rng) {
        let count = 1 + random.u32(..=((share * 25.0) as u32).min(2));
        let seeds = Vec::from_iter((0..count).map(|_| self.place(130.0, random)));
        let [lobes, buds] = [(); 2].map(|()| Noise::new(random));
        for (spot, point) in self.0.iter_mut().zip(points()) {
            let distance = seeds.iter().map(|&seed| length(point - seed)).fold(f64::MAX, f64::min);
            let roughness = 0.3 * lobes.at(point, 120.0) + 0.12 * buds.at(point, 35.0);
            spot.tumour = (-distance * (1.0 + roughness)) as f32;
        }
        let in_tissue = self.0.iter().filter(|spot| spot.tissue > 0.0);
        let mut nearness = Vec::from_iter(in_tissue.map(|spot| spot.tumour));
        let rank = ((1.0 - share) * (nearness.len() - 1) as f64) as usize;
        let edge = *nearness.select_nth_unstable_by(rank, f32::total_cmp).1;
        self.0.iter_mut().for_each(|spot| spot.tumour -= edge);
    }

    /// A random point at least `depth` within the tissue, which must not be more than 200 µm.
    pub fn place(&self, depth: f32, random: &mut Rng) -> Vec2 {
        loop {
            let point = Vec2::new(random.f64() * Section::SIZE.x, random.f64() * Section::SIZE.y);
            if self.at(point).tissue >= depth {
                return point;
            }
        }
    }

    /// Beyond the section, the ground is as at its edge.
    pub fn at(&self, point: Vec2) -> Spot {
        let ((column, rightwards), row) = (Self::column(point.x), cell(point.y, ROWS));
        self.between_rows(row, column).towards(self.between_rows(row, column + 1), rightwards)
    }

    /// Where `x` is among the spots of a row: after which, and how far towards the next.
    pub fn column(x: f64) -> (usize, f32) {
        cell(x, COLUMNS)
    }

    /// The ground along a line, as a function of a [column](Self::column).
    pub fn row(&self, y: f64) -> impl Fn((usize, f32)) -> Spot {
        let row = cell(y, ROWS);
        let spots: [_; COLUMNS] = std::array::from_fn(|column| self.between_rows(row, column));
        move |(column, rightwards)| spots[column].towards(spots[column + 1], rightwards)
    }

    #[inline]
    fn between_rows(&self, (row, down): (usize, f32), column: usize) -> Spot {
        self.0[row * COLUMNS + column].towards(self.0[(row + 1) * COLUMNS + column], down)
    }

    /// The direction in which the fibres run.
    pub fn grain(&self, point: Vec2) -> Vec2 {
        let slope = |step| f64::from(self.at(point + step).across - self.at(point - step).across);
        let gradient = Vec2::new(slope(Vec2::new(2.0, 0.0)), slope(Vec2::new(0.0, 2.0)) + 1e-6);
        across(gradient / length(gradient))
    }
}

fn cell(at: f64, nodes: usize) -> (usize, f32) {
    let index = ((at / STEP) as usize).min(nodes - 2);
    (index, ((at / STEP - index as f64) as f32).clamp(0.0, 1.0))
}

fn points() -> impl Iterator<Item = Vec2> {
    (0..ROWS * COLUMNS).map(|i| Vec2::new((i % COLUMNS) as f64, (i / COLUMNS) as f64) * STEP)
}
