//! A bar of a round length.

use milscope_core::layout::Layout;
use milscope_core::words;

/// A length on a slide, and how long it is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleBar {
    /// In the pixels of whatever it is drawn on.
    pub pixels: f64,
    /// Such as `500 µm`.
    pub label: String,
}

impl ScaleBar {
    /// The longest bar of 1, 2 or 5 times a power of ten that fits in `room` pixels, where there
    /// are `zoom` pixels to the layout's unit. `None` unless its micrometres are known.
    pub fn fitting(layout: &Layout, zoom: f64, room: f64) -> Option<Self> {
        let microns_per_pixel = layout.microns_per_unit()? / zoom;
        let most = room * microns_per_pixel;
        let power = 10_f64.powf(most.log10().floor());
        let microns = [5.0, 2.0, 1.0]
            .map(|digit| digit * power)
            .into_iter()
            .find(|&microns| microns <= most)?;
        let (length, unit) =
            if microns < 1000.0 { (microns, "µm") } else { (microns / 1000.0, "mm") };
        Some(Self {
            pixels: microns / microns_per_pixel,
            label: format!("{} {unit}", words::length(length)),
        })
    }
}

#[cfg(test)]
mod tests {
    use milscope_core::geometry::Vec2;
    use milscope_core::layout::{Calibration, Unit};

    use super::*;

    #[test]
    fn there_is_a_bar_only_where_micrometres_are_known() {
        let bar = |unit, microns_per_px, zoom| {
            let layout = Layout::new(vec![Vec2::default()], unit, None);
            let layout = layout.calibrated(Calibration { swap_axes: false, microns_per_px });
            ScaleBar::fitting(&layout, zoom, 120.0)
                .map(|bar| format!("{:.0} px: {}", bar.pixels, bar.label))
        };
        assert_eq!(bar(Unit::Pixel, Some(0.5), 0.1).unwrap(), "100 px: 500 µm");
        assert_eq!(bar(Unit::Micrometre, None, 0.03).unwrap(), "60 px: 2 mm");
        assert_eq!([bar(Unit::Pixel, None, 0.1), bar(Unit::Grid, Some(0.5), 0.1)], [None, None]);
    }
}
