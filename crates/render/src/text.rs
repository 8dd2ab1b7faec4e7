//! Single lines of text in figures.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use milscope_core::colour::Rgb;

use crate::Pixmap;

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid")
});

/// How text looks.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// The line's height in pixels.
    pub size: f32,
    pub colour: Rgb,
}

impl Style {
    /// The width of `text` in pixels.
    pub fn width(self, text: &str) -> usize {
        let font = FONT.as_scaled(self.size);
        let advances = text.chars().map(|c| font.h_advance(font.glyph_id(c)));
        advances.sum::<f32>().ceil() as usize
    }

    /// Writes `text` with the top-left corner of its line at `[x, y]`.
    pub fn write(self, image: &mut Pixmap, [x, y]: [usize; 2], text: &str) {
        let font = FONT.as_scaled(self.size);
        let mut rows: Vec<_> = image.rows_mut().collect();
        let mut pen = point(x as f32, y as f32 + font.ascent());
        for id in text.chars().map(|c| font.glyph_id(c)) {
            if let Some(outline) = font.outline_glyph(id.with_scale_and_position(self.size, pen)) {
                let corner = outline.px_bounds().min;
                outline.draw(|dx, dy, coverage| {
                    let row = rows.get_mut(corner.y as usize + dy as usize);
                    let pixel = row.and_then(|row| row.get_mut(corner.x as usize + dx as usize));
                    for (old, new) in pixel.into_iter().flatten().zip(self.colour.to_rgba()) {
                        let change = (f32::from(new) - f32::from(*old)) * coverage.min(1.0);
                        *old = (f32::from(*old) + change).round() as u8;
                    }
                });
            }
            pen.x += font.h_advance(id);
        }
    }
}
