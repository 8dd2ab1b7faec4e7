//! Points, rectangles and the transforms between slide and screen. The y axis points down.

use std::ops::{Add, Div, Mul, Sub};

use serde::{Deserialize, Serialize};

/// A position, a displacement or a size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Vec2 {
    /// Rightwards.
    pub x: f64,
    /// Downwards.
    pub y: f64,
}

impl Vec2 {
    /// The vector `(x, y)`.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The vector `(value, value)`.
    pub const fn splat(value: f64) -> Self {
        Self::new(value, value)
    }

    /// Euclidean length.
    pub fn length(self) -> f64 {
        self.x.hypot(self.y)
    }
}

impl From<[f64; 2]> for Vec2 {
    fn from([x, y]: [f64; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Vec2> for [f64; 2] {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        [x, y]
    }
}

impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Vec2 {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Div<f64> for Vec2 {
    type Output = Self;

    fn div(self, divisor: f64) -> Self {
        Self::new(self.x / divisor, self.y / divisor)
    }
}

/// An axis-aligned rectangle that includes `min` and excludes `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// Top-left corner.
    pub min: Vec2,
    /// Bottom-right corner.
    pub max: Vec2,
}

impl Rect {
    /// The square with this top-left corner.
    pub fn square(min: Vec2, side: f64) -> Self {
        let max = min + Vec2::splat(side);
        Self { min, max }
    }

    /// The smallest rectangle around some points, unless there are none.
    pub fn around(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        points.into_iter().map(|point| Self::square(point, 0.0)).reduce(Self::union)
    }

    /// The rectangle from the origin that has this size.
    pub fn of_size(max: Vec2) -> Self {
        Self { min: Vec2::default(), max }
    }

    /// Larger by `margin` on every side.
    #[must_use]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - Vec2::splat(margin), max: self.max + Vec2::splat(margin) }
    }

    /// The smallest rectangle that covers both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: Vec2::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            max: Vec2::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        }
    }

    /// Width and height.
    pub fn size(self) -> Vec2 {
        self.max - self.min
    }

    /// The middle.
    pub fn centre(self) -> Vec2 {
        (self.min + self.max) / 2.0
    }

    /// Whether the two overlap or touch.
    pub fn meets(self, other: Self) -> bool {
        self.min.x <= other.max.x
            && other.min.x <= self.max.x
            && self.min.y <= other.max.y
            && other.min.y <= self.max.y
    }

    /// Whether `point` lies inside.
    pub fn contains(self, point: Vec2) -> bool {
        (self.min.x..self.max.x).contains(&point.x) && (self.min.y..self.max.y).contains(&point.y)
    }
}

/// A uniform scaling followed by a shift. Name values `to_from_from`: `screen_from_slide`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Target units per source unit.
    pub scale: f64,
    /// Where the source's origin lands.
    pub offset: Vec2,
}

impl Transform {
    /// Scaling about the origin.
    pub fn scaling(scale: f64) -> Self {
        let offset = Vec2::default();
        Self { scale, offset }
    }

    /// A shift without scaling.
    pub fn shift(offset: Vec2) -> Self {
        Self { scale: 1.0, offset }
    }

    /// Maps a point.
    pub fn point(self, point: Vec2) -> Vec2 {
        point * self.scale + self.offset
    }

    /// Maps a rectangle.
    pub fn rect(self, rect: Rect) -> Rect {
        Rect { min: self.point(rect.min), max: self.point(rect.max) }
    }

    /// The transform that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self { scale: self.scale.recip(), offset: self.offset / -self.scale }
    }
}

/// Composition, so that `c_from_b * b_from_a` is `c_from_a`.
impl Mul for Transform {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self { scale: self.scale * first.scale, offset: self.point(first.offset) }
    }
}
