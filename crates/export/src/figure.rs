//! A complete picture of a slide's result: title, maps, legends and scale bar, as PNG.

use std::io::Write;

use milscope_core::camera::Camera;
use milscope_core::colour::Rgb;

use milscope_render::{Figure, Key, Layer, Paint, Pixmap, ScaleBar};

use crate::text::{BODY, TITLE};
use crate::{Error, Picture, legend};

const MARGIN: usize = 80;
const HEADER: usize = 250;
/// The width of a map, and its greatest height: 17 cm at 300 dots an inch, a journal's full width.
const PANE: usize = 2000;
const PIXELS_PER_METRE: u32 = 11_811;
/// The most maps side by side.
const COLUMNS: usize = 3;
/// The figure's pixels to one of a screen's, for the width of lines.
const PEN: f64 = 3.0;
const WHITE: [u8; 4] = [u8::MAX; 4];

/// Writes a figure. `picture` is the one that it names, decoded.
pub fn write(figure: &Figure, picture: Option<&Picture>, out: impl Write) -> Result<(), Error> {
    let image = draw(figure, picture);
    let mut encoder = png::Encoder::new(out, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let (xppu, yppu, unit) = (PIXELS_PER_METRE, PIXELS_PER_METRE, png::Unit::Meter);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_bytes())?;
    Ok(writer.finish()?)
}

fn draw(figure: &Figure, picture: Option<&Picture>) -> Pixmap {
    let maps = Maps::new(figure, picture);
    let outlines = Key::of_outlines(figure.annotations.as_deref(), figure.region.is_some());
    let legends =
        figure.layers.iter().map(|layer| legend::draw(layer.legend(), outlines.as_ref(), PANE));
    let legends = Vec::from_iter(legends);

    let legend_top = maps.ground.height() + MARGIN / 2;
    let row_height = legend_top + legends.iter().map(Pixmap::height).max().unwrap_or(0) + MARGIN;
    let rows = figure.layers.len().div_ceil(COLUMNS).max(1);
    let columns = figure.layers.len().div_ceil(rows);
    let mut image =
        Pixmap::filled(MARGIN + columns * (PANE + MARGIN), HEADER + rows * row_height, WHITE);

    TITLE.write(&mut image, [MARGIN, 60], &figure.title);
    BODY.write(&mut image, [MARGIN, 145], &figure.caption);
    for (index, (layer, legend)) in figure.layers.iter().zip(&legends).enumerate() {
        let [x, y] =
            [MARGIN + index % columns * (PANE + MARGIN), HEADER + index / columns * row_height];
        image.overlay(&maps.draw(layer), [x, y], 1.0);
        image.overlay(legend, [x, y + legend_top], 1.0);
    }
    image
}

/// What all the maps of a figure share.
struct Maps<'a> {
    figure: &'a Figure,
    camera: Camera,
    /// The tissue, or plain white.
    ground: Pixmap,
}

impl<'a> Maps<'a> {
    fn new(figure: &'a Figure, picture: Option<&Picture>) -> Self {
        let extent = figure.window.size();
        let height = ((PANE as f64 * extent.y / extent.x).ceil() as usize).clamp(PANE / 10, PANE);
        let mut ground = Pixmap::filled(PANE, height, WHITE);
        let camera = Camera::fitting(figure.window, ground.size());
        if let Some((picture, (_, slide_from_picture))) = picture.zip(figure.picture.as_ref()) {
            let image_from_slide = camera.screen_from_slide(ground.size());
            picture.paint(&mut ground, image_from_slide * *slide_from_picture);
        }
        Self { figure, camera, ground }
    }

    fn draw(&self, layer: &Layer) -> Pixmap {
        let Figure { layout, opacity, annotations, region, .. } = self.figure;
        let mut map = self.ground.clone();
        let mut lay = |ink: &dyn Paint, opacity| {
            let mut sheet = Pixmap::filled(map.width(), map.height(), [0; 4]);
            ink.paint(&mut sheet, layout, self.camera.screen_from_slide(map.size()), PEN);
            map.overlay(&sheet, [0, 0], opacity);
        };
        lay(layer, *opacity);
        if let Some(annotations) = annotations {
            lay(&**annotations, 1.0);
        }
        if let Some(region) = region {
            lay(region, 1.0);
        }
        if let Some(bar) = ScaleBar::fitting(layout, self.camera.zoom, PANE as f64 / 5.0) {
            draw_scale_bar(&mut map, &bar);
        }
        map
    }
}

fn draw_scale_bar(map: &mut Pixmap, ScaleBar { pixels, label }: &ScaleBar) {
    const PADDING: usize = 20;

    let length = pixels.round() as usize;
    let mut plate = Pixmap::filled(length.max(BODY.width(label)) + 2 * PADDING, 100, WHITE);
    BODY.write(&mut plate, [PADDING, 14], label);
    plate.overlay(&Pixmap::filled(length, 12, Rgb(0, 0, 0).to_rgba()), [PADDING, 68], 1.0);
    map.overlay(&plate, [PADDING, map.height() - plate.height() - PADDING], 1.0);
}
