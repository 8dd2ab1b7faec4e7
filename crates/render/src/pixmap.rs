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

    /// Width and height, as counts.
    pub fn extent(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// One row's pixels.
    pub fn row_mut(&mut self, y: usize) -> &mut [Rgba] {
        &mut self.pixels[y * self.width..][..self.width]
    }

    /// One pixel, if it is within the image.
    pub fn pixel_mut(&mut self, x: usize, y: usize) -> Option<&mut Rgba> {
        (x < self.width && y < self.height).then(|| &mut self.pixels[y * self.width + x])
    }

    /// Lays another image over this one, which is opaque, with its top-left corner at `[x, y]`.
    pub fn overlay(&mut self, other: &Self, [x, y]: [usize; 2], opacity: f32) {
        for (y, row) in (y..self.height).zip(other.pixels.chunks(other.width)) {
            for (under, over) in
                self.row_mut(y)[x..].iter_mut().zip(row).filter(|(_, over)| over[3] > 0)
            {
                Self::tint(under, *over, opacity * f32::from(over[3]) / 255.0);
            }
        }
    }

    /// Moves a pixel's colour `share` of the way to another.
    pub fn tint(pixel: &mut Rgba, colour: Rgba, share: f32) {
        for (old, new) in pixel.iter_mut().zip(colour).take(3) {
            *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * share + 0.5) as u8;
        }
    }
}
