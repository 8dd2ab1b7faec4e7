//! The gradients of a convolution.

use std::ops::Range;

use pulp::Arch;

use crate::blocks::Input;
use crate::convolution::{narrows, turned};
use crate::images::Unfolded;
use crate::machine::{share, vectorised};
use crate::matrix::spans;
use crate::winograd::WinogradBackward;
use crate::{Activation, Convolution, Images, Matrix, Transposed, Window, dense};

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
    /// That of the input: the transposed convolution of the gradient.
    pub fn of_input(self) -> Vec<f32> {
        let Self { input: Images { shape: [_, rows, columns, inputs], .. }, window, weight, delta } =
            self;
        let (outputs, bias, activation) =
            (delta.shape[3], &vec![0.0; inputs], Activation::Identity);
        if window == Window::POINT {
            let [delta, weight] = [delta.values, weight].map(|all| Matrix::new(all, outputs));
            dense(delta, weight.transposed(), None, activation)
        } else if window.stride == 1 {
            let (window, weight) = (window.turned(), &turned(weight, [inputs, outputs]));
            Convolution { input: delta, window, weight, bias, shortcut: None, activation }.compute()
        } else {
            Transposed { input: delta, window, weight, bias, size: [rows, columns], activation }
                .compute()
        }
    }

    /// That of the weight: at each place, what the window covers times the gradient there.
    pub fn of_weight(self) -> Vec<f32> {
        if let Some(winograd) = WinogradBackward::if_faster(self) {
            return Arch::new().dispatch(winograd);
        }
        let (inputs, outputs) = (self.input.shape[3], self.delta.shape[3]);
        if narrows(self.window, [inputs, outputs]) {
            let swapped =
                Self { input: self.delta, window: self.window.turned(), delta: self.input, ..self };
            return turned(&swapped.of_weight(), [outputs, inputs]);
        }
        let unfolded = Unfolded(self.input, self.window);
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
