//! Where a picture of the tissue lies under a slide's patches.
//!
//! A picture is taken to show the slide from its origin, as a thumbnail or a level of its pyramid
//! does, so that only its scale is unknown.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Transform, Vec2};
use crate::layout::{Layout, Unit};
use crate::pyramid::Pyramid;

/// A picture's size, and where it was found to belong.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alignment {
    /// In its own pixels.
    pub size: Vec2,
    /// From those to the slide's unit.
    pub slide_from_picture: Transform,
    /// How that is known.
    pub basis: Basis,
    /// The side of a level-0 pixel of the slide, if that follows from what the picture states.
    pub microns_per_px: Option<f64>,
}

/// How a picture's scale is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// The coordinates' file states the slide's size, and the picture has its proportions.
    Stated,
    /// It is the slide itself, in whose pixels or micrometres the coordinates are.
    Slide,
    /// At that scale the patches cover the picture's tissue, and little else.
    Tissue,
    /// It is not: the picture merely fits around the patches.
    Unknown,
}

/// Which parts of a picture are tissue, coarsely.
pub struct TissueMask {
    size: [usize; 2],
    /// The picture's pixels across a cell.
    cell: f64,
    /// For each corner of the grid, the cells of tissue above and to the left of it.
    sums: Vec<u32>,
}

impl TissueMask {
    /// Takes for tissue whatever has colour, in a copy of the picture that is `cell` times smaller.
    pub fn new(pixels: &[[u8; 3]], width: usize, cell: f64) -> Self {
        let is_stained = |&[r, g, b]: &[u8; 3]| r.max(g).max(b) - r.min(g).min(b) >= 16;
        let mut sums = vec![0; width + 1];
        for row in pixels.chunks(width) {
            let mut in_row = 0;
            sums.push(0);
            for pixel in row {
                in_row += u32::from(is_stained(pixel));
                sums.push(sums[sums.len() - width - 1] + in_row);
            }
        }
        Self { size: [width, pixels.len() / width], cell, sums }
    }

    /// How much of a part of the picture is tissue, from 0 to 1.
    pub fn share_of(&self, area: Rect) -> f64 {
        let cells = Transform::scaling(self.cell.recip()).rect(area);
        self.within(cells) / (cells.size().x * cells.size().y)
    }

    /// The area of tissue above and to the left of a point, in cells.
    fn before(&self, point: Vec2) -> f64 {
        let [(x, across), (y, down)] =
            [(point.x, self.size[0]), (point.y, self.size[1])].map(|(at, cells)| {
                let at = at.clamp(0.0, cells as f64);
                let cell = (at as usize).min(cells - 1);
                (cell, at - cell as f64)
            });
        let sum = |x, y| f64::from(self.sums[y * (self.size[0] + 1) + x]);
        let along = |y| sum(x, y) * (1.0 - across) + sum(x + 1, y) * across;
        along(y) * (1.0 - down) + along(y + 1) * down
    }

    fn within(&self, Rect { min, max }: Rect) -> f64 {
        let others = self.before(Vec2::new(min.x, max.y)) + self.before(Vec2::new(max.x, min.y));
        self.before(max) + self.before(min) - others
    }
}

impl Alignment {
    /// A picture that is the slide, or whose own pixels are all the coordinates there are.
    pub fn of_slide(size: Vec2, microns_per_px: Option<f64>) -> Self {
        let slide_from_picture = Transform::scaling(1.0);
        Self { size, slide_from_picture, basis: Basis::Slide, microns_per_px }
    }

    /// Works out a picture's scale.
    pub fn find(picture: &Pyramid, tissue: &TissueMask, layout: &Layout) -> Self {
        let (size, own_microns) = (picture.size(), picture.microns_per_px());
        // The last patches may reach over the slide's edge.
        let reach = layout.bounds().max - Vec2::splat(layout.drawn_size());
        let least = (reach.x / size.x).max(reach.y / size.y).max(layout.drawn_size() / size.x);
        let stated = layout.slide_size().and_then(|slide| {
            let scale = slide.x / size.x;
            ((slide.y / scale - size.y).abs() <= 2.0).then_some((scale, Basis::Stated))
        });
        // The scale that it has if it is what the patches were cut from.
        let natural = match layout.unit() {
            Unit::Pixel => (picture.levels.len() > 1 || own_microns.is_some()).then_some(1.0),
            Unit::Micrometre => own_microns,
            Unit::Grid => None,
        };
        let natural = natural.filter(|&scale| reach.x < scale * size.x && reach.y < scale * size.y);
        let inferred = || match (best_match(tissue, layout, least), natural) {
            (Some(matched), natural) if natural.is_none_or(|own| matched > 1.25 * own) => {
                Some((matched, Basis::Tissue))
            }
            (_, natural) => Some((natural?, Basis::Slide)),
        };
        let (scale, basis) = stated.or_else(inferred).unwrap_or((least, Basis::Unknown));
        let microns_per_px = match (basis, layout.unit()) {
            (Basis::Slide, _) => own_microns,
            (Basis::Stated | Basis::Tissue, Unit::Pixel) => own_microns.map(|own| own / scale),
            _ => None,
        };
        Self { size, slide_from_picture: Transform::scaling(scale), basis, microns_per_px }
    }
}

