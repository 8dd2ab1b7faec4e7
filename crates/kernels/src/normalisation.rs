//! Batch normalisation (Ioffe and Szegedy, 2015) by a batch's own statistics, and a rectifier after it.
//!
//! ```text
//! x̂ = (x − mean) / deviation      y = gain x̂ + bias
//! ∂bias = Σ ∂y      ∂gain = Σ ∂y x̂      ∂x = gain (∂y − (∂bias + x̂ ∂gain) / n) / deviation
//! ```

use crate::Activation;
use crate::machine::{share, vectorised};

/// Pixels are taken together until they have this many values, which keeps vectors full.
const LINE: usize = 256;
/// The lines of a thread's task. Longer sums are in `f64`.
const LINES: usize = 128;

/// The normalisation of one batch.
#[derive(Clone, Debug)]
pub struct BatchNorm {
    /// Of each channel.
    pub mean: Vec<f32>,
    /// Of each channel, without Bessel's correction.
    pub variance: Vec<f32>,
    /// `y = scale x + shift`, for a whole line.
    scale: Vec<f32>,
    shift: Vec<f32>,
    /// What a negative `y` is then multiplied by.
    leak: f32,
}

impl BatchNorm {
    /// What is added to a variance, as in PyTorch.
    pub const EPSILON: f32 = 1e-5;

    /// Measures some pixels, whose channels lie side by side. The `activation` has a [leak](Activation::leak).
    pub fn of(values: &[f32], gain: &[f32], bias: &[f32], activation: Activation) -> Self {
        let (channels, count) = (gain.len(), (values.len() / gain.len()) as f64);
        // Squares are taken about the first pixel, so that a large mean does not swamp them.
        let first = line(&values[..channels]);
        let [sums, squares] = sums([values; 2], channels, [&first; 3], |[x, _], [first, ..]| {
            [x - first, (x - first) * (x - first)]
        });
        let each = |of: &dyn Fn(usize) -> f32| Vec::from_iter((0..channels).map(of));
        let mean = each(&|at| first[at] + (sums[at] / count) as f32);
        let variance =
            each(&|at| (squares[at] / count - (sums[at] / count).powi(2)).max(0.0) as f32);
        let scale = each(&|at| gain[at] / (variance[at] + Self::EPSILON).sqrt());
        let shift = each(&|at| bias[at] - mean[at] * scale[at]);
        Self { mean, variance, scale: line(&scale), shift: line(&shift), leak: activation.leak() }
    }

    /// The same pixels, normalised.
    pub fn apply(&self, values: &[f32]) -> Vec<f32> {
        let leak = self.leak;
        map([values; 2], [&self.scale, &self.shift], move |[x, _], [scale, shift]| {
            let y = scale * x + shift;
            y * if y > 0.0 { 1.0 } else { leak }
        })
    }

    /// The gradients of those pixels, of the gain and of the bias, given that of the result.
    pub fn backward(&self, values: &[f32], delta: &[f32]) -> [Vec<f32>; 3] {
        let (Self { scale, shift, leak, .. }, channels) = (self, self.mean.len());
        let (mean, count, leak) = (line(&self.mean), (values.len() / channels) as f32, *leak);
        let passed = move |y: f32, delta: f32| delta * if y > 0.0 { 1.0 } else { leak };
        let [of_bias, moment] = sums(
            [values, delta],
            channels,
            [scale, shift, &mean],
            |[x, delta], [scale, shift, mean]| {
                let delta = passed(scale * x + shift, delta);
                [delta, delta * (x - mean)]
            },
        );

        let each = |of: &dyn Fn(usize) -> f32| Vec::from_iter((0..channels).map(of));
        let variance = |at: usize| self.variance[at] + Self::EPSILON;
        let slope = line(&each(&|at| moment[at] as f32 / variance(at) / count));
        let offset = line(&each(&|at| of_bias[at] as f32 / count));
        let of_values = map(
            [values, delta],
            [scale, shift, &mean, &slope, &offset],
            |[x, delta], [scale, shift, mean, slope, offset]| {
                scale * (passed(scale * x + shift, delta) - offset - slope * (x - mean))
            },
        );
        [
            of_values,
            each(&|at| moment[at] as f32 / variance(at).sqrt()),
            each(&|at| of_bias[at] as f32),
        ]
    }
}

/// A value for each channel, repeated to the length of a line.
fn line(values: &[f32]) -> Vec<f32> {
    values.repeat(LINE.div_ceil(values.len()))
}

/// What `function` makes of each pair of `values`, and of the `constants` of its channel.
fn map<const N: usize>(
    [a, b]: [&[f32]; 2],
    constants: [&[f32]; N],
    function: impl Fn([f32; 2], [f32; N]) -> f32 + Sync,
) -> Vec<f32> {
    let (width, mut output) = (constants[0].len(), vec![0.0; a.len()]);
    let parts = a.chunks(width * LINES).zip(b.chunks(width * LINES));
    share(a.len(), parts.zip(output.chunks_mut(width * LINES)), |((a, b), output)| {
        vectorised(
            #[inline(always)]
            || {
                for ((a, b), output) in
                    a.chunks(width).zip(b.chunks(width)).zip(output.chunks_mut(width))
                {
                    for (output, result) in
                        output.iter_mut().zip(along([a, b], constants, &function))
                    {
                        *output = result;
                    }
                }
            },
        );
    });
    output
}

/// Likewise, with two results that are each summed over a channel.
fn sums<const N: usize>(
    [a, b]: [&[f32]; 2],
    channels: usize,
    constants: [&[f32]; N],
    terms: impl Fn([f32; 2], [f32; N]) -> [f32; 2] + Sync,
) -> [Vec<f64>; 2] {
    let width = constants[0].len();
    let parts = a.chunks(width * LINES).zip(b.chunks(width * LINES));
    let mut parts = Vec::from_iter(parts.map(|part| (part, [vec![0.0; width], vec![0.0; width]])));
    share(a.len(), parts.iter_mut(), |((a, b), [firsts, seconds])| {
        vectorised(
            #[inline(always)]
            || {
                for (a, b) in a.chunks(width).zip(b.chunks(width)) {
                    let totals = firsts.iter_mut().zip(seconds.iter_mut());
                    for (totals, [first, second]) in totals.zip(along([a, b], constants, &terms)) {
                        *totals.0 += first;
                        *totals.1 += second;
                    }
                }
            },
        );
    });
    [0, 1].map(|which| {
        let mut totals = vec![0.0; channels];
        for pixel in parts.iter().flat_map(|(_, sums)| sums[which].chunks(channels)) {
            totals.iter_mut().zip(pixel).for_each(|(total, &sum)| *total += f64::from(sum));
        }
        totals
    })
}

/// The results along one line.
#[inline(always)]
fn along<const N: usize, T>(
    [a, b]: [&[f32]; 2],
    constants: [&[f32]; N],
    function: &impl Fn([f32; 2], [f32; N]) -> T,
) -> impl Iterator<Item = T> {
    // Slices of one length spare each index its check.
    let (b, mut constants) = (&b[..a.len()], constants);
    for line in &mut constants {
        *line = &line[..a.len()];
    }
    (0..a.len()).map(
        #[inline(always)]
        move |at| {
            let own = constants.map(
                #[inline(always)]
                |line| line[at],
            );
            function([a[at], b[at]], own)
        },
    )
}
