//! A convolution, as a product whose left side is gathered a block at a time.

use pulp::Arch;

use crate::blocks::Blocked;
use crate::images::Unfolded;
use crate::winograd::Winograd;
use crate::{Activation, Images, Matrix, Window};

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
        let (input, weight) = (Unfolded(input, window), Matrix::new(weight, bias.len()));
        Arch::new().dispatch(Blocked { input, weight, bias: Some(bias), shortcut, activation })
    }
}
