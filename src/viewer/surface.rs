//! The canvases of a pane.
//!
//! Nothing is painted while the camera moves. The last sharp picture is moved by a CSS transform
//! instead, over a coarse picture of the whole slide that fills in what it does not cover. So a
//! frame costs the same for any number of patches, with or without a GPU.

use std::time::Duration;

use leptos::html::Canvas;
use leptos::prelude::*;
use milscope_core::camera::Camera;
use milscope_core::geometry::{Transform, Vec2};
use milscope_render::{Layer, Pixmap, paint};
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use super::View;

/// The longer side of the coarse picture, in pixels.
const OVERVIEW_SIZE: f64 = 1400.0;
/// How long the camera must rest before the sharp picture is painted again.
const REST: Duration = Duration::from_millis(100);

/// Shows `layer` through the view's camera.
#[component]
pub fn Surface(view: View, layer: Signal<Layer>, pixel_ratio: ReadSignal<f64>) -> impl IntoView {
    let (overview, detail) = (Picture::new(view, layer), Picture::new(view, layer));

    Effect::new(move || {
        layer.track();
        if let Some(layout) = &view.prediction().layout {
            let extent = layout.bounds().size();
            let size = extent * (OVERVIEW_SIZE / extent.x.max(extent.y));
            overview.paint(
                size,
                Camera::fitting(layout.bounds(), size).screen_from_slide(size),
                1.0,
            );
        }
    });

    let sharpen = move || {
        let (size, ratio) = (view.viewport.get_untracked(), pixel_ratio.get_untracked());
        detail.paint(size, untrack(|| view.screen_from_slide()), ratio);
    };
    Effect::new(move || {
        layer.track();
        view.viewport.track();
        pixel_ratio.track();
        sharpen();
    });

    let is_sharp = move || detail.css_from_slide.get() == view.screen_from_slide();
    Effect::new(move || {
        if !is_sharp() {
            let waiting = set_timeout_with_handle(sharpen, REST);
            on_cleanup(move || waiting.iter().for_each(TimeoutHandle::clear));
        }
    });

    view! {
        <canvas class="overview" node_ref=overview.canvas hidden=is_sharp style:transform=move || overview.transform()></canvas>
        <canvas class="detail" node_ref=detail.canvas style:transform=move || detail.transform()></canvas>
    }
}

/// A canvas, and the camera that it was painted through.
#[derive(Clone, Copy)]
struct Picture {
    view: View,
    layer: Signal<Layer>,
    canvas: NodeRef<Canvas>,
    css_from_slide: RwSignal<Transform>,
}

impl Picture {
    fn new(view: View, layer: Signal<Layer>) -> Self {
        Self {
            view,
            layer,
            canvas: NodeRef::new(),
            css_from_slide: RwSignal::new(Transform::scaling(1.0)),
        }
    }

    /// Paints a picture of `size` CSS pixels, with `ratio` pixels of its own for each.
    fn paint(self, size: Vec2, css_from_slide: Transform, ratio: f64) {
        let prediction = self.view.prediction();
        let (Some(canvas), Some(layout)) = (self.canvas.get_untracked(), &prediction.layout) else {
            return;
        };
        let pixels = size * ratio;
        let mut image = Pixmap::filled(pixels.x.ceil() as usize, pixels.y.ceil() as usize, [0; 4]);
        let image_from_slide = Transform::scaling(ratio) * css_from_slide;
        paint(&mut image, layout, &self.layer.read_untracked(), image_from_slide);
        match put(&canvas, &image, ratio) {
            Ok(()) => self.css_from_slide.set(css_from_slide),
            Err(error) => leptos::logging::error!("the map could not be shown: {error:?}"),
        }
    }

    /// Moves the picture to where the camera is now.
    fn transform(self) -> String {
        let (now, then) = (self.view.screen_from_slide(), self.css_from_slide.get());
        if now == then {
            return "none".to_owned();
        }
        let Transform { scale, offset } = now * then.inverse();
        format!("translate({}px, {}px) scale({scale})", offset.x, offset.y)
    }
}

fn put(canvas: &HtmlCanvasElement, image: &Pixmap, ratio: f64) -> Result<(), JsValue> {
    let (width, height) = (image.width() as u32, image.height() as u32);
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    let (style, css_size) = (web_sys::HtmlElement::style(canvas), image.size() / ratio);
    style.set_property("width", &format!("{}px", css_size.x))?;
    style.set_property("height", &format!("{}px", css_size.y))?;

    let context = canvas.get_context("2d")?.ok_or("no 2D context")?;
    let data = ImageData::new_with_u8_clamped_array(Clamped(image.as_bytes()), width)?;
    context.unchecked_into::<CanvasRenderingContext2d>().put_image_data(&data, 0.0, 0.0)
}
