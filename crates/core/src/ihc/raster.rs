//! Pixels, and where on a slide they lie.

use serde::{Deserialize, Serialize};

use crate::colour::Rgb;
use crate::geometry::{Rect, Vec2};

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    /// Its left and its top.
    pub corner: [u32; 2],
    /// Its width and its height.
    pub size: [u32; 2],
}

impl Area {
    /// From the origin.
    pub fn of_size(size: [u32; 2]) -> Self {
        Self { corner: [0; 2], size }
    }

    /// The pixels of its own that a rectangle touches, unless there are none.
    pub fn part(self, Rect { min, max }: Rect) -> Option<Self> {
        let [min, max] =
            [[min.x.floor(), min.y.floor()], [max.x.ceil(), max.y.ceil()]].map(|point| {
                [0, 1].map(|axis| {
                    (point[axis] as u32)
                        .clamp(self.corner[axis], self.corner[axis] + self.size[axis])
                })
            });
        let part =
            Self { corner: min, size: [0, 1].map(|axis| max[axis].saturating_sub(min[axis])) };
        (part.pixels() > 0).then_some(part)
    }

    /// How many it has.
    pub fn pixels(self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// The same in the slide's coordinates.
    pub fn rect(self) -> Rect {
        let [min, size] = [self.corner, self.size].map(|pair| Vec2::from(pair.map(f64::from)));
        Rect { min, max: min + size }
    }
}

/// A picture of a part of a slide, at the slide's own resolution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raster {
    /// Which part.
    pub area: Area,
    /// Red, green and blue of each pixel, row after row.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Raster {
    /// Of one colour.
    pub fn filled(area: Area, Rgb(red, green, blue): Rgb) -> Self {
        Self { area, bytes: [red, green, blue].repeat(area.pixels() as usize) }
    }

    /// Row after row.
    pub fn pixels(&self) -> &[[u8; 3]] {
        self.bytes.as_chunks().0
    }

    /// The pixels of each row.
    pub fn rows(&self) -> impl Iterator<Item = &[[u8; 3]]> {
        self.pixels().chunks(self.area.size[0] as usize)
    }

    /// Takes on another's pixels within an `area` that both cover.
    pub fn copy(&mut self, other: &Self, area: Area) {
        let span = |own: Area, row: u32| {
            let [x, y] = [area.corner[0] - own.corner[0], area.corner[1] - own.corner[1] + row]
                .map(|at| at as usize);
            let start = 3 * (y * own.size[0] as usize + x);
            start..start + 3 * area.size[0] as usize
        };
        for row in 0..area.size[1] {
            self.bytes[span(self.area, row)].copy_from_slice(&other.bytes[span(other.area, row)]);
        }
    }

    /// One `area` of it.
    #[must_use]
    pub fn cropped(&self, area: Area) -> Self {
        let mut part = Self::filled(area, Rgb(0, 0, 0));
        part.copy(self, area);
        part
    }
}
