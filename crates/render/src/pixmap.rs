//! An image in memory.

use milscope_core::geometry::Vec2;

/// Red, green, blue and alpha.
pub type Rgba = [u8; 4];

/// RGBA pixels, row after row, as both `ImageData` and PNG take them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixmap {
    width: usize,
    height: usize,
    pixels: Vec<Rgba>,
}

impl Pixmap {
    /// An image of one colour, at least one pixel each way.
    pub fn filled(width: usize, height: usize, colour: Rgba) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        let pixels = vec![colour; width * height];
        Self { width, height, pixels }
    }

    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Width and height.
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width as f64, self.height as f64)
    }

    /// Four bytes for each pixel.
    pub fn as_bytes(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Rgba]> {
        self.pixels.chunks_exact_mut(self.width)
    }
}
