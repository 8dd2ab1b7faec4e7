//! A transposed convolution: each pixel is multiplied out to a whole window, which is added to the result.

use crate::machine::vectorised;
use crate::matrix::spans;
use crate::{Activation, Images, Matrix, Window, dense};

/// Rows are taken together until they have this many pixels.
const PIXELS_AT_ONCE: usize = 1024;

/// The transpose of the [`Convolution`](crate::Convolution) that takes the result's shape to the input's.
#[derive(Clone, Copy, Debug)]
pub struct Transposed<'a> {
    /// A pixel for each place of the window.
    pub input: Images<'a>,
    /// How it slides over the result.
    pub window: Window,
    /// `[rows, columns, outputs, inputs]`.
    pub weight: &'a [f32],
    /// `[outputs]`.
    pub bias: &'a [f32],
    /// The rows and the columns of the result.
    pub size: [usize; 2],
    /// What comes last.
    pub activation: Activation,
}

impl Transposed<'_> {
    /// That of the result.
    pub fn shape(self) -> [usize; 4] {
        [self.input.shape[0], self.size[0], self.size[1], self.bias.len()]
    }

    /// The result.
    pub fn compute(self) -> Vec<f32> {
        let Images { values, shape: [pictures, rows, columns, inputs] } = self.input;
        let (pixels, weight) =
            (Matrix::new(values, inputs), Matrix::new(self.weight, inputs).transposed());
        let mut output = self.bias.repeat(pictures * self.size[0] * self.size[1]);
        for band in spans(pictures * rows, PIXELS_AT_ONCE.div_ceil(columns)) {
            let pixels = pixels.part(band.start * columns..band.end * columns, 0..inputs);
            let windows = dense(pixels, weight, None, Activation::Identity);
            for (row, windows) in band.zip(windows.chunks(columns * weight.shape[1])) {
                vectorised(
                    #[inline(always)]
                    || self.add_row([row / rows, row % rows], windows, &mut output),
                );
            }
        }
        vectorised(
            #[inline(always)]
            || self.activation.apply(&mut output),
        );
        output
    }

    /// Adds the `windows` that one row of one picture gives.
    #[inline(always)]
    fn add_row(self, [picture, row]: [usize; 2], windows: &[f32], output: &mut [f32]) {
        let (window, [_, height, width, outputs]) = (self.window, self.shape());
        let ((down, above), line) = (window.cover(0, row, height), window.size[1] * outputs);
        for (column, terms) in windows.chunks(window.size[0] * line).enumerate() {
            let (across, left) = window.cover(1, column, width);
            for (y, start) in down.clone().zip((above * line + left * outputs..).step_by(line)) {
                let sums = &mut output[((picture * height + y) * width + across.start) * outputs..];
                for (sum, term) in sums.iter_mut().zip(&terms[start..][..across.len() * outputs]) {
                    *sum += term;
                }
            }
        }
    }
}
