//! Randomness that depends on a place, and the few draws that a section is made of.

use std::ops::Range;

use fastrand::Rng;
use milscope_core::geometry::Vec2;

/// A smooth random function of the plane, from -1 to 1, whose features are about 1 wide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise(u32);

impl Noise {
    pub fn new(random: &mut Rng) -> Self {
        Self(random.u32(..))
    }

    /// Its value at a point, where its features are `size` wide.
    pub fn at(self, point: Vec2, size: f64) -> f64 {
        self.sample((point.x / size) as f32, (point.y / size) as f32).into()
    }

    #[inline]
    pub fn sample(self, x: f32, y: f32) -> f32 {
        /// Keeps coordinates positive, where truncating is rounding down.
        const ORIGIN: f32 = 4096.0;

        let locate = |at: f32| {
            let within = at - (at as i32) as f32;
            (at as i32, within * within * (3.0 - 2.0 * within))
        };
        let ((column, across), (row, down)) = (locate(x + ORIGIN), locate(y + ORIGIN));
        let along = |row| mix(self.node(column, row), self.node(column + 1, row), across);
        mix(along(row), along(row + 1), down)
    }

    /// Random numbers of its own for one cell of a grid.
    pub fn of_cell(self, column: i32, row: i32) -> Rng {
        Rng::with_seed(self.hash(column, row).into())
    }

    #[inline]
    fn node(self, column: i32, row: i32) -> f32 {
        self.hash(column, row).cast_signed() as f32 / i32::MAX as f32
    }

    #[inline]
    fn hash(self, column: i32, row: i32) -> u32 {
        let place = column.cast_unsigned().wrapping_mul(0x9e37_79b1)
            ^ row.cast_unsigned().wrapping_mul(0x85eb_ca6b);
        let hash = place.wrapping_add(self.0);
        (hash ^ hash >> 15).wrapping_mul(0x2c1b_3c6d)
    }
}

/// From `from` at 0 to `to` at 1.
#[inline]
pub(crate) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

pub(crate) fn between(random: &mut Rng, range: Range<f64>) -> f64 {
    range.start + random.f64() * (range.end - range.start)
}

/// The vector of length 1 at so many turns from the x axis.
pub(crate) fn direction(turns: f64) -> Vec2 {
    let (sine, cosine) = libm::sincos(turns * std::f64::consts::TAU);
    Vec2::new(cosine, sine)
}

pub(crate) fn dot(a: Vec2, b: Vec2) -> f64 {
    a.x * b.x + a.y * b.y
}

/// Unlike `hypot`, a square root is rounded alike on every platform.
pub(crate) fn length(vector: Vec2) -> f64 {
    dot(vector, vector).sqrt()
}

/// A quarter turn on.
pub(crate) fn across(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.y, vector.x)
}
