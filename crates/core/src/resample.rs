//! The weights with which Pillow and PyTorch resize along one axis. An encoder's features depend on
//! them, so they are followed exactly.

use serde::{Deserialize, Serialize};

/// How values are interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    /// Pillow's `BILINEAR`.
    Bilinear,
    /// Pillow's `BICUBIC`, which is PyTorch's with `antialias=True`.
    Bicubic,
    /// PyTorch's `bicubic` without antialiasing.
    SharpBicubic,
}

/// What one new value is made of.
#[derive(Clone, Debug)]
pub struct Taps {
    /// The index of the first old value.
    pub first: usize,
    /// For it and those that follow. They sum to 1.
    pub weights: Vec<f64>,
}

impl Filter {
    /// Pillow's or PyTorch's name for it.
    pub fn name(self) -> &'static str {
        if self == Self::Bilinear { "bilinear" } else { "bicubic" }
    }

    /// The taps of each of `to` values that take the place of `from`.
    pub fn taps(self, from: usize, to: usize) -> impl Iterator<Item = Taps> {
        let scale = from as f64 / to as f64;
        (0..to).map(move |index| {
            let centre = (index as f64 + 0.5) * scale;
            match self {
                Self::Bilinear => smooth(from, centre, scale, 1.0, |x| (1.0 - x.abs()).max(0.0)),
                Self::Bicubic => smooth(from, centre, scale, 2.0, |x| cubic(x, -0.5)),
                Self::SharpBicubic => sharp(from, centre),
            }
        })
    }

    /// Resizes a square of vectors from one side to another.
    pub fn resize_square(self, square: &[f32], [from, to]: [usize; 2]) -> Vec<f32> {
        let along_first_axis = |table: &[f32]| {
            let length = table.len() / from;
            let mut resized = vec![0.0; to * length];
            for (Taps { first, weights }, sums) in
                self.taps(from, to).zip(resized.chunks_mut(length))
            {
                for (weight, row) in weights.into_iter().zip(table.chunks(length).skip(first)) {
                    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight as f32 * value);
                }
            }
            resized
        };
        along_first_axis(square).chunks(square.len() / from).flat_map(along_first_axis).collect()
    }
}

/// A kernel that is widened by the `scale`, and cut off at the ends.
fn smooth(length: usize, centre: f64, scale: f64, reach: f64, kernel: fn(f64) -> f64) -> Taps {
    let scale = scale.max(1.0);
    let [first, end] = [-reach, reach].map(|side| (centre + side * scale + 0.5) as usize);
    let weight = |index| kernel((index as f64 - centre + 0.5) * scale.recip());
    let weights = Vec::from_iter((first..end.min(length)).map(weight));
    let sum: f64 = weights.iter().sum();
    Taps { first, weights: weights.into_iter().map(|weight| weight / sum).collect() }
}

/// Four neighbours, with the outermost value standing in for any beyond it.
fn sharp(length: usize, centre: f64) -> Taps {
    let places = [-1.0, 0.0, 1.0, 2.0].map(|step| (centre - 0.5).floor() + step);
    let indices = places.map(|place| (place as usize).min(length - 1));
    let mut weights = vec![0.0; indices[3] - indices[0] + 1];
    for (place, index) in places.into_iter().zip(indices) {
        weights[index - indices[0]] += cubic(place + 0.5 - centre, -0.75);
    }
    Taps { first: indices[0], weights }
}

/// Keys' kernel.
fn cubic(x: f64, a: f64) -> f64 {
    match x.abs() {
        x @ ..1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x @ ..2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        _ => 0.0,
    }
}
