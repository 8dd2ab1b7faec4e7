//! The options of a count, and the files and words that tell of one.

use std::sync::Arc;

use anyhow::ensure;
use milscope_core::colour::Rgb;
use milscope_core::ihc::{Cells, Census, Gates, HotSpot, MarkerGate, Raster, Resolution, Scoring};
use milscope_export::cells;
use milscope_render::{FILLED, OUTLINED};

use super::folder::Destination;
use crate::numbers::within;

/// How cells are counted.
#[derive(clap::Args)]
#[command(next_help_heading = "Counting")]
pub struct Counting {
    /// A pixel of the mask is in a cell if its red and blue together are more than this
    #[arg(long, value_name = "LEVEL", default_value_t = Gates::USUAL_THRESHOLD, value_parser = within(0..=510_u16))]
    seg_thresh: u16,
    /// A cell must have more pixels than this [default: worked out from the sizes]
    #[arg(long, value_name = "PIXELS")]
    size_thresh: Option<u32>,
    /// And fewer than this
    #[arg(long, value_name = "PIXELS")]
    size_thresh_upper: Option<u32>,
    /// A cell is positive too if its marker is brighter: 0 to 255, or `default` to work that out
    #[arg(long, value_name = "LEVEL", value_parser = marker_gate)]
    marker_thresh: Option<MarkerGate>,
    /// Also find the circle of this diameter with the highest share of positive cells
    #[arg(long, value_name = "PIXELS", value_parser = within(64..=100_000_u32))]
    hot_spot: Option<u32>,
    /// Also write the cells for QuPath
    #[arg(long, requires = "output_dir")]
    geojson: bool,
}

impl Counting {
    /// Fails if a gate would have nothing to go by.
    pub fn check(&self, has_marker: bool) -> anyhow::Result<()> {
        ensure!(
            has_marker || self.marker_thresh.is_none(),
            "--marker-thresh needs a marker's picture, and there is none."
        );
        Ok(())
    }

    pub fn count(
        &self,
        mask: &Raster,
        marker: Option<&Raster>,
        resolution: Resolution,
    ) -> (Census, Scoring) {
        let gates = Gates {
            least: self.size_thresh,
            most: self.size_thresh_upper,
            marker: self.marker_thresh,
        };
        let census =
            Census::new(Arc::new(Cells::find(mask, marker, self.seg_thresh)), gates, resolution);
        let hot_spot =
            self.hot_spot.and_then(|diameter| HotSpot::find(&census, f64::from(diameter) / 2.0));
        let scoring = Scoring { hot_spot, ..census.scoring() };
        (census, scoring)
    }

    /// Writes DeepLIIF's two pictures of the cells in an `image`, and any GeoJSON. Their names start with `stem`.
    pub fn write(
        &self,
        to: &Destination,
        stem: &str,
        census: &Census,
        image: Raster,
    ) -> anyhow::Result<()> {
        let black = Raster::filled(image.area, Rgb(0, 0, 0));
        let (overlaid, refined) = rayon::join(
            || cells::png(image, Some((census, OUTLINED))),
            || cells::png(black, Some((census, FILLED))),
        );
        to.write(&format!("{stem}Overlaid.png"), &overlaid?)?;
        to.write(&format!("{stem}Refined.png"), &refined?)?;
        if self.geojson {
            to.write(&format!("{stem}Cells.geojson"), &cells::geojson(census)?)?;
        }
        Ok(())
    }
}

/// A count in words.
pub fn summary(Scoring { count, hot_spot, method, .. }: &Scoring) -> String {
    let spot = hot_spot.map_or_default(|HotSpot { centre, count, .. }| {
        format!("; {} in the hot spot at ({:.0}, {:.0})", count.percent(), centre.x, centre.y)
    });
    format!(
        "{} positive, {}{spot}{}",
        count.percent(),
        count.fraction(),
        method.map_or_default(|name| format!("; by {name}"))
    )
}

fn marker_gate(text: &str) -> Result<MarkerGate, &'static str> {
    let automatic = || text.eq_ignore_ascii_case("default").then_some(MarkerGate::Automatic);
    text.parse()
        .ok()
        .map(MarkerGate::At)
        .or_else(automatic)
        .ok_or("it must be from 0 to 255, or `default`")
}
