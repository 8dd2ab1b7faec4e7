//! A colour for each patch.

use milscope_core::colour::{ColourMap, Rgb};
use milscope_core::geometry::Transform;
use milscope_core::layout::Layout;
use milscope_core::look::Look;
use milscope_core::shading::{Categories, Field, Shading};
use serde::{Deserialize, Serialize};

use crate::sweep::Squares;
use crate::{Key, Legend, Paint, Pixmap};

/// Squares at least this many pixels wide are parted by a one-pixel gap, unless they overlap.
const GAP_FROM: f64 = 10.0;

/// Something to show about each patch of a slide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// For each patch, an index into `palette`.
    pub(crate) levels: Vec<u8>,
    palette: Vec<Rgb>,
    overlap: Overlap,
    legend: Legend,
}

/// What a pixel shows where several patches cover it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Overlap {
    Average,
    /// The highest of these levels, for categories, whose average would be a third category.
    Highest(Vec<u8>),
}

impl Layer {
    /// Gives a shading the colours and the range that `look` asks for.
    pub fn new(shading: &Shading, look: Look) -> Self {
        match shading {
            Shading::Field(field) => Self::continuous(field, look),
            Shading::Categories(categories) => Self::categorical(categories),
        }
    }

    /// With its title saying whose it is.
    #[must_use]
    pub fn credited_to(mut self, model: &str) -> Self {
        self.legend.title = format!("{model} · {}", self.legend.title);
        self
    }

    /// What the colours mean.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    fn continuous(field: &Field, look: Look) -> Self {
        let [low, high] = field.range_given(look.low, look.high);
        let (middle, slope) = (low.midpoint(high), (255.0 / (high - low)).min(f32::MAX));
        let level = |&value: &f32| (128.0 + (value - middle) * slope) as u8;

        let ([least, most], spell) = (field.extremes, |value| field.notation.spell(value));
        let beyond = |is_clipped, sign| if is_clipped { sign } else { "" };
        let ticks = [
            format!("{}{}", beyond(least < low, "≤ "), spell(low)),
            spell(middle),
            format!("{}{}", beyond(most > high, "≥ "), spell(high)),
        ];
        let colours = if field.neutral.is_some() { ColourMap::Diverging } else { look.colours };
        Self {
            levels: field.values.iter().map(level).collect(),
            palette: palette(colours),
            overlap: Overlap::Average,
            legend: Legend {
                title: field.title.clone(),
                key: Key::Ramp { colours, ticks, ends: field.ends.clone() },
                caveat: field.caveat.clone(),
            },
        }
    }

    fn categorical(Categories { title, members, kinds, caveat }: &Categories) -> Self {
        let present = Vec::from_iter((0..kinds.len() as u8).filter(|kind| members.contains(kind)));
        let swatches = present.iter().map(|&kind| kinds[usize::from(kind)].clone()).collect();
        Self {
            levels: members.clone(),
            palette: kinds.iter().map(|(colour, _)| *colour).collect(),
            overlap: Overlap::Highest(present),
            legend: Legend {
                title: title.clone(),
                key: Key::Swatches(swatches),
                caveat: caveat.clone(),
            },
        }
    }
}

/// The colour of each level.
pub(crate) fn palette(colours: ColourMap) -> Vec<Rgb> {
    (0..=u8::MAX).map(|level| colours.at(f64::from(level) / 255.0)).collect()
}

impl Paint for Layer {
    fn paint(&self, image: &mut Pixmap, layout: &Layout, image_from_slide: Transform, _: f64) {
        let is_roomy = layout.drawn_size() * image_from_slide.scale >= GAP_FROM;
        let gap = f64::from(is_roomy && !layout.overlaps());
        let mut paint = |only: Option<u8>| {
            let level = |patch| {
                Some(self.levels[patch]).filter(|&level| only.is_none_or(|only| level == only))
            };
            Squares { layout, image_from_slide, gap }.sweep(image.extent(), level, |y, runs| {
                let row = image.row_mut(y);
                for (columns, level) in runs {
                    row[columns.clone()].fill(self.palette[usize::from(*level)].to_rgba());
                }
            });
        };
        match &self.overlap {
            Overlap::Average => paint(None),
            Overlap::Highest(levels) => levels.iter().copied().map(Some).for_each(paint),
        }
    }
}

