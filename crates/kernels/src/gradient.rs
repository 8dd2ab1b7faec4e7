//! The gradients of a convolution.

use std::borrow::Cow;
use std::ops::Range;

use pulp::Arch;

use crate::blocks::Input;
use crate::images::Unfolded;
use crate::machine::{share, vectorised};
use crate::matrix::spans;
use crate::winograd::WinogradBackward;
use crate::{Activation, Convolution, Images, Matrix, Window, dense};

/// Places are taken together until they are this many.
const PLACES_AT_ONCE: usize = 2048;

/// A [`Convolution`], and the gradient of its sums.
#[derive(Clone, Copy, Debug)]
pub struct Backward<'a> {
    /// What it slid over.
    pub input: Images<'a>,
    /// How it slid.
    pub window: Window,
    /// `[rows, columns, inputs, outputs]`.
    pub weight: &'a [f32],
    /// The gradient, of the result's shape.
    pub delta: Images<'a>,
}

impl Backward<'_> {
    /// That of the input: a convolution of the gradient with the filters turned about.
    pub fn of_input(self) -> Vec<f32> {
        let Self { input, window: window @ Window { size, padding, .. }, weight, delta } = self;
        let (inputs, outputs) = (input.shape[3], delta.shape[3]);
        let taps =
            weight.rchunks(inputs * outputs).map(|tap| Matrix::new(tap, outputs).transposed());
        if window == Window::POINT {
            let [delta, weight] = [delta.values, weight].map(|all| Matrix::new(all, outputs));
            return dense(delta, weight.transposed(), None, Activation::Identity);
        }
        let (values, shape) = self.unstrided();
        Convolution {
            input: Images { values: &values, shape },
            window: Window {
                size,
                stride: 1,
                padding: [0, 1].map(|at| size[at] - 1 - padding[at]),
            },
            weight: &Vec::from_iter(taps.map(Matrix::to_vec)).concat(),
            bias: &vec![0.0; inputs],
            shortcut: None,
            activation: Activation::Identity,
        }
        .compute()
    }

    /// That of the weight: at each place, what the window covers times the gradient there.
    pub fn of_weight(self) -> Vec<f32> {
        if let Some(winograd) = WinogradBackward::if_faster(self) {
            return Arch::new().dispatch(winograd);
        }
        let (unfolded, outputs) = (Unfolded(self.input, self.window), self.delta.shape[3]);
        let (terms, delta) = (self.weight.len() / outputs, Matrix::new(self.delta.values, outputs));
        // A large weight has work enough for all threads, and many sums of it would fill the memory.
        let together = if terms * outputs > 1 << 16 { unfolded.rows() } else { PLACES_AT_ONCE };
        sum_over(spans(unfolded.rows(), together), |places| {
            let mut spare = Vec::new();
            let covered = unfolded.block(places.clone(), 0..terms, &mut spare);
            dense(covered.transposed(), delta.part(places, 0..outputs), None, Activation::Identity)
        })
    }

    /// That of the bias.
    pub fn of_bias(self) -> Vec<f32> {
        let delta = Matrix::new(self.delta.values, self.delta.shape[3]);
        sum_over(spans(delta.shape[0], PLACES_AT_ONCE), |places| {
            let ones = Matrix { values: &[1.0], shape: [1, places.len()], strides: [0, 0] };
            dense(ones, delta.part(places, 0..delta.shape[1]), None, Activation::Identity)
        })
    }

    /// The gradient as it would be with a stride of 1, with zeros at the places that were skipped.
    fn unstrided(&self) -> (Cow<'_, [f32]>, [usize; 4]) {
        let (stride, Images { values, shape: [_, rows, columns, outputs] }) =
            (self.window.stride, self.delta);
        let shape @ [_, height, width, _] =
            Window { stride: 1, ..self.window }.over(self.input.shape, outputs);
        if stride == 1 {
            return (values.into(), shape);
        }
        let mut spread = vec![0.0; shape.iter().product()];
        for (place, pixel) in values.chunks(outputs).enumerate() {
            let [picture, row, column] =
                [place / columns / rows, place / columns % rows, place % columns];
            let start = ((picture * height + row * stride) * width + column * stride) * outputs;
            spread[start..][..outputs].copy_from_slice(pixel);
        }
        (spread.into(), shape)
    }
}

/// The sum of what `term` gives for each of some parts, in their order.
pub(crate) fn sum_over(
    parts: impl Iterator<Item = Range<usize>>,
    term: impl Fn(Range<usize>) -> Vec<f32> + Sync,
) -> Vec<f32> {
    let mut parts = Vec::from_iter(parts.map(|part| (part, Vec::new())));
    share(usize::MAX, parts.iter_mut(), |(part, result)| *result = term(part.clone()));
    let add = |mut total: Vec<f32>, more: Vec<f32>| {
        vectorised(
            #[inline(always)]
            || total.iter_mut().zip(more).for_each(|(total, more)| *total += more),
        );
        total
    };
    parts.into_iter().map(|(_, result)| result).reduce(add).unwrap_or_default()
}
