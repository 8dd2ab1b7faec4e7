//! A complete picture of a slide's result: title, maps, legends and scale bar, as PNG.
//!
//! It is drawn and encoded a strip at a time, which stays in the processor's cache.

use std::io::{self, Write};

use milscope_core::camera::Camera;
use milscope_core::colour::Rgb;
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_render::{Figure, Key, Layer, Paint, Pixmap, ScaleBar, paint_picture};
use milscope_slides::{Glimpse, Slide};

use crate::text::{BODY, TITLE};
use crate::{Error, legend};

const MARGIN: usize = 80;
const HEADER: usize = 250;
/// The width of a map, and its greatest height: 17 cm at 300 dots an inch, a journal's full width.
const PANE: usize = 2000;
const PIXELS_PER_METRE: u32 = 11_811;
/// The most maps side by side.
const COLUMNS: usize = 3;
/// The figure's pixels to one of a screen's, for the width of lines.
const PEN: f64 = 3.0;
/// The height of a strip of the maps. The last is high enough for the scale bar.
const STRIP: usize = 125;
const WHITE: [u8; 4] = [u8::MAX; 4];

/// As much of the picture that a figure names as it shows, if it names one.
pub fn tissue(figure: &Figure, picture: &Slide) -> milscope_slides::Result<Option<Glimpse>> {
    let Maps { height, map_from_slide, .. } = Maps::new(figure, None);
    let glimpse = |(_, slide_from_picture): &(_, Transform)| {
        let picture_from_map = (map_from_slide * *slide_from_picture).inverse();
        let map = Rect::of_size(Vec2::new(PANE as f64, height as f64));
        picture.glimpse(picture_from_map.rect(map), picture_from_map.scale)
    };
    figure.picture.as_ref().map(glimpse).transpose()
}

/// Writes a figure, over its [`tissue`].
pub fn write(figure: &Figure, picture: Option<&Glimpse>, out: impl Write) -> Result<(), Error> {
    let maps = Maps::new(figure, picture);
    let outlines = Key::of_outlines(figure.annotations.as_deref(), figure.region.is_some());
    let legends = Vec::from_iter(
        figure.layers.iter().map(|layer| legend::draw(layer.legend(), outlines.as_ref(), PANE)),
    );
    let footer = legends.iter().map(Pixmap::height).max().unwrap_or(0) + 3 * MARGIN / 2;
    let rows = figure.layers.len().div_ceil(COLUMNS).max(1);
    let columns = figure.layers.len().div_ceil(rows).max(1);
    let (width, height) = (left_of(columns), HEADER + rows * (maps.height + footer));

    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let (xppu, yppu, unit) = (PIXELS_PER_METRE, PIXELS_PER_METRE, png::Unit::Meter);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit }));
    let mut file = encoder.write_header()?;
    let mut pixels = file.stream_writer_with_size(1 << 16)?;
    let mut strip = |height, draw: &dyn Fn(&mut Pixmap)| -> io::Result<()> {
        let mut strip = Pixmap::filled(width, height, WHITE);
        draw(&mut strip);
        pixels.write_all(strip.as_bytes())
    };

    strip(HEADER, &|strip| {
        TITLE.write(strip, [MARGIN, 60], &figure.title);
        BODY.write(strip, [MARGIN, 145], &figure.caption);
    })?;
    for (layers, legends) in figure.layers.chunks(columns).zip(legends.chunks(columns)) {
        for bottom in
            (0..maps.height.div_ceil(STRIP)).rev().map(|below| maps.height - below * STRIP)
        {
            let top = bottom.saturating_sub(STRIP);
            strip(bottom - top, &|strip| maps.draw(layers, top, strip))?;
        }
        strip(footer, &|strip| {
            for (column, legend) in legends.iter().enumerate() {
                strip.paste(legend, [left_of(column), MARGIN / 2]);
            }
        })?;
    }
    pixels.finish()?;
    Ok(file.finish()?)
}

fn left_of(column: usize) -> usize {
    MARGIN + column * (PANE + MARGIN)
}

/// What all the maps of a figure share.
struct Maps<'a> {
    figure: &'a Figure,
    picture: Option<(&'a Glimpse, Transform)>,
    height: usize,
    map_from_slide: Transform,
}

impl<'a> Maps<'a> {
    fn new(figure: &'a Figure, picture: Option<&'a Glimpse>) -> Self {
        let extent = figure.window.size();
        let height = ((PANE as f64 * extent.y / extent.x).ceil() as usize).clamp(PANE / 10, PANE);
        let size = Vec2::new(PANE as f64, height as f64);
        let map_from_slide = Camera::fitting(figure.window, size).screen_from_slide(size);
        let picture = picture.zip(figure.picture.as_ref().map(|(_, placement)| *placement));
        Self { figure, picture, height, map_from_slide }
    }

    /// Draws maps side by side on `strip`, from their row `top` down.
    fn draw(&self, layers: &[Layer], top: usize, strip: &mut Pixmap) {
        let Figure { layout, opacity, annotations, region, .. } = self.figure;
        let strip_from_slide =
            Transform::shift(Vec2::new(0.0, -(top as f64))) * self.map_from_slide;
        let rows = strip.height();
        let sheet = |ink: &dyn Paint| {
            let mut sheet = Pixmap::filled(PANE, rows, [0; 4]);
            ink.paint(&mut sheet, layout, strip_from_slide, PEN);
            sheet
        };
        let tissue = self.picture.map(|(Glimpse { image, slide_from_image }, placement)| {
            let mut tissue = Pixmap::filled(PANE, rows, WHITE);
            paint_picture(
                image.as_chunks().0,
                image.width() as usize,
                &mut tissue,
                strip_from_slide * placement * *slide_from_image,
            );
            tissue
        });
        let outlines =
            [annotations.as_deref().map(|ink| sheet(ink)), region.as_ref().map(|ink| sheet(ink))];
        let bar = ScaleBar::fitting(layout, self.map_from_slide.scale, PANE as f64 / 5.0);
        let bar = bar.filter(|_| top + rows == self.height).as_ref().map(draw_scale_bar);

        for (column, layer) in layers.iter().enumerate() {
            let corner = [left_of(column), 0];
            if let Some(tissue) = &tissue {
                strip.paste(tissue, corner);
            }
            strip.overlay(&sheet(layer), corner, *opacity);
            for outlines in outlines.iter().flatten() {
                strip.overlay(outlines, corner, 1.0);
            }
            if let Some(bar) = &bar {
                strip.paste(bar, [corner[0] + 20, 5]);
            }
        }
    }
}

fn draw_scale_bar(ScaleBar { pixels, label }: &ScaleBar) -> Pixmap {
    const PADDING: usize = 20;

    let length = pixels.round() as usize;
    let mut plate = Pixmap::filled(length.max(BODY.width(label)) + 2 * PADDING, 100, WHITE);
    BODY.write(&mut plate, [PADDING, 14], label);
    plate.paste(&Pixmap::filled(length, 12, Rgb(0, 0, 0).to_rgba()), [PADDING, 68]);
    plate
}
