//! A section in haematoxylin and eosin.
//!
//! A pixel depends only on its own place and size, so tiles meet without a seam. Edges are as soft
//! as a pixel is wide, and textures that are finer than one fade out.

use image::RgbImage;
use milscope_core::geometry::{Rect, Vec2};

use crate::ground::{Ground, Spot};
use crate::noise::mix;
use crate::stain::Dyes;
use crate::structures::Ellipse;
use crate::{Hollow, Lining, Mark, Nucleus, Section, Stain};

/// The blur of the microscope, in µm.
const SHARPEST: f32 = 0.7;

const GLASS: Dyes = [0.0; 3];
const LUMEN: Dyes = [0.0, 0.03, 0.0];
const EPITHELIUM: Dyes = [0.26, 0.42, 0.0];

/// Draws the tile of `[width, height]` pixels that starts at the pixel `corner` of the whole slide,
/// as that would be at so many µm to a pixel.
pub fn paint(
    section: &Section,
    (stain, mark): (Stain, Option<Mark>),
    microns_per_px: f64,
    corner: [u32; 2],
    size: [u32; 2],
) -> RgbImage {
    let mut tile = Tile::new(section, microns_per_px, corner, size);
    tile.lay_tissue();
    let reach = Nucleus::REACH + f64::from(tile.softness());
    section.nuclei(tile.area().grown(reach)).for_each(|nucleus| tile.dye(nucleus));
    if let Some(mark) = &mark {
        tile.ink(mark);
    }

    tile.coloured(stain.colourer())
}

#[derive(Clone)]
pub(crate) struct Tile<'a> {
    section: &'a Section,
    microns_per_px: f64,
    corner: [u32; 2],
    size: [u32; 2],
    /// Row after row.
    pub dyes: Vec<Dyes>,
}

impl<'a> Tile<'a> {
    /// Bare glass.
    pub fn new(
        section: &'a Section,
        microns_per_px: f64,
        corner: [u32; 2],
        size: [u32; 2],
    ) -> Self {
        Self {
            section,
            microns_per_px,
            corner,
            size,
            dyes: vec![GLASS; size[0] as usize * size[1] as usize],
        }
    }

    pub fn coloured(&self, colour: impl Fn(Dyes) -> [u8; 3]) -> RgbImage {
        let mut image = RgbImage::from_pixel(self.size[0], self.size[1], colour(GLASS).into());
        for (pixel, &dyes) in image.as_chunks_mut().0.iter_mut().zip(&self.dyes) {
            if dyes.iter().any(|&amount| amount > 0.0) {
                *pixel = colour(dyes);
            }
        }
        image
    }

    /// All but the nuclei.
    pub fn lay_tissue(&mut self) {
        self.lay_ground();
        self.section.hollows().iter().for_each(|hollow| self.clear(hollow));
    }

    fn lay_ground(&mut self) {
        let (texture, softness) = (self.section.texture, self.softness());
        let [bundles, fibres] = [9.0, 2.2].map(|size| self.visibility(size));
        let dyes = |Spot { tissue, tumour, along, across, collagen }: Spot| {
            let mut weave = bundles * texture.sample(along / 55.0, across / 9.0);
            if fibres > 0.0 {
                weave += 0.7 * fibres * texture.sample(along / 19.0, across / 2.2);
            }
            let eosin = (0.26 + 0.3 * collagen + 0.19 * weave).max(0.02);
            let stroma = [0.09 * eosin, eosin, 0.0];
            let cytoplasm = [0.34 + 0.04 * weave, 0.44 + 0.06 * weave, 0.0];
            let inner = blend(stroma, cytoplasm, cover(tumour, softness.max(4.0)));
            blend(GLASS, inner, cover(tissue - 4.0 + 3.0 * weave.clamp(-1.0, 1.0), softness))
        };
        let columns =
            Vec::from_iter((0..self.size[0]).map(|column| Ground::column(self.place(0, column))));
        for row in 0..self.size[1] {
            let ground = self.section.ground.row(self.place(1, row));
            let pixels = &mut self.dyes[row as usize * columns.len()..];
            for (pixel, &column) in pixels.iter_mut().zip(&columns) {
                let spot = ground(column);
                if spot.tissue > -softness {
                    *pixel = dyes(spot);
                }
            }
        }
    }

    fn clear(&mut self, Hollow { shape, lining }: &Hollow) {
        let (softness, thickness) = (self.softness(), lining.thickness() as f32);
        self.fill(shape, |under, _, depth| {
            let wall = if *lining == Lining::Epithelium { EPITHELIUM } else { under };
            blend(wall, LUMEN, cover(depth - thickness, softness))
        });
    }

