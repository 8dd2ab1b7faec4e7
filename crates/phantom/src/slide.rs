//! A stained section on glass, as a picture and as a bag of patches.

use fastrand::Rng;
use image::RgbImage;
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::training::synthetic::{MICRONS_PER_PX, PATCH};

use crate::features::{SIDE, measure};
use crate::{Mark, Section, Stain, paint};

/// The side of a patch in µm.
const PATCH_SIZE: f64 = PATCH as f64 * MICRONS_PER_PX;

/// A synthetic slide.
#[derive(Clone, Debug)]
pub struct Slide {
    /// Its tissue.
    pub section: Section,
    /// Its colours, which have nothing to do with its tissue.
    pub stain: Stain,
    /// The ink on it.
    pub mark: Option<Mark>,
}

/// A slide's patches. All but the features is ground truth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bag {
    /// The top left of each, in pixels at [`MICRONS_PER_PX`].
    pub corners: Vec<[u32; 2]>,
    /// Row after row.
    pub features: Vec<f32>,
    /// Whether more than half of each is tumour.
    pub is_tumour: Vec<bool>,
}

impl Slide {
    /// A slide with a share of `tumour`. A mark changes nothing else about it.
    pub fn new(seed: u64, tumour: f64, is_marked: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let section = Section::new(random.u64(..), tumour);
        let stain = Stain::USUAL.varied(&mut random);
        Self { mark: is_marked.then(|| Mark::on(&section, &mut random)), section, stain }
    }

    /// All of it, at so many µm to a pixel.
    pub fn picture(&self, microns_per_px: f64) -> RgbImage {
        let size = <[f64; 2]>::from(Section::SIZE / microns_per_px).map(|side| side.ceil() as u32);
        paint(&self.section, (self.stain, self.mark), microns_per_px, [0, 0], size)
    }

    /// Cuts it into the patches whose middles are on tissue, and measures them.
    pub fn bag(&self) -> Bag {
        let (picture, mut bag) = (self.picture(PATCH_SIZE / SIDE as f64), Bag::default());
        for (place, area) in self.patches() {
            let in_tumour = points(area).filter(|&point| self.section.is_tumour(point));
            bag.corners.push(place.map(|index| index * PATCH));
            bag.features.extend(measure(&picture, place.map(|index| index as usize * SIDE)));
            bag.is_tumour.push(2 * in_tumour.count() > points(area).count());
        }
        bag
    }

    /// The numbers of the bag's patches that its mark touches.
    pub fn inked(&self) -> Vec<usize> {
        let is_inked = |area| {
            self.mark.is_some_and(|Mark(shape)| points(area).any(|point| shape.depth(point) > 0.0))
        };
        let numbered = self.patches().enumerate();
        numbered.filter_map(|(patch, (_, area))| is_inked(area).then_some(patch)).collect()
    }

    /// The column and row of each patch, and its area.
    fn patches(&self) -> impl Iterator<Item = ([u32; 2], Rect)> {
        let [columns, rows] = <[f64; 2]>::from(Section::SIZE / PATCH_SIZE).map(|n| n as u32);
        let places = (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row]));
        let area = |place: [u32; 2]| {
            Rect::square(Vec2::from(place.map(f64::from)) * PATCH_SIZE, PATCH_SIZE)
        };
        places
            .map(move |place| (place, area(place)))
            .filter(|(_, area)| self.section.is_tissue(area.centre()))
    }
}

/// Points that are spread evenly over a patch.
fn points(area: Rect) -> impl Iterator<Item = Vec2> {
    let steps = [0.1, 0.3, 0.5, 0.7, 0.9].map(|step| step * PATCH_SIZE);
    steps.into_iter().flat_map(move |y| steps.map(|x| area.min + Vec2::new(x, y)))
}
