//! Each channel's largest or mean value in each place of a window.

use crate::machine::{share, vectorised};
use crate::{Images, Window};

impl Images<'_> {
    /// The largest.
    pub fn max_pool(self, window: Window) -> Vec<f32> {
        self.pool(window, f32::NEG_INFINITY, |max, value| if value > max { value } else { max })
    }

    /// The mean, in which the padding counts as zeros.
    pub fn mean_pool(self, window: Window) -> Vec<f32> {
        let share = (window.taps() as f32).recip();
        self.pool(window, 0.0, |sum, value| sum + share * value)
    }

    /// The gradient of these values, given that of their `maxima`. As in PyTorch, the first of
    /// several equal values has it all.
    pub fn max_pool_backward(self, window: Window, maxima: &[f32], delta: &[f32]) -> Vec<f32> {
        let [_, height, width, channels] = self.shape;
        let ([_, rows, columns, _], size) = (window.over(self.shape, 1), height * width * channels);
        let mut gradient = vec![0.0; self.values.len()];
        let pooled = |all| <[f32]>::chunks(all, rows * columns * channels);
        let pictures = (self.values.chunks(size).zip(gradient.chunks_mut(size)))
            .zip(pooled(maxima).zip(pooled(delta)));
        share(self.values.len(), pictures, |((values, gradient), (maxima, delta))| {
            let mut left = vec![0.0; channels];
            let places = maxima.chunks(channels).zip(delta.chunks(channels)).enumerate();
            vectorised(
                #[inline(always)]
                || {
                    for (place, (maxima, delta)) in places {
                        left.copy_from_slice(delta);
                        for y in window.cover(0, place / columns, height).0 {
                            for x in window.cover(1, place % columns, width).0 {
                                let start = (y * width + x) * channels;
                                claim(&values[start..], maxima, &mut left, &mut gradient[start..]);
                            }
                        }
                    }
                },
            );
        });
        gradient
    }

    fn pool(self, window: Window, start: f32, join: impl Fn(f32, f32) -> f32 + Sync) -> Vec<f32> {
        let [_, height, width, channels] = self.shape;
        let shape @ [_, rows, columns, _] = window.over(self.shape, channels);
        let mut output = vec![start; shape.iter().product()];
        let lines = output.chunks_mut(columns * channels).enumerate();
        share(self.values.len(), lines, |(row, output)| {
            vectorised(
                #[inline(always)]
                || {
                    for (column, results) in output.chunks_mut(channels).enumerate() {
                        for y in window.cover(0, row % rows, height).0 {
                            let pixels =
                                self.pixels(row / rows, y, window.cover(1, column, width).0);
                            for pixel in pixels.chunks(channels) {
                                for (result, &value) in results.iter_mut().zip(pixel) {
                                    *result = join(*result, value);
                                }
                            }
                        }
                    }
                },
            );
        });
        output
    }
}

/// Moves what is `left` to a pixel's `gradient`, in the channels where it has the maximum.
#[inline(always)]
fn claim(pixel: &[f32], maxima: &[f32], left: &mut [f32], gradient: &mut [f32]) {
    for ((value, max), (left, gradient)) in
        pixel.iter().zip(maxima).zip(left.iter_mut().zip(gradient))
    {
        let claimed = if value >= max { *left } else { 0.0 };
        *gradient += claimed;
        *left -= claimed;
    }
}
