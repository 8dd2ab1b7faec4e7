//! From pixels in memory to a canvas.

use milscope_render::Pixmap;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

pub fn context(canvas: &HtmlCanvasElement) -> Result<CanvasRenderingContext2d, JsValue> {
    Ok(canvas.get_context("2d")?.ok_or("no 2D context")?.unchecked_into())
}

/// Gives a canvas a size, leaving its memory alone if it has that size.
pub fn resize(canvas: &HtmlCanvasElement, [width, height]: [usize; 2]) {
    if [canvas.width(), canvas.height()] != [width as u32, height as u32] {
        canvas.set_width(width as u32);
        canvas.set_height(height as u32);
    }
}

/// Replaces a canvas's pixels from row `top` down.
pub fn put(canvas: &HtmlCanvasElement, image: &Pixmap, top: usize) -> Result<(), JsValue> {
    let data =
        ImageData::new_with_u8_clamped_array(Clamped(image.as_bytes()), image.width() as u32)?;
    context(canvas)?.put_image_data(&data, 0.0, top as f64)
}
