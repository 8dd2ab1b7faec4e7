//! Pictures of many channels, and the windows that slide over them.

use std::ops::Range;

use crate::Matrix;
use crate::blocks::Input;

/// Some pictures of one size, in which a pixel's channels lie side by side.
#[derive(Clone, Copy, Debug)]
pub struct Images<'a> {
    /// Without gaps.
    pub values: &'a [f32],
    /// `[pictures, rows, columns, channels]`.
    pub shape: [usize; 4],
}

/// A rectangle that slides over a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its rows and columns.
    pub size: [usize; 2],
    /// From one place to the next.
    pub stride: usize,
    /// How far it reaches beyond the top and the bottom, and beyond each side.
    pub padding: [usize; 2],
}

impl Window {
    /// Each pixel alone.
    pub const POINT: Self = Self::square(1, 1, 0);
    /// Each pixel with its eight neighbours.
    pub const AROUND: Self = Self::square(3, 1, 1);
    /// Halves the rows and the columns.
    pub const HALVING: Self = Self::square(2, 2, 0);

    /// One that is alike along both axes.
    pub const fn square(size: usize, stride: usize, padding: usize) -> Self {
        Self { size: [size; 2], stride, padding: [padding; 2] }
    }

    /// The number of pixels that it covers.
    pub fn taps(self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The shape of a result with so many `channels` at each place over pictures of a `shape`.
    pub fn over(self, [pictures, rows, columns, _]: [usize; 4], channels: usize) -> [usize; 4] {
        let places = |axis: usize, length| {
            (length + 2 * self.padding[axis] - self.size[axis]) / self.stride + 1
        };
        [pictures, places(0, rows), places(1, columns), channels]
    }

    /// At a stride of 1, the one that takes the size of its result back to that of its input.
    pub(crate) fn turned(self) -> Self {
        Self { padding: [0, 1].map(|axis| self.size[axis] - 1 - self.padding[axis]), ..self }
    }

    /// The pixels that it covers at a `place` along an `axis`, and how many it lacks before them.
    #[inline(always)]
    pub(crate) fn cover(self, axis: usize, place: usize, length: usize) -> (Range<usize>, usize) {
        let (start, padding) = (place * self.stride, self.padding[axis]);
        let end = (start + self.size[axis] - padding).min(length);
        (start.saturating_sub(padding)..end, padding.saturating_sub(start))
    }
}

impl<'a> Images<'a> {
    /// The channels of some pixels of a row.
    #[inline(always)]
    pub(crate) fn pixels(self, picture: usize, row: usize, columns: Range<usize>) -> &'a [f32] {
        let [_, height, width, channels] = self.shape;
        &self.values[((picture * height + row) * width + columns.start) * channels..]
            [..columns.len() * channels]
    }
}

/// A matrix with a row for each place of a window, which holds all that it covers there.
#[derive(Clone, Copy)]
pub(crate) struct Unfolded<'a>(pub Images<'a>, pub Window);

impl Input for Unfolded<'_> {
    fn rows(self) -> usize {
        self.1.over(self.0.shape, 1).iter().product()
    }

    fn block<'a>(
        self,
        places: Range<usize>,
        terms: Range<usize>,
        spare: &'a mut Vec<f32>,
    ) -> Matrix<'a>
    where
        Self: 'a,
    {
        let Self(images @ Images { shape: [_, height, width, channels], .. }, window) = self;
        if window == Window::POINT {
            return Matrix::new(images.values, channels).part(places, terms);
        }
        let ([_, rows, columns, _], line) =
            (window.over(images.shape, 1), window.size[1] * channels);
        spare.clear();
        spare.resize(places.len() * terms.len(), 0.0);
        for (place, target) in places.zip(spare.chunks_mut(terms.len())) {
            let (down, above) = window.cover(0, place / columns % rows, height);
            let (across, left) = window.cover(1, place % columns, width);
            for (y, start) in down.zip((above * line + left * channels..).step_by(line)) {
                let pixels = images.pixels(place / columns / rows, y, across.clone());
                let wanted = start.max(terms.start)..terms.end.min(start + pixels.len());
                if !wanted.is_empty() {
                    target[wanted.start - terms.start..][..wanted.len()]
                        .copy_from_slice(&pixels[wanted.start - start..][..wanted.len()]);
                }
            }
        }
        Matrix::new(spare, terms.len())
    }
}
