//! Text in figures.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use milscope_core::colour::Rgb;
use milscope_render::Pixmap;

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid")
});

pub(crate) const TITLE: Style = Style { size: 64.0, colour: Rgb(24, 28, 35) };
pub(crate) const HEADING: Style = Style { size: 44.0, ..TITLE };
pub(crate) const BODY: Style = Style { size: 42.0, colour: Rgb(72, 80, 92) };

/// How text looks.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// The line's height in pixels.
    size: f32,
    colour: Rgb,
}

impl Style {
    /// The width of `text` in pixels.
    pub fn width(self, text: &str) -> usize {
        let font = FONT.as_scaled(self.size);
        let advances = text.chars().map(|c| font.h_advance(font.glyph_id(c)));
        advances.sum::<f32>().ceil() as usize
    }

    /// Breaks `text` between words into lines of at most `width`.
    pub fn wrap(self, text: &str, width: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_inclusive(' ') {
            match lines.last_mut() {
                Some(line) if self.width(line) + self.width(word) <= width => line.push_str(word),
                _ => lines.push(word.to_owned()),
            }
        }
        lines
    }

    /// Writes `text` with the top-left corner of its line at `[x, y]`.
    pub fn write(self, image: &mut Pixmap, [x, y]: [usize; 2], text: &str) {
        let font = FONT.as_scaled(self.size);

        let mut pen = point(x as f32, y as f32 + font.ascent());
        for id in text.chars().map(|c| font.glyph_id(c)) {
            if let Some(outline) = font.outline_glyph(id.with_scale_and_position(self.size, pen)) {
                let corner = outline.px_bounds().min;
                outline.draw(|dx, dy, coverage| {
                    let [x, y] = [corner.x as usize + dx as usize, corner.y as usize + dy as usize];
                    if let Some(pixel) = image.pixel_mut(x, y) {
                        Pixmap::tint(pixel, self.colour.to_rgba(), coverage.min(1.0));
                    }
                });
            }
            pen.x += font.h_advance(id);
        }
    }
}
