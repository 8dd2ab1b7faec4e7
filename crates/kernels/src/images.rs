//! Pictures of many channels, and the windows that slide over them.

use std::ops::Range;

use crate::Matrix;
use crate::blocks::Input;
use crate::machine::{share, vectorised};

/// Some pictures of one size, in which a pixel's channels lie side by side.
#[derive(Clone, Copy, Debug)]
pub struct Images<'a> {
    /// Without gaps.
    pub values: &'a [f32],
    /// `[pictures, rows, columns, channels]`.
    pub shape: [usize; 4],
}

/// A square that slides over a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its side.
    pub size: usize,
    /// From one place to the next.
    pub stride: usize,
    /// How far it reaches beyond each edge.
    pub padding: usize,
}

impl Window {
    /// Each pixel alone.
    pub const POINT: Self = Self { size: 1, stride: 1, padding: 0 };

    /// The shape of a result with so many `channels` at each place over pictures of a `shape`.
    pub fn over(self, [pictures, rows, columns, _]: [usize; 4], channels: usize) -> [usize; 4] {
        let places = |length| (length + 2 * self.padding - self.size) / self.stride + 1;
        [pictures, places(rows), places(columns), channels]
    }

    /// The pixels that it covers at a `place` along an axis, and how many it lacks before them.
    #[inline(always)]
    pub(crate) fn cover(self, place: usize, length: usize) -> (Range<usize>, usize) {
        let start = place * self.stride;
        let end = (start + self.size - self.padding).min(length);
        (start.saturating_sub(self.padding)..end, self.padding.saturating_sub(start))
    }
}

impl<'a> Images<'a> {
    /// Each channel's largest value in each place of a window.
    pub fn max_pool(self, window: Window) -> Vec<f32> {
        let [_, height, width, channels] = self.shape;
        let shape @ [_, rows, columns, _] = window.over(self.shape, channels);
        let mut output = vec![f32::NEG_INFINITY; shape.iter().product()];
        share(
            self.values.len(),
            output.chunks_mut(columns * channels).enumerate(),
            |(row, output)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (column, maxima) in output.chunks_mut(channels).enumerate() {
                            for y in window.cover(row % rows, height).0 {
                                let pixels =
                                    self.pixels(row / rows, y, window.cover(column, width).0);
                                for pixel in pixels.chunks(channels) {
                                    for (max, &value) in maxima.iter_mut().zip(pixel) {
                                        *max = if value > *max { value } else { *max };
                                    }
                                }
                            }
                        }
                    },
                );
            },
        );
        output
    }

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
        let ([_, rows, columns, _], line) = (window.over(images.shape, 1), window.size * channels);
        spare.clear();
        spare.resize(places.len() * terms.len(), 0.0);
        for (place, target) in places.zip(spare.chunks_mut(terms.len())) {
            let (down, above) = window.cover(place / columns % rows, height);
            let (across, left) = window.cover(place % columns, width);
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
