//! Cells, outlined or filled.

use milscope_core::colour::Rgb;
use milscope_core::geometry::{Rect, Transform};
use milscope_core::ihc::{Call, Census};
use milscope_core::layout::Layout;

use crate::{Paint, Pixmap, Rgba};

/// DeepLIIF's colour for a call. It leaves out what is not counted.
pub fn call_colour(call: Call) -> Rgb {
    match call {
        Call::Positive => Rgb(255, 0, 0),
        Call::Negative => Rgb(0, 0, 255),
        Call::Ignored => Rgb(128, 128, 128),
    }
}

/// The colours within a cell and around it, given its call and whether that is the user's. `None` leaves it out.
pub type CellStyle = fn(Call, bool) -> Option<[Rgba; 2]>;

/// As in DeepLIIF's `SegOverlaid`. A cell that the user has corrected is tinted too.
pub const OUTLINED: CellStyle = |call, is_corrected| {
    let colour @ Rgb(red, green, blue) = call_colour(call);
    (call != Call::Ignored || is_corrected)
        .then_some([[red, green, blue, if is_corrected { 110 } else { 0 }], colour.to_rgba()])
};

/// As in its `SegRefined`.
pub const FILLED: CellStyle = |call, _| {
    (call != Call::Ignored).then(|| [call_colour(call), Rgb(0, 255, 0)].map(Rgb::to_rgba))
};

/// Paints cells on a transparent image, with outlines that are `width` of its pixels wide and lie outside them.
pub fn paint_cells(
    census: &Census,
    style: CellStyle,
    image: &mut Pixmap,
    image_from_slide: Transform,
    width: f64,
) {
    let in_view = image_from_slide.inverse().rect(Rect::of_size(image.size()).grown(width));
    let cells = census.each().filter(|(cell, ..)| cell.bounds.meets(in_view));
    for (part, margin) in [(1, width), (0, 0.0)] {
        for (cell, colours) in cells
            .clone()
            .filter_map(|(cell, call, is_corrected)| Some((cell, style(call, is_corrected)?)))
        {
            for span in &cell.spans {
                let Rect { min, max } = image_from_slide.rect(span.rect()).grown(margin);
                let [columns, rows] =
                    [(min.x, max.x, image.width()), (min.y, max.y, image.height())].map(
                        |(from, to, limit)| {
                            ((from + 0.5) as usize).min(limit)..((to + 0.5) as usize).min(limit)
                        },
                    );
                rows.for_each(|row| image.row_mut(row)[columns.clone()].fill(colours[part]));
            }
        }
    }
}

/// Outlines, which thin out as cells shrink on screen.
impl Paint for Census {
    fn paint(&self, image: &mut Pixmap, _: &Layout, image_from_slide: Transform, pen: f64) {
        paint_cells(
            self,
            OUTLINED,
            image,
            image_from_slide,
            (1.5 * image_from_slide.scale).min(2.0 * pen).round().max(1.0),
        );
    }
}
