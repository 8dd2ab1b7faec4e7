//! A complete picture of a slide's result: title, maps and legends, as PNG.

use std::io::Write;

use milscope_core::attention::Scale;
use milscope_core::camera::Camera;
use milscope_core::colour::Rgb;
use milscope_core::geometry::{Transform, Vec2};
use milscope_core::layout::Layout;
use milscope_core::prediction::Prediction;
use milscope_core::words;

use crate::text::Style;
use crate::{Key, Layer, Legend, Pixmap, paint};

const MARGIN: usize = 48;
const HEADER: usize = 160;
const FOOTER: usize = 170;
/// The width of a map, and its greatest height.
const PANE: usize = 1200;
const RAMP: [usize; 2] = [512, 22];

const TITLE: Style = Style { size: 36.0, colour: Rgb(24, 28, 35) };
const BODY: Style = Style { size: 24.0, colour: Rgb(72, 80, 92) };

/// Draws one branch's attention, after the ground truth if there is any. A slide without
/// coordinates has no figure.
pub fn draw(prediction: &Prediction, branch: usize, scale: Scale) -> Option<Pixmap> {
    let layout = prediction.layout.as_ref()?;
    let truth = prediction.patch_labels.as_deref().map(Layer::ground_truth);
    let attention = Layer::attention(prediction, branch, scale);
    let layers: Vec<_> = truth.into_iter().chain([attention]).collect();

    let extent = layout.bounds().size();
    let map_height = ((PANE as f64 * extent.y / extent.x).ceil() as usize).clamp(1, PANE);
    let width = MARGIN + layers.len() * (PANE + MARGIN);
    let mut image = Pixmap::filled(width, HEADER + map_height + FOOTER, [u8::MAX; 4]);

    TITLE.write(&mut image, [MARGIN, 40], &prediction.name);
    BODY.write(&mut image, [MARGIN, 90], &caption(prediction));
    for (index, layer) in layers.iter().enumerate() {
        let left = MARGIN + index * (PANE + MARGIN);
        paint(&mut image, layout, layer, placement(layout, left, map_height));
        draw_legend(&mut image, [left, HEADER + map_height + 36], layer.legend());
    }
    Some(image)
}

/// Encodes an image as PNG.
pub fn write_png(image: &Pixmap, out: impl Write) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(out, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_bytes())?;
    writer.finish()
}

fn caption(prediction: &Prediction) -> String {
    let verdict = prediction.verdict().map(|(title, figure)| format!("{title}, {figure}"));
    let label = prediction.facts.label.as_ref().map(|label| format!("labelled {label}"));
    let rest = [words::patches(prediction.patches()), "research use only".to_owned()];
    Vec::from_iter(verdict.into_iter().chain(label).chain(rest)).join("  ·  ")
}

/// Fits the slide into the pane that starts at column `left`.
fn placement(layout: &Layout, left: usize, height: usize) -> Transform {
    let pane = Vec2::new(PANE as f64, height as f64);
    let pane_from_slide = Camera::fitting(layout.bounds(), pane).screen_from_slide(pane);
    let offset = Vec2::new(left as f64, HEADER as f64);
    Transform { scale: 1.0, offset } * pane_from_slide
}

fn draw_legend(image: &mut Pixmap, [left, top]: [usize; 2], legend: &Legend) {
    BODY.write(image, [left, top], &legend.title);
    let top = top + 38;
    let [length, thickness] = RAMP;
    match &legend.key {
        Key::Ramp { colours, ticks } => {
            fill(image, [left, top], RAMP, |x| colours[x * colours.len() / length]);
            for (halves, tick) in ticks.iter().enumerate() {
                let x = left + (length - BODY.width(tick)) * halves / 2;
                BODY.write(image, [x, top + thickness + 6], tick);
            }
        }
        Key::Swatches(swatches) => {
            let mut x = left;
            for (colour, meaning) in swatches {
                fill(image, [x, top], [thickness; 2], |_| *colour);
                BODY.write(image, [x + thickness + 8, top], meaning);
                x += thickness + BODY.width(meaning) + 24;
            }
        }
    }
}

/// Fills a rectangle, giving each of its columns a colour.
fn fill(
    image: &mut Pixmap,
    [left, top]: [usize; 2],
    [width, height]: [usize; 2],
    colour: impl Fn(usize) -> Rgb,
) {
    for row in image.rows_mut().skip(top).take(height) {
        for (x, pixel) in row.iter_mut().skip(left).take(width).enumerate() {
            *pixel = colour(x).to_rgba();
        }
    }
}
