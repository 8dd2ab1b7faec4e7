//! How DeepLIIF cuts a picture into tiles that overlap, and which of them it skips.

use super::{Area, Raster};

/// A tile with less variance than this is bare glass.
const BLANK: f64 = 9.0;

/// What goes through a model at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// A square, unless the picture is smaller. It is then [mirrored](Raster::mirrored) up to size.
    pub seen: Area,
    /// The part whose result is kept. Nothing is blended, so no two overlap.
    pub kept: Area,
}

impl Tile {
    /// Those that cover an area, row after row. A sixteenth on each side is left to the neighbours,
    /// and the last is moved back inside.
    pub fn covering(area: Area, side: u32) -> Vec<Self> {
        let [across, down] = [0, 1].map(|axis| {
            let (first, length, margin) = (area.corner[axis], area.size[axis], side / 16);
            let last = length.saturating_sub(side);
            let starts =
                Vec::from_iter((0..last).step_by((side - 2 * margin) as usize).chain([last]));
            let ends = starts[1..].iter().map(|next| next + margin).chain([length]);
            let each = starts.iter().zip(ends).map(|(&start, end)| {
                let kept = if start == 0 { 0 } else { start + margin };
                [[first + start, side.min(length)], [first + kept, end - kept]]
            });
            Vec::from_iter(each)
        });
        let area = |[x, width]: [u32; 2], [y, height]: [u32; 2]| Area {
            corner: [x, y],
            size: [width, height],
        };
        let tile = |x: &[_; 2], y: &[_; 2]| Self { seen: area(x[0], y[0]), kept: area(x[1], y[1]) };
        down.iter().flat_map(|y| across.iter().map(move |x| tile(x, y))).collect()
    }
}

impl Raster {
    /// A square, in which its reflections follow it to the right and downwards.
    #[must_use]
    pub fn mirrored(self, side: u32) -> Self {
        if self.area.size == [side; 2] {
            return self;
        }
        let [width, height] = self.area.size.map(|length| length as usize);
        let there_and_back =
            |length| (0..length).chain((0..length).rev()).cycle().take(side as usize);
        let places =
            there_and_back(height).flat_map(|y| there_and_back(width).map(move |x| y * width + x));
        let bytes = places.flat_map(|place| self.pixels()[place]).collect();
        Self { area: Area { size: [side; 2], ..self.area }, bytes }
    }

    /// Whether its greys hardly vary, pure black and pure white aside.
    pub fn is_blank(&self) -> bool {
        let mut counts = [0_u32; 256];
        for pixel in self.pixels() {
            // Pillow's weights.
            let [red, green, blue] = pixel.map(usize::from);
            counts[(19_595 * red + 38_470 * green + 7_471 * blue + 0x8000) >> 16] += 1;
        }
        let [count, sum, squares] = [0, 1, 2].map(|power| {
            (1..255_u8)
                .map(|grey| f64::from(counts[usize::from(grey)]) * f64::from(grey).powi(power))
                .sum::<f64>()
        });
        count == 0.0 || squares / count - (sum / count).powi(2) < BLANK
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_pixel_is_kept_from_one_tile_that_sees_around_it(size in [1_u32..150, 1..150], side in 16_u32..70) {
            let area = Area { corner: [7, 3], size };
            let mut kept = vec![0; area.pixels() as usize];
            for tile in Tile::covering(area, side) {
                let context = area.part(tile.kept.rect().grown((side / 16).into())).unwrap();
                prop_assert_eq!(tile.seen.part(context.rect()), Some(context));
                prop_assert_eq!(area.part(tile.seen.rect()), Some(tile.seen));
                let Area { corner: [left, top], size: [width, height] } = tile.kept;
                for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
                    kept[((y - 3) * size[0] + x - 7) as usize] += 1;
                }
            }
            prop_assert!(kept.iter().all(|&times| times == 1));
        }
    }
}
