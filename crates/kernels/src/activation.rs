//! The functions that follow a linear layer, without branches or calls, so that they vectorise.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use serde::{Deserialize, Serialize};

use crate::machine::{share, vectorised};

/// The function applied to a layer's output. Model files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// None.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `max(x, x / 5)`.
    LeakyRelu,
    /// `x Φ(x)`, in the exact form with `erf`.
    Gelu,
    /// `tanh x`.
    Tanh,
    /// `1 / (1 + e⁻ˣ)`.
    Sigmoid,
}

impl Activation {
    /// The slope below zero.
    ///
    /// # Panics
    ///
    /// For a function that is curved.
    pub const fn leak(self) -> f32 {
        match self {
            Self::Identity => 1.0,
            Self::Relu => 0.0,
            Self::LeakyRelu => 0.2,
            Self::Gelu | Self::Tanh | Self::Sigmoid => panic!("it has no one slope"),
        }
    }

    /// Replaces each value by the function of it. NaN stays NaN.
    #[inline(always)]
    pub(crate) fn apply(self, values: &mut [f32]) {
        #[inline(always)]
        fn each(values: &mut [f32], function: impl Fn(f32) -> f32) {
            for value in values {
                *value = function(*value);
            }
        }

        match self {
            Self::Identity => {}
            Self::Relu => each(values, relu),
            Self::LeakyRelu => {
                each(values, |x| if x < 0.0 { Self::LeakyRelu.leak() * x } else { x });
            }
            Self::Gelu => each(values, gelu),
            Self::Tanh => each(values, tanh),
            Self::Sigmoid => each(values, sigmoid),
        }
    }

    /// Turns the `gradient` of the function's `outputs` into that of its inputs.
    ///
    /// # Panics
    ///
    /// For GELU, whose output does not tell its slope.
    pub fn backward(self, outputs: &[f32], gradient: &mut [f32]) {
        const PART: usize = 1 << 16;

        #[inline(always)]
        fn each(outputs: &[f32], gradient: &mut [f32], slope: impl Fn(f32) -> f32) {
            for (gradient, &output) in gradient.iter_mut().zip(outputs) {
                *gradient *= slope(output);
            }
        }

        let parts = outputs.chunks(PART).zip(gradient.chunks_mut(PART));
        share(outputs.len(), parts, |(outputs, gradient)| {
            vectorised(
                #[inline(always)]
                || match self {
                    Self::Identity => {}
                    Self::Relu | Self::LeakyRelu => {
                        let leak = self.leak();
                        each(outputs, gradient, |y| if y > 0.0 { 1.0 } else { leak });
                    }
                    Self::Gelu => panic!("GELU's slope does not follow from its output"),
                    Self::Tanh => each(outputs, gradient, |y| 1.0 - y * y),
                    Self::Sigmoid => each(outputs, gradient, |y| y * (1.0 - y)),
                },
            );
        });
    }
}

#[inline(always)]
fn relu(x: f32) -> f32 {
    if x < 0.0 { 0.0 } else { x }
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    let (scale, rest) = exp_parts(2.0 * x);
    let exp_m1 = scale * rest + (scale - 1.0);
    exp_m1 / (exp_m1 + 2.0)
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

/// With Abramowitz and Stegun's 7.1.26 for `erfc`, which is within 1.5e-7.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 5] = [0.254_829_6, -0.284_496_72, 1.421_413_8, -1.453_152_1, 1.061_405_4];

    let z = x.abs() * FRAC_1_SQRT_2;
    let tail = 0.5 * series(1.0 / (1.0 + 0.327_591_1 * z), TERMS) * exp(-z * z);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    let (scale, rest) = exp_parts(x);
    scale * rest + scale
}

/// `(2ⁿ, eʳ - 1)` for `x = n ln 2 + r`, where `x` is first kept within the range of `exp`.
#[inline(always)]
fn exp_parts(x: f32) -> (f32, f32) {
    /// A sum with this has no bits left for a fraction, and so has a whole number in its last.
    const ROUNDER: f32 = (3 << 22) as f32;
    /// Together `ln 2`. The first is short, so that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const TAYLOR: [f32; 7] =
        [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];

    let x = x.clamp(-87.0, 87.0);
    let rounded = x * LOG2_E + ROUNDER;
    let n = rounded - ROUNDER;
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    (scale, series(x - n * LN_2[0] - n * LN_2[1], TAYLOR))
}

/// `c₁ x + c₂ x² + …`
#[inline(always)]
fn series<const TERMS: usize>(x: f32, coefficients: [f32; TERMS]) -> f32 {
    coefficients.iter().rfold(-0.0, |sum, coefficient| (sum + coefficient) * x)
}