#[cfg(test)]
mod tests {
    use milscope_core::geometry::Vec2;
    use milscope_core::layout::Unit;
    use proptest::prelude::*;

    use super::*;

    /// The grey of each pixel, or `None` where nothing was painted.
    fn painted(
        squares: &[(i8, i8, u8)],
        side: f64,
        is_averaged: bool,
        scale: f64,
    ) -> Vec<Option<u8>> {
        let corners = squares.iter().map(|&(x, y, _)| Vec2::new(x.into(), y.into()));
        let layout = Layout::new(corners.collect(), Unit::Pixel, Some(side));
        let levels = Vec::from_iter(squares.iter().map(|square| square.2));
        let layer = Layer {
            overlap: if is_averaged {
                Overlap::Average
            } else {
                Overlap::Highest((0..=u8::MAX).collect())
            },
            palette: (0..=u8::MAX).map(|grey| Rgb(grey, grey, grey)).collect(),
            levels,
            legend: Legend { title: String::new(), key: Key::Swatches(Vec::new()), caveat: None },
        };
        let mut image = Pixmap::filled(24, 16, [0; 4]);
        layer.paint(&mut image, &layout, Transform::scaling(scale), 1.0);
        let pixels = image.as_bytes().as_chunks().0.iter();
        pixels.map(|&[grey, _, _, alpha]| (alpha > 0).then_some(grey)).collect()
    }

    #[test]
    fn the_neutral_value_stays_in_the_middle_and_the_legend_owns_up_to_clipping() {
        let field =
            Field { neutral: Some(0.0), ..Field::new("", "", vec![-4.0, -0.5, 0.0, 0.5, 1.0]) };
        let layer = Layer::new(&Shading::Field(field), Look { low: Some(-1.0), ..Look::default() });
        assert_eq!(layer.levels, [0, 64, 128, 191, 255]);
        let ticks = ["≤ -1.000", "0", "1.000"].map(String::from);
        assert_eq!(
            layer.legend.key,
            Key::Ramp { colours: ColourMap::Diverging, ticks, ends: None }
        );
    }

    #[test]
    fn a_patch_smaller_than_a_pixel_is_still_seen() {
        let pixels = painted(&[(100, 0, 7)], 1.0, true, 0.05);
        assert_eq!(pixels.iter().flatten().count(), 1);
        assert_eq!(pixels[5], Some(7));
    }

    #[test]
    fn large_neighbours_are_parted_by_one_pixel() {
        let pixels = painted(&[(0, 0, 1), (1, 0, 2)], 1.0, true, 12.0);
        assert_eq!(pixels[10..13], [Some(1), None, Some(2)]);
    }

    proptest! {
        #[test]
        fn the_sweep_paints_what_asking_each_pixel_would(
            squares in prop::collection::vec((-8_i8..28, -8_i8..20, any::<u8>()), 1..40),
            side in 1_i8..10,
            is_averaged: bool,
        ) {
            let expected = (0..16).flat_map(|y| (0..24).map(move |x| (x, y))).map(|(x, y)| {
                let over: Vec<_> = (squares.iter())
                    .filter(|s| (s.0..s.0 + side).contains(&x) && (s.1..s.1 + side).contains(&y))
                    .map(|s| f64::from(s.2))
                    .collect();
                let highest = over.iter().copied().reduce(f64::max)?;
                let mean = over.iter().sum::<f64>() / over.len() as f64;
                Some(if is_averaged { mean.round() } else { highest } as u8)
            });
            prop_assert_eq!(painted(&squares, side.into(), is_averaged, 1.0), Vec::from_iter(expected));
        }
    }
}
