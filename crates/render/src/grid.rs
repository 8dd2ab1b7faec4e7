//! The borders between patches.

use milscope_core::geometry::Transform;
use milscope_core::layout::Layout;

use crate::sweep::Squares;
use crate::{Paint, Pixmap, Rgba};

const LINE: Rgba = [30, 20, 50, 120];

/// A thin line along the right and the bottom of each patch, and around them all.
pub struct Grid;

impl Paint for Grid {
    fn paint(&self, image: &mut Pixmap, layout: &Layout, image_from_slide: Transform, pen: f64) {
        let width = pen.round().max(1.0);
        let up_and_left = Transform::shift([-width; 2].into()) * image_from_slide;
        // Squares that are a line larger each way, less the same squares a line smaller.
        for (image_from_slide, gap, colour) in
            [(up_and_left, -width, LINE), (image_from_slide, width, [0; 4])]
        {
            Squares { layout, image_from_slide, gap }.sweep(
                image.extent(),
                |_| Some(0),
                |y, runs| {
                    for (columns, _) in runs {
                        image.row_mut(y)[columns.clone()].fill(colour);
                    }
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use milscope_core::geometry::Vec2;
    use milscope_core::layout::Unit;

    use super::*;

    #[test]
    fn two_patches_share_one_line_and_have_one_at_each_end() {
        let corners = vec![Vec2::new(2.0, 0.0), Vec2::new(6.0, 0.0)];
        let (layout, mut image) =
            (Layout::new(corners, Unit::Pixel, None), Pixmap::filled(12, 1, [0; 4]));
        Grid.paint(&mut image, &layout, Transform::scaling(1.0), 1.0);
        let lines = (0..12).filter(|&x| image.row_mut(0)[x] == LINE);
        assert_eq!(Vec::from_iter(lines), [1, 5, 9]);
    }
}
