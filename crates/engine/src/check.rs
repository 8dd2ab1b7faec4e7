//! Checks a GPU before trusting it.
//!
//! A shader that the driver rejects leaves whatever was in its output buffer, which looks like a
//! result. So the model is run on a synthetic bag, through the very shaders that real bags will
//! use, and must give what the CPU gives.

use milscope_models::Blueprint;

use crate::stream::{GPU_ROWS, Runner, numbers};
use crate::{Engine, Failure};

/// The largest difference allowed, as a share of the largest value of its kind (or of 1).
const TOLERANCE: f32 = 1e-4;

/// Not quite a whole chunk, so that the masking of padding is checked too.
const ROWS: usize = GPU_ROWS - 7;

pub(crate) async fn against_cpu(runner: &Runner, blueprint: &Blueprint) -> Result<(), Failure> {
    let values = ROWS * blueprint.info().features;
    let mut random = fastrand::Rng::with_seed(1);
    let bag: Vec<_> = (0..values).map(|_| random.f32() - 0.5).collect();
    let run = async |runner: &Runner| {
        runner
            .run(std::slice::from_ref(&(0..ROWS)), async |_| (), |_| Ok(bag.clone()), None, drop)
            .await
    };

    let actual = run(runner).await?;
    let expected = run(&Runner::new(blueprint, &Engine::cpu())).await?;
    agree(&Vec::from_iter(numbers(&expected)), &Vec::from_iter(numbers(&actual)))
}

/// Fails unless each list of values from a GPU is close to its counterpart from the CPU.
pub(crate) fn agree<'a>(
    expected: impl IntoIterator<Item = &'a Vec<f32>>,
    actual: impl IntoIterator<Item = &'a Vec<f32>>,
) -> Result<(), Failure> {
    agree_within(TOLERANCE, expected, actual)
}

/// Likewise, with another tolerance.
pub(crate) fn agree_within<'a>(
    tolerance: f32,
    expected: impl IntoIterator<Item = &'a Vec<f32>>,
    actual: impl IntoIterator<Item = &'a Vec<f32>>,
) -> Result<(), Failure> {
    let all_close = expected.into_iter().zip(actual).all(|(expected, actual)| {
        let scale = expected.iter().fold(1.0, |max, value| value.abs().max(max));
        let close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance * scale;
        expected.len() == actual.len() && expected.iter().zip(actual).all(close)
    });
    if all_close { Ok(()) } else { Err(Failure::device("it gave wrong results on a test bag")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_passes_but_a_single_wrong_value_does_not() {
        let with_logit = |logit| [vec![0.5, -2.0], vec![logit]];
        let verdicts = [3.000_01, 3.01, 0.0, f32::NAN]
            .map(|l| agree(&with_logit(3.0), &with_logit(l)).is_ok());
        assert_eq!(verdicts, [true, false, false, false]);
    }
}
