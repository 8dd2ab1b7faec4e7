//! 3 x 3 convolutions in a quarter of the multiplications: F(4 x 4, 3 x 3) of Lavin and Gray (2016).
//!
//! Squares of 6 x 6 pixels and the filters are each transformed into 36 numbers. For each of those
//! one product sums over the channels, and the 36 sums transform back into 4 x 4 pixels.

mod backward;
mod forward;
mod transform;

use std::ops::Range;

use pulp::Simd;

pub(crate) use self::backward::WinogradBackward;
pub(crate) use self::forward::Winograd;
use self::transform::{OF_PIXELS, spread, transform};
use crate::{Images, Matrix, Window};

/// Where the squares lie. The last reach further than its padding.
const SQUARE: Window = Window::square(6, 4, 1);
/// The lanes of the widest vector.
const LANES: usize = 16;

/// Some pictures, cut into squares.
#[derive(Clone, Copy)]
struct Squares<'a> {
    input: Images<'a>,
    /// The rows and columns of one picture's.
    grid: [usize; 2],
}

impl<'a> Squares<'a> {
    /// With few squares, transforming the filters would take longer than it saves.
    fn if_faster(input: Images<'a>, window: Window, outputs: usize) -> Option<Self> {
        let [pictures, rows, columns, inputs] = input.shape;
        let squares = Self { input, grid: [rows, columns].map(|length| length.div_ceil(4)) };
        let fits = window == Window::AROUND
            && inputs.is_multiple_of(LANES)
            && outputs.is_multiple_of(LANES);
        (fits && pictures * squares.in_picture() >= 64).then_some(squares)
    }

    fn in_picture(self) -> usize {
        self.grid[0] * self.grid[1]
    }

    /// `[squares][36][inputs]`, for the squares with these numbers.
    #[inline(always)]
    fn transformed<S: Simd>(self, simd: S, numbers: Range<usize>) -> Vec<f32> {
        let size = 36 * self.input.shape[3];
        let mut pixels = vec![0.0; numbers.len() * size];
        for (number, target) in numbers.zip(pixels.chunks_mut(size)) {
            self.gather(simd, number, target);
        }
        pixels
    }

    /// Fills `target`, which is `[36][inputs]` zeros, for the square with this number.
    #[inline(always)]
    fn gather<S: Simd>(self, simd: S, number: usize, target: &mut [f32]) {
        let (input, [picture, row, column]) = (self.input, self.place(number));
        let [_, height, width, channels] = input.shape;
        let ((down, above), (across, left)) =
            (SQUARE.cover(0, row, height), SQUARE.cover(1, column, width));
        for (y, line) in down.zip(target.chunks_mut(6 * channels).skip(above)) {
            let pixels = input.pixels(picture, y, across.clone());
            line[left * channels..][..pixels.len()].copy_from_slice(pixels);
        }
        let (target, vectors) = (S::as_mut_simd_f32s(target).0, channels / S::F32_LANES);
        for vector in 0..vectors {
            let square = transform(
                simd,
                OF_PIXELS,
                #[inline(always)]
                |index| target[index * vectors + vector],
            );
            spread(&square, target, vector, vectors);
        }
    }

    /// The picture, the row and the column of a square.
    #[inline(always)]
    fn place(self, number: usize) -> [usize; 3] {
        let [rows, columns] = self.grid;
        [number / columns / rows, number / columns % rows, number % columns]
    }
}

/// One of the 36 matrices in `[rows][36][columns]`.
fn plane(all: &[f32], index: usize, columns: usize) -> Matrix<'_> {
    let whole = Matrix::new(all, 36 * columns);
    whole.part(0..whole.shape[0], index * columns..(index + 1) * columns)
}
