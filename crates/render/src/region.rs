//! A selection of patches, outlined and hatched. A tint would change what their colours say.

use milscope_core::colour::SELECTED;
use milscope_core::geometry::{Transform, Vec2};
use milscope_core::layout::Layout;
use milscope_core::what_if::Selection;

use crate::sweep::Squares;
use crate::{Paint, Pixmap};

/// The distance between the lines of the hatching, in the reader's pixels.
const HATCHING: f64 = 9.0;

impl Paint for Selection {
    fn paint(&self, image: &mut Pixmap, layout: &Layout, image_from_slide: Transform, pen: f64) {
        // The mask reaches beyond the image, whose own edge is not the region's.
        let margin = (1.5 * pen).round().max(1.0) as usize;
        let [width, height] = image.extent().map(|side| side + 2 * margin);
        let image_from_slide = Transform::shift(Vec2::splat(margin as f64)) * image_from_slide;
        let mut mask = vec![false; width * height];
        let level = |patch| self.contains(patch).then_some(0);
        Squares { layout, image_from_slide, gap: 0.0 }.sweep([width, height], level, |y, runs| {
            for (columns, _) in runs {
                mask[y * width..][columns.clone()].fill(true);
            }
        });

        // The hatching keeps to the slide, so that bands and neighbouring views meet.
        let (period, origin) = ((HATCHING * pen).round() as i64, image_from_slide.offset);
        let phase = origin.x.floor() as i64 + origin.y.floor() as i64;
        for y in 0..image.height() {
            let [above, level, below] =
                [0, 1, 2].map(|step| &mask[(y + step * margin) * width..][..width]);
            for (x, pixel) in (margin..).zip(image.row_mut(y)).filter(|&(x, _)| level[x]) {
                let is_inner = [above, below].iter().all(|row| row[x - margin] && row[x + margin]);
                let is_hatched = || {
                    ((x + y).cast_signed() as i64 - phase).rem_euclid(period) < pen.ceil() as i64
                };
                if !is_inner || is_hatched() {
                    *pixel = SELECTED.to_rgba();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use milscope_core::layout::Unit;
    use milscope_core::what_if::selection;

    use super::*;

    #[test]
    fn neighbours_share_one_outline_that_the_images_edge_does_not_add_to() {
        let corners = (0..3).map(|x| Vec2::new(f64::from(4 * x), 0.0)).collect();
        let (layout, mut image) =
            (Layout::new(corners, Unit::Pixel, None), Pixmap::filled(10, 1, [0; 4]));
        selection(3, [0, 1]).paint(
            &mut image,
            &layout,
            Transform::shift(Vec2::new(0.0, -2.0)),
            0.5,
        );
        let alphas = Vec::from_iter(image.row_mut(0).iter().map(|pixel| pixel[3]));
        assert_eq!(
            alphas,
            [255, 0, 0, 0, 255, 0, 0, 255, 0, 0],
            "one line of hatching is between the two edges"
        );
    }
}
