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

    /// Replaces pixels with those of another image, whose top-left corner is at `[x, y]`.
    pub fn paste(&mut self, other: &Self, corner: [usize; 2]) {
        for (under, over) in self.rows_under(other, corner) {
            under.copy_from_slice(over);
        }
    }

    /// Lays another image over this one, which is opaque, with its top-left corner at `[x, y]`.
    pub fn overlay(&mut self, other: &Self, corner: [usize; 2], opacity: f32) {
        for (under, over) in self.rows_under(other, corner) {
            if opacity < 1.0
                || over.iter().fold(false, |any, over| any | (1..u8::MAX).contains(&over[3]))
            {
                for (under, over) in under.iter_mut().zip(over).filter(|(_, over)| over[3] > 0) {
                    Self::tint(under, *over, opacity * f32::from(over[3]) / 255.0);
                }
            } else {
                // The usual case, which is vectorised.
                for (under, over) in under.iter_mut().zip(over) {
                    *under = if u32::from_le_bytes(*over) >> 24 == 0 { *under } else { *over };
                }
            }
        }
    }

    /// Moves a pixel's colour `share` of the way to another.
    pub fn tint(pixel: &mut Rgba, colour: Rgba, share: f32) {
        for (old, new) in pixel.iter_mut().zip(colour).take(3) {
            *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * share + 0.5) as u8;
        }
    }

    /// The rows of another image, each with the part of this one that it would cover.
    fn rows_under<'a>(
        &'a mut self,
        other: &'a Self,
        [x, y]: [usize; 2],
    ) -> impl Iterator<Item = (&'a mut [Rgba], &'a [Rgba])> {
        let width = other.width.min(self.width - x);
        let rows = self.pixels.chunks_mut(self.width).skip(y).zip(other.pixels.chunks(other.width));
        rows.map(move |(under, over)| (&mut under[x..][..width], &over[..width]))
    }
}
