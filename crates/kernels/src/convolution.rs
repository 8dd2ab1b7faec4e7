//! A convolution, as a product whose left side is gathered a block at a time.

use pulp::Arch;

use crate::blocks::Blocked;
use crate::images::Unfolded;
use crate::winograd::Winograd;
use crate::{Activation, Images, Matrix, Transposed, Window};

/// `activation(input ∗ weight + bias + shortcut)`.
#[derive(Clone, Copy, Debug)]
pub struct Convolution<'a> {
    /// What it slides over. It is padded with zeros.
    pub input: Images<'a>,
    /// How it slides.
    pub window: Window,
    /// `[rows, columns, inputs, outputs]`.
    pub weight: &'a [f32],
    /// `[outputs]`.
    pub bias: &'a [f32],
    /// Of the result's shape.
    pub shortcut: Option<&'a [f32]>,
    /// What comes last.
    pub activation: Activation,
}

impl Convolution<'_> {
    /// That of the result.
    pub fn shape(self) -> [usize; 4] {
        self.window.over(self.input.shape, self.bias.len())
    }

    /// The result.
    pub fn compute(self) -> Vec<f32> {
        let Self { input, window, weight, bias, shortcut, activation } = self;
        if let Some(winograd) = Winograd::if_faster(self) {
            return Arch::new().dispatch(winograd);
        }
        let ([_, rows, columns, outputs], inputs) = (self.shape(), input.shape[3]);
        if shortcut.is_none() && narrows(window, [inputs, outputs]) {
            let (window, weight) = (window.turned(), &turned(weight, [inputs, outputs]));
            return Transposed { input, window, weight, bias, size: [rows, columns], activation }
                .compute();
        }
        let (input, weight) = (Unfolded(input, window), Matrix::new(weight, outputs));
        Arch::new().dispatch(Blocked { input, weight, bias: Some(bias), shortcut, activation })
    }
}

/// Whether a layer has so few outputs that its tiles would be mostly empty. Its transpose fills them.
pub(crate) fn narrows(window: Window, [inputs, outputs]: [usize; 2]) -> bool {
    window.stride == 1 && window.taps() > 1 && outputs <= 4 && inputs >= 8
}

/// Filters turned about, with inputs for outputs. At a stride of 1, they give the transposed convolution.
pub(crate) fn turned(weight: &[f32], [inputs, outputs]: [usize; 2]) -> Vec<f32> {
    let taps = weight.rchunks(inputs * outputs);
    Vec::from_iter(taps.map(|tap| Matrix::new(tap, outputs).transposed().to_vec())).concat()
}