/// The scale from `least` up at which patches and tissue coincide, if there is one.
fn best_match(tissue: &TissueMask, layout: &Layout, least: f64) -> Option<f64> {
    /// Steps of 0.2%, up to ten times `least`.
    const STEP: f64 = 1.002;
    const STEPS: i32 = 1150;
    const SAMPLES: usize = 2000;
    /// Dice's coefficient, below which a match is not believed.
    const CONVINCING: f64 = 0.7;
    /// How much worse the match must be 10% away. Tissue from edge to edge fits at any scale.
    const DISTINCT: f64 = 0.04;

    let (patches, side) = (layout.corners().len(), layout.drawn_size());
    let cell = |corner: &Vec2| [corner.x, corner.y].map(|at| (at / side).floor().to_bits());
    let apart = layout.corners().iter().map(cell).collect::<HashSet<_>>().len() as f64;
    let samples = Vec::from_iter((0..patches).step_by(patches.div_ceil(SAMPLES)));
    let all_tissue = tissue.before(Vec2::splat(f64::MAX));
    let dice = |scale: f64| {
        let mask_from_slide = Transform::scaling((tissue.cell * scale).recip());
        let under =
            samples.iter().map(|&patch| tissue.within(mask_from_slide.rect(layout.square(patch))));
        let shared = under.sum::<f64>() / samples.len() as f64 * apart;
        2.0 * shared / (all_tissue + apart * (side * mask_from_slide.scale).powi(2))
    };

    let scales = (0..STEPS).map(|step| least * STEP.powi(step));
    let (best, fit) =
        scales.map(|scale| (scale, dice(scale))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_distinct = [1.1, 1.0 / 1.1].iter().all(|factor| dice(best * factor) < fit - DISTINCT);
    // A level of a pyramid is exact, where the match is only near.
    let level = best.log2().round().exp2();
    let is_level = layout.unit() == Unit::Pixel && (level / best - 1.0).abs() < 0.015;
    (fit >= CONVINCING && is_distinct).then_some(if is_level { level } else { best })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::pyramid::Level;

    const SIZE: Vec2 = Vec2::new(200.0, 150.0);

    fn picture(microns_per_px: Option<f64>) -> Pyramid {
        let levels = vec![Level::of([200, 150], [200, 150])];
        Pyramid { format: String::new(), levels, pixel_size: microns_per_px.map(Vec2::splat) }
    }

    fn is_tissue(at: Vec2) -> bool {
        (at - Vec2::new(110.0, 60.0)).length() < 35.0
            || (at - Vec2::new(50.0, 100.0)).length() < 18.0
    }

    fn mask(is_tissue: impl Fn(Vec2) -> bool) -> TissueMask {
        let places =
            (0..200 * 150).map(|i| Vec2::new(f64::from(i % 200) + 0.5, f64::from(i / 200) + 0.5));
        let pixels = places.map(|at| if is_tissue(at) { [200, 120, 180] } else { [244, 243, 246] });
        TissueMask::new(&Vec::from_iter(pixels), 200, 1.0)
    }

    fn tiled(scale: f64) -> Layout {
        let corners = (0..50 * 37).map(|i| Vec2::new(f64::from(i % 50), f64::from(i / 50)) * 4.0);
        let corners = corners.filter(|&corner| is_tissue(corner + Vec2::splat(2.0)));
        Layout::new(corners.map(|corner| corner * scale).collect(), Unit::Pixel, None)
    }

    #[test]
    fn a_picture_that_says_nothing_is_not_trusted_unless_the_slides_size_is_stated() {
        for tissue in [mask(|_| true), mask(|_| false), mask(|at| is_tissue(Vec2::new(at.y, at.x)))]
        {
            assert_eq!(
                Alignment::find(&picture(None), &tissue, &tiled(32.0)).basis,
                Basis::Unknown
            );
        }
        let stated = Alignment::find(
            &picture(None),
            &mask(|_| true),
            &tiled(32.0).within(Some(SIZE * 31.0)),
        );
        assert_eq!(
            (stated.basis, stated.slide_from_picture),
            (Basis::Stated, Transform::scaling(31.0))
        );
    }

    #[test]
    fn a_slide_lines_up_as_it_is_and_a_reduced_copy_of_it_by_its_tissue() {
        let find = |tissue, scale| {
            let found = Alignment::find(&picture(Some(2.0)), &tissue, &tiled(scale));
            (found.basis, found.slide_from_picture.scale, found.microns_per_px)
        };
        assert_eq!(find(mask(|_| true), 1.0), (Basis::Slide, 1.0, Some(2.0)));
        assert_eq!(find(mask(is_tissue), 1.0), (Basis::Slide, 1.0, Some(2.0)));
        assert_eq!(find(mask(is_tissue), 4.0), (Basis::Tissue, 4.0, Some(0.5)));
        assert_eq!(find(mask(|_| true), 4.0).0, Basis::Unknown);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(8))]
        #[test]
        fn any_scale_is_found_from_the_tissue(scale in 1.0..200.0) {
            let found = Alignment::find(&picture(None), &mask(is_tissue), &tiled(scale));
            prop_assert_eq!(found.basis, Basis::Tissue);
            prop_assert!((found.slide_from_picture.scale / scale - 1.0).abs() < 0.02);
        }
    }
}
