//! A section stained for Ki-67, with the pictures that DeepLIIF learns from: haematoxylin alone, three
//! fluorescent channels, and a mask. All show the same nuclei in the same pixels.

use fastrand::Rng;
use image::RgbImage;
use milscope_core::geometry::Vec2;

use crate::paint::{Tile, cover};
use crate::stain::Dyes;
use crate::{Cell, Ellipse, Nucleus, Section, Stain};

/// Haematoxylin, a faint counterstain in the place of eosin, and DAB.
const STAIN: Stain = Stain([[0.72, 0.62, 0.24], [0.30, 0.24, 0.16], [0.42, 0.78, 1.12]]);
/// Nuclei are drawn this much smaller, so that few overlap, and a mask shows what could be seen.
const SHRINKAGE: f64 = 0.75;
/// The width of the mask's boundary around a nucleus, in µm.
const BOUNDARY: f64 = 0.6;

/// A section, and which of its cells proliferate.
#[derive(Clone, Debug)]
pub struct IhcSlide {
    /// Its tissue.
    pub section: Section,
    stain: Stain,
}

impl IhcSlide {
    /// What [`pictures`](Self::pictures) gives, as DeepLIIF names files for training.
    pub const PICTURES: [&str; 6] = ["IHC", "Hematoxylin", "DAPI", "Lap2", "Marker", "Seg"];

    /// Tissue that is mostly tumour, in colours that differ a little from one seed to the next.
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self { section: Section::new(random.u64(..), 0.6), stain: STAIN.varied(&mut random) }
    }

    /// How much marker a nucleus has; 0 if it is negative. Tumour has the most, and more in some parts than in others.
    pub fn marker(&self, &Nucleus { cell, shape, .. }: &Nucleus) -> f32 {
        let (texture, Vec2 { x, y }) = (self.section.texture, shape.centre);
        let chance =
            if cell == Cell::Tumour { 0.3 + 0.35 * texture.at(shape.centre, 110.0) } else { 0.04 };
        let mut random = texture.of_cell((4.0 * x) as i32, (4.0 * y) as i32);
        if random.f64() < chance { 0.8 + random.f32() } else { 0.0 }
    }

    /// The tile that [`paint`](crate::paint) would draw, in each of the [`PICTURES`](Self::PICTURES).
    pub fn pictures(&self, microns_per_px: f64, corner: [u32; 2], size: [u32; 2]) -> [RgbImage; 6] {
        let blank = Tile::new(&self.section, microns_per_px, corner, size);
        let (mut stained, mut glowing, mut mask) = (blank.clone(), blank.clone(), blank);
        stained.lay_tissue();
        // Cytoplasm takes less haematoxylin than it does beside eosin.
        stained.dyes.iter_mut().for_each(|dyes| dyes[0] *= 0.4);
        let (softness, boundary) = (mask.softness(), BOUNDARY.max(microns_per_px));
        for nucleus in self.section.nuclei(mask.area().grown(Nucleus::REACH + 2.0 * boundary)) {
            let (marker, grain) = (self.marker(nucleus), stained.grain());
            let shape = Ellipse {
                radii: nucleus.shape.radii.map(|radius| SHRINKAGE * radius),
                ..nucleus.shape
            };
            let chromatin = |point| 0.6 * nucleus.chromatin as f32 * grain(point);
            stained.fill(&shape, |_, point, _| {
                [
                    chromatin(point) * if marker > 0.0 { 0.6 } else { 1.0 },
                    0.2,
                    marker * grain(point),
                ]
            });
            glowing.fill(&shape, |_, point, depth| {
                [
                    0.6 * chromatin(point),
                    0.9 - 0.6 * cover(depth - 1.2, softness),
                    0.5 * marker * grain(point),
                ]
            });
            let inner = if marker > 0.0 { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] };
            mask.stamp(&shape, boundary, |depth| if depth > 0.0 { inner } else { [0.0, 1.0, 0.0] });
        }
        let (colour, level) = (self.stain.colourer(), |amount: f32| (255.0 * amount) as u8);
        let channel = |index: usize| glowing.coloured(|dyes: Dyes| [level(dyes[index]).max(8); 3]);
        [
            stained.coloured(&colour),
            stained.coloured(|[haematoxylin, counterstain, _]| {
                colour([haematoxylin, counterstain, 0.0])
            }),
            channel(0),
            channel(1),
            channel(2),
            mask.coloured(|dyes| dyes.map(level)),
        ]
    }
}
