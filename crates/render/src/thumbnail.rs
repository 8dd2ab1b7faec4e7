//! A map small enough to keep for every slide of a cohort.

use milscope_core::camera::Camera;
use milscope_core::colour::ColourMap;
use milscope_core::geometry::Vec2;
use milscope_core::look::Look;
use milscope_core::prediction::Prediction;
use milscope_core::shading::{Measure, Shading};

use crate::layer::palette;
use crate::sweep::Squares;
use crate::{Key, Layer, Pixmap};

/// A slide's map, at a byte for each pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thumbnail {
    /// What it shows.
    pub measure: Measure,
    /// What it is drawn in.
    pub colours: ColourMap,
    /// 0 where there is no patch.
    levels: Vec<u8>,
}

impl Thumbnail {
    /// Its width and height.
    pub const SIZE: [usize; 2] = [64, 44];

    /// The evidence for the second of two classes, which tells slides apart at a glance where
    /// ranks look the same on all. Other models get the ranks.
    pub fn of(prediction: &Prediction) -> Option<Self> {
        let layout = prediction.layout.as_deref()?;
        let layer = if prediction.targets() == 2 { Measure::Evidence } else { Measure::Percentile };
        let look = Look::default().showing(layer).fitted_to(prediction);
        let layer = Layer::new(&Shading::of(prediction, look)?, look);
        let Key::Ramp { colours, .. } = layer.legend().key else { return None };

        let [width, height] = Self::SIZE;
        let size = Vec2::new(width as f64, height as f64);
        let image_from_slide = Camera::fitting(layout.bounds(), size).screen_from_slide(size);
        let mut levels = vec![0; width * height];
        let level = |patch| Some(layer.levels[patch]);
        Squares { layout, image_from_slide, gap: 0.0 }.sweep(Self::SIZE, level, |y, runs| {
            for (columns, level) in runs {
                levels[y * width..][columns.clone()].fill((*level).max(1));
            }
        });
        Some(Self { measure: look.layer, colours, levels })
    }

    /// Its pixels.
    pub fn image(&self) -> Pixmap {
        let ([width, height], palette) = (Self::SIZE, palette(self.colours));
        let mut image = Pixmap::filled(width, height, [0; 4]);
        for (y, levels) in self.levels.chunks(width).enumerate() {
            for (pixel, &level) in
                image.row_mut(y).iter_mut().zip(levels).filter(|(_, level)| **level > 0)
            {
                *pixel = palette[usize::from(level)].to_rgba();
            }
        }
        image
    }
}
