//! Adam (Kingma and Ba, 2015) with L2 and a moving average, in one pass over the memory. RMSProp
//! is Adam with neither momentum nor a correction for its start.

use crate::machine::{share, vectorised};

/// A parameter with all that training remembers of it, in tensors or in slices.
#[derive(Clone, Debug)]
pub struct Parameter<T> {
    /// The weights.
    pub value: T,
    /// The moving average of the gradient.
    pub first_moment: T,
    /// The moving average of its square.
    pub second_moment: T,
    /// The moving average of the weights, if one is taken.
    pub average: Option<T>,
}

impl<T> Parameter<T> {
    /// Each list, borrowed.
    pub fn as_mut(&mut self) -> Parameter<&mut T> {
        let Self { value, first_moment, second_moment, average } = self;
        Parameter { value, first_moment, second_moment, average: average.as_mut() }
    }

    /// What `change` makes of each list.
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Parameter<U> {
        Parameter {
            value: change(self.value),
            first_moment: change(self.first_moment),
            second_moment: change(self.second_moment),
            average: self.average.map(change),
        }
    }
}

/// The numbers of the step `w -= size · m / (√v + epsilon)`.
#[derive(Clone, Copy, Debug)]
pub struct Factors {
    /// The share of the new gradient in `m`, and of its square in `v`.
    pub rates: [f32; 2],
    /// About how far a weight moves.
    pub size: f32,
    /// Keeps the divisor from zero.
    pub epsilon: f32,
}

impl Factors {
    /// Those of the step with this `number`, from 1. All else is as PyTorch has it by default.
    pub fn adam(learning_rate: f64, momentum: f64, number: usize) -> Self {
        let betas = [momentum, 0.999];

        // The moments start at zero, and so are too small by these factors.
        let [first, second] = betas.map(|beta| 1.0 - beta.powf(number as f64));
        Self {
            rates: betas.map(|beta| (1.0 - beta) as f32),
            size: (learning_rate * second.sqrt() / first) as f32,
            epsilon: (1e-8 * second.sqrt()) as f32,
        }
    }

    /// With Keras's defaults: PyTorch's `RMSprop(alpha=0.9, eps=1e-7)`.
    pub fn rms_prop(learning_rate: f64) -> Self {
        Self { rates: [1.0, 0.1], size: learning_rate as f32, epsilon: 1e-7 }
    }
}

/// One step for one parameter.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    /// See [`Factors`].
    pub factors: Factors,
    /// Of L2 regularisation, which is added to the gradient.
    pub decay: f64,
    /// The share of the new weights in their average.
    pub average_rate: f64,
}

impl AdamStep {
    /// Takes the step, in place.
    pub fn take(self, parameter: Parameter<&mut [f32]>, gradient: &[f32]) {
        const PART: usize = 1 << 14;

        let Parameter { value, first_moment, second_moment, average } = parameter;
        let moments = first_moment.chunks_mut(PART).zip(second_moment.chunks_mut(PART));
        let mut averages = average.into_iter().flat_map(|average| average.chunks_mut(PART));
        let parts =
            value.chunks_mut(PART).zip(moments).map(|(value, (first_moment, second_moment))| {
                Parameter { value, first_moment, second_moment, average: averages.next() }
            });
        share(16 * gradient.len(), parts.zip(gradient.chunks(PART)), |(part, gradient)| {
            vectorised(
                #[inline(always)]
                || self.take_part(part, gradient),
            );
        });
    }

    #[inline(always)]
    fn take_part(self, part: Parameter<&mut [f32]>, gradient: &[f32]) {
        let Factors { rates: [fast, slow], size, epsilon } = self.factors;
        let (decay, average_rate) = (self.decay as f32, self.average_rate as f32);

        let moments = part.first_moment.iter_mut().zip(part.second_moment);
        for ((value, (first, second)), gradient) in part.value.iter_mut().zip(moments).zip(gradient)
        {
            let gradient = gradient + decay * *value;
            *first = flushed(*first + fast * (gradient - *first));
            *second = flushed(*second + slow * (gradient * gradient - *second));
            *value = flushed(*value - size * *first / (second.sqrt() + epsilon));
        }
        for (average, value) in part.average.unwrap_or_default().iter_mut().zip(part.value) {
            *average = flushed((1.0 - average_rate) * *average + average_rate * *value);
        }
    }
}

/// L2 takes the weights of a dead unit towards zero without end, and on subnormal numbers many
/// processors are a hundred times slower.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0.0 } else { value }
}
