//! How far one picture is from another, and how well a discriminator is fooled.

use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, log_softmax};

/// What a discriminator's logits are held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Binary cross-entropy.
    Vanilla,
    /// Their squared distance from 1 for what is real, and from 0 for what is not (Mao et al., 2017).
    LeastSquares,
}

impl Mode {
    pub(super) fn loss(self, logits: Tensor<4>, is_real: bool) -> Tensor<1> {
        match self {
            Self::Vanilla => -log_sigmoid(if is_real { logits } else { -logits }).mean(),
            Self::LeastSquares => (logits - f32::from(is_real)).square().mean(),
        }
    }
}

pub(super) fn absolute(made: Tensor<4>, real: Tensor<4>) -> Tensor<1> {
    (made - real).abs().mean()
}

/// `d²/2` up to a difference of 1, and `|d| − 1/2` beyond.
pub(super) fn smooth_absolute(made: Tensor<4>, real: Tensor<4>) -> Tensor<1> {
    let difference = made - real;
    // With this held still, the gradient is the right one at a third of the work.
    let slope = difference.clone().detach().clamp(-1.0, 1.0);
    (difference * slope.clone()).mean() - slope.square().mean() / 2.0
}

/// `KL(teacher ‖ student)`, of the softmax over all the values of each.
pub(super) fn divergence(student: Tensor<4>, teacher: Tensor<4>) -> Tensor<1> {
    let [student, teacher] = [student, teacher].map(|all| log_softmax(all.reshape([-1]), 0));
    (teacher.clone().exp() * (teacher - student)).sum()
}
