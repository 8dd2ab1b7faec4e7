//! A legend, typeset for a figure.

use milscope_core::colour::Rgb;
use milscope_render::{Key, Legend, Pixmap};

use crate::text::{BODY, HEADING};

const LINE: usize = 56;
const RAMP: [usize; 2] = [1000, 36];

/// A strip `width` wide with a layer's legend, and the key of any `outlines` over it.
pub(crate) fn draw(legend: &Legend, outlines: Option<&Key>, width: usize) -> Pixmap {
    let mut lines = Lines { width, drawn: Vec::new() };
    for text in HEADING.wrap(&legend.title, width) {
        HEADING.write(lines.next(), [0, 0], &text);
    }
    lines.key(&legend.key, "");
    if let Some(key) = outlines {
        lines.key(key, "Outlines:");
    }
    for text in legend.caveat.iter().flat_map(|caveat| BODY.wrap(caveat, width)) {
        BODY.write(lines.next(), [0, 0], &text);
    }

    let mut strip = Pixmap::filled(width, LINE * lines.drawn.len(), [u8::MAX; 4]);
    for (number, line) in lines.drawn.iter().enumerate() {
        strip.paste(line, [0, number * LINE]);
    }
    strip
}

struct Lines {
    width: usize,
    drawn: Vec<Pixmap>,
}

impl Lines {
    fn next(&mut self) -> &mut Pixmap {
        self.drawn.push_mut(Pixmap::filled(self.width, LINE, [u8::MAX; 4]))
    }

    fn key(&mut self, key: &Key, heading: &str) {
        let [length, thickness] = RAMP;
        match key {
            Key::Ramp { colours, ticks, ends } => {
                let line = self.next();
                for x in 0..length {
                    block(line, x, 1, colours.at(x as f64 / (length - 1) as f64));
                }
                self.spread(ticks);
                if let Some(ends) = ends {
                    self.spread(ends);
                }
            }
            Key::Swatches(swatches) => {
                let (width, mut line) = (self.width, self.next());
                BODY.write(line, [0, 0], heading);
                let mut x = BODY.width(heading) + if heading.is_empty() { 0 } else { thickness };
                for (colour, meaning) in swatches {
                    let needed = 3 * thickness / 2 + BODY.width(meaning);
                    if x > 0 && x + needed > width {
                        (x, line) = (0, self.next());
                    }
                    block(line, x, thickness, *colour);
                    BODY.write(line, [x + 3 * thickness / 2, 0], meaning);
                    x += needed + thickness;
                }
            }
        }
    }

    /// Writes texts from one end of the ramp to the other.
    fn spread(&mut self, texts: &[String]) {
        let line = self.next();
        for (place, text) in texts.iter().enumerate() {
            let x = RAMP[0].saturating_sub(BODY.width(text)) * place / (texts.len() - 1);
            BODY.write(line, [x, 0], text);
        }
    }
}

fn block(line: &mut Pixmap, x: usize, width: usize, colour: Rgb) {
    line.paste(&Pixmap::filled(width, RAMP[1], colour.to_rgba()), [x, 4]);
}