    fn dye(&mut self, Nucleus { shape, chromatin, .. }: &Nucleus) {
        let grain = self.grain();
        self.fill(shape, |_, point, _| [*chromatin as f32 * grain(point), 0.22, 0.0]);
    }

    /// How chromatin clumps: a factor about 1 for each point.
    pub fn grain(&self) -> impl Fn(Vec2) -> f32 + use<> {
        let (texture, clumps) = (self.section.texture, self.visibility(1.5));
        move |point| {
            1.0 + 0.3 * if clumps > 0.0 { clumps * texture.at(point, 1.5) as f32 } else { 0.0 }
        }
    }

    fn ink(&mut self, Mark(shape): &Mark) {
        let (texture, streaks) = (self.section.texture, self.visibility(22.0));
        self.fill(shape, |[haematoxylin, eosin, _], point, depth| {
            let blot = streaks * texture.at(point, 22.0) as f32;
            [haematoxylin, eosin, cover(depth - 9.0 + 6.0 * blot, 6.0) * (0.85 + 0.15 * blot)]
        });
    }

    /// Covers a shape with what `dyes` makes of what is there, of the point and of its depth.
    pub fn fill(&mut self, shape: &Ellipse, dyes: impl Fn(Dyes, Vec2, f32) -> Dyes) {
        let softness = self.softness();
        // A shape that is smaller than a pixel covers no more of it than its area.
        let most = (shape.radii[1] as f32 * 2.0 / softness).min(1.0).powi(2);
        self.visit(shape, f64::from(softness) / 2.0, |pixel, point, depth| {
            if depth > -softness / 2.0 {
                *pixel = blend(*pixel, dyes(*pixel, point, depth), most * cover(depth, softness));
            }
        });
    }

    /// Covers a shape and a `margin` around it with hard edges, by what `dyes` makes of each depth.
    pub fn stamp(&mut self, shape: &Ellipse, margin: f64, dyes: impl Fn(f32) -> Dyes) {
        let around = Ellipse { radii: shape.radii.map(|radius| radius + margin), ..*shape };
        self.visit(&around, 0.0, |pixel, point, depth| {
            if depth > 0.0 {
                *pixel = dyes(shape.depth(point) as f32);
            }
        });
    }

    /// Gives each pixel near a shape with its place and its depth.
    fn visit(&mut self, shape: &Ellipse, margin: f64, visit: impl Fn(&mut Dyes, Vec2, f32)) {
        let reach = shape.radii[0] + margin;
        let [columns, rows] = [(0, shape.centre.x), (1, shape.centre.y)].map(|(axis, centre)| {
            let [first, end] = [centre - reach, centre + reach].map(|at| {
                let pixel = (at / self.microns_per_px + 0.5) as u32;
                pixel.saturating_sub(self.corner[axis]).min(self.size[axis])
            });
            first..end
        });
        for row in rows {
            for column in columns.clone() {
                let point = Vec2::new(self.place(0, column), self.place(1, row));
                let pixel = &mut self.dyes[row as usize * self.size[0] as usize + column as usize];
                visit(pixel, point, shape.depth(point) as f32);
            }
        }
    }

    /// The middle of one of its columns or rows, in µm.
    fn place(&self, axis: usize, pixel: u32) -> f64 {
        (f64::from(self.corner[axis]) + f64::from(pixel) + 0.5) * self.microns_per_px
    }

    pub fn area(&self) -> Rect {
        let point = |[column, row]: [u32; 2]| Vec2::new(self.place(0, column), self.place(1, row));
        Rect { min: point([0, 0]), max: point(self.size) }
    }

    /// The width of an edge, in µm.
    pub fn softness(&self) -> f32 {
        (self.microns_per_px as f32).max(SHARPEST)
    }

    /// How much is seen of a texture whose features are `size` µm wide.
    fn visibility(&self, size: f32) -> f32 {
        (size / self.microns_per_px as f32 - 1.2).clamp(0.0, 1.0)
    }
}

/// The share of a point that is within a shape whose edge is `softness` wide.
#[inline]
pub(crate) fn cover(depth: f32, softness: f32) -> f32 {
    (0.5 + depth / softness).clamp(0.0, 1.0)
}

#[inline]
fn blend(under: Dyes, over: Dyes, share: f32) -> Dyes {
    [mix(under[0], over[0], share), mix(under[1], over[1], share), mix(under[2], over[2], share)]
}
