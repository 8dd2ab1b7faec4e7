//! A canvas that is painted a band at a time, over as many frames as that takes.

use std::sync::Arc;

use leptos::html::Canvas;
use leptos::prelude::*;
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::layout::Layout;
use milscope_render::{Paint, Pixmap};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HtmlCanvasElement;

use crate::clock::{share_frame, use_up_frame};
use crate::widgets::{context, put, resize};

/// About the most pixels and the most patches in a band, which then takes a millisecond or so.
const BAND_PIXELS: usize = 120_000;
const BAND_PATCHES: usize = 10_000;

/// Something to paint, and the patches that it is about.
#[derive(Clone)]
pub struct Ink(pub Arc<dyn Paint>, pub Arc<Layout>);

impl PartialEq for Ink {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) && Arc::ptr_eq(&self.1, &other.1)
    }
}

/// What a plate shows.
#[derive(Clone, PartialEq)]
pub struct Print {
    pub ink: Ink,
    /// In CSS pixels.
    pub size: Vec2,
    pub css_from_slide: Transform,
    /// The plate's pixels to a CSS pixel.
    pub ratio: f64,
}

#[derive(Clone, Copy)]
pub struct Plate {
    pub canvas: NodeRef<Canvas>,
    /// Out of sight, so that a half-painted picture is never seen.
    draft: StoredValue<Option<HtmlCanvasElement>, LocalStorage>,
    pub print: RwSignal<Option<Print>>,
}

impl Print {
    /// The part of the slide that it covers.
    pub fn area(&self) -> Rect {
        self.css_from_slide.inverse().rect(Rect::of_size(self.size))
    }
}

impl Plate {
    pub fn new() -> Self {
        let draft = document().create_element("canvas").ok().map(JsCast::unchecked_into);
        Self {
            canvas: NodeRef::new(),
            draft: StoredValue::new_local(draft),
            print: RwSignal::default(),
        }
    }

    /// Paints it, unless it shows that already.
    pub async fn show(self, print: Print) {
        if self.print.read_untracked().as_ref() != Some(&print) {
            match self.paint(&print).await {
                Ok(()) => self.print.set(Some(print)),
                Err(error) => leptos::logging::error!("the map could not be shown: {error:?}"),
            }
        }
    }

    /// The CSS transform that moves it to where `screen_from_slide` has the slide.
    pub fn placed_for(self, screen_from_slide: Transform) -> String {
        let then = self.print.read().as_ref().map(|print| print.css_from_slide);
        match then.filter(|&then| then != screen_from_slide) {
            Some(then) => css_transform(screen_from_slide * then.inverse()),
            None => "none".to_owned(),
        }
    }

    async fn paint(
        self,
        Print { ink: Ink(ink, layout), size, css_from_slide, ratio }: &Print,
    ) -> Result<(), JsValue> {
        let draft = self.draft.get_value().ok_or("no canvas")?;
        let [width, height] = [size.x, size.y].map(|side| ((side * ratio).ceil() as usize).max(1));
        let bands =
            (width * height).div_ceil(BAND_PIXELS).max(layout.corners().len() / BAND_PATCHES);
        let rows = height.div_ceil(bands);
        resize(&draft, [width, height]);
        for top in (0..height).step_by(rows) {
            share_frame().await;
            let band_from_css = Transform { scale: *ratio, offset: Vec2::new(0.0, -(top as f64)) };
            let mut band = Pixmap::filled(width, rows, [0; 4]);
            ink.paint(&mut band, layout, band_from_css * *css_from_slide, *ratio);
            put(&draft, &band, top)?;
        }

        // The browser copies a canvas at the end of the frame in which it is drawn on.
        let is_large = bands > 2;
        if is_large {
            use_up_frame();
            share_frame().await;
            use_up_frame();
        }
        let canvas = self.canvas.get_untracked().ok_or("no canvas")?;
        resize(&canvas, [width, height]);
        let style = web_sys::HtmlElement::style(&canvas);
        style.set_property("width", &format!("{}px", width as f64 / ratio))?;
        style.set_property("height", &format!("{}px", height as f64 / ratio))?;
        let context = context(&canvas)?;
        context.set_global_composite_operation("copy")?;
        context.draw_image_with_html_canvas_element(&draft, 0.0, 0.0)
    }
}

pub fn css_transform(Transform { scale, offset }: Transform) -> String {
    format!("translate({}px, {}px) scale({scale})", offset.x, offset.y)
}
