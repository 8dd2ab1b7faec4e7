//! A bag's file, with a record of how it was made.

use milscope_core::extraction::{Preparation, Tiling};
use milscope_core::file::Problem;
use milscope_core::settings::Key;
use milscope_formats::Attribute::{Number, Text};
use milscope_formats::write;
use milscope_slides::Slide;
use serde_json::{Value, json};

use super::{CutSlide, Extractor};

/// The attribute of a bag that holds its [record](Extractor::record), as JSON.
pub const RECORD: &str = "milscope_extraction";

impl Extractor {
    /// All that decides the features of a slide. Bags store these names.
    pub fn record(&self, slide: &Slide, tiling: Tiling) -> Value {
        let pyramid = slide.pyramid();
        let Preparation { resize, filter, crop, margin, mean, std } = self.info.preparation;
        let [mean, std] =
            [mean, std].map(|all| all.map(|value| (f64::from(value) * 1e6).round() / 1e6));
        json!({
            "slide_size": [pyramid.levels[0].width, pyramid.levels[0].height],
            "slide_bytes": slide.file_size(),
            "slide_mpp": tiling.slide_microns_per_px.or(pyramid.microns_per_px()),
            "mpp": tiling.microns_per_px,
            "patch_size": tiling.patch_size,
            "min_tissue": tiling.least_tissue,
            "resize": resize,
            "interpolation": filter.name(),
            "center_crop": crop,
            "crop_offset": margin,
            "mean": mean,
            "std": std,
            "architecture": self.info.kind,
            "weights": self.encoder.fingerprint(),
            "heads": self.info.setting(Key::Heads),
            "embedding": self.info.setting(Key::Embedding),
        })
    }

    /// The HDF5 file of all a slide's `features`, which are little-endian `f32`.
    pub fn pack(
        &self,
        CutSlide { file, slide, tiling, grid }: &CutSlide,
        features: Vec<u8>,
    ) -> Result<Vec<u8>, Problem> {
        let (pyramid, side) = (slide.pyramid(), f64::from(grid.side));
        let downsample = pyramid.levels[grid.level].downsample;
        let mut attributes = vec![
            (RECORD, Text(self.record(slide, *tiling).to_string())),
            // TRIDENT's names, and then CLAM's for the size at which patches are read.
            ("coords/patch_size_level0", Number(side)),
            ("coords/level0_width", Number(pyramid.size().x)),
            ("coords/level0_height", Number(pyramid.size().y)),
            ("coords/level0_mpp", Number(grid.slide_microns_per_px)),
            ("coords/patch_level", Number(grid.level as f64)),
            ("coords/patch_size", Number((side / downsample).round())),
        ];
        attributes
            .extend(self.info.name(&self.source).map(|name| ("features/encoder", Text(name))));
        write::hdf5_bag(features, &grid.corners, &attributes).map_err(|cause| {
            file.problem(format_args!("Its bag could not be put together ({cause})."))
        })
    }
}
