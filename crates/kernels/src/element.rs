//! The kinds of number that arrays hold, and their conversion to floats.

use half::{bf16, f16};

use crate::machine::vectorised;

/// A kind of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are named as Rust's types are")]
pub enum Number {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Number {
    /// From NumPy's letter for the kind, and the size in bytes. Booleans are bytes of 0 and 1.
    pub fn from_kind(kind: &str, size: u64) -> Option<Self> {
        Some(match (kind, size) {
            ("u" | "b", 1) => Self::U8,
            ("u", 2) => Self::U16,
            ("u", 4) => Self::U32,
            ("u", 8) => Self::U64,
            ("i", 1) => Self::I8,
            ("i", 2) => Self::I16,
            ("i", 4) => Self::I32,
            ("i", 8) => Self::I64,
            ("f", 2) => Self::F16,
            ("f", 4) => Self::F32,
            ("f", 8) => Self::F64,
            _ => return None,
        })
    }

    /// In the usual byte order.
    pub fn little_endian(self) -> Element {
        Element { number: self, big_endian: false }
    }
}

/// A kind of number and its byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// Its kind.
    pub number: Number,
    /// Whether its most significant byte comes first.
    pub big_endian: bool,
}

impl Element {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self.number {
            Number::U8 | Number::I8 => 1,
            Number::U16 | Number::I16 | Number::F16 | Number::Bf16 => 2,
            Number::U32 | Number::I32 | Number::F32 => 4,
            Number::U64 | Number::I64 | Number::F64 => 8,
        }
    }

    /// Whether it can hold a fraction.
    pub fn is_float(self) -> bool {
        matches!(self.number, Number::F16 | Number::Bf16 | Number::F32 | Number::F64)
    }

    /// Converts packed elements.
    pub fn to_f32(self, bytes: Vec<u8>) -> Vec<f32> {
        self.decode(bytes, |value| value as f32)
    }

    /// Converts packed elements, keeping whole numbers exact up to 2⁵³.
    pub fn to_f64(self, bytes: Vec<u8>) -> Vec<f64> {
        self.decode(bytes, |value| value)
    }

    /// Converts packed elements with `narrow`. The detour through f64 is exact for every float
    /// and disappears when inlined.
    fn decode<T>(self, mut bytes: Vec<u8>, narrow: impl Fn(f64) -> T) -> Vec<T> {
        fn each<const SIZE: usize, T>(bytes: &[u8], convert: impl Fn([u8; SIZE]) -> T) -> Vec<T> {
            bytes.as_chunks().0.iter().copied().map(convert).collect()
        }

        if self.big_endian {
            bytes.chunks_exact_mut(self.size()).for_each(<[u8]>::reverse);
        }
        match self.number {
            Number::U8 => each(&bytes, |b| narrow(u8::from_le_bytes(b).into())),
            Number::U16 => each(&bytes, |b| narrow(u16::from_le_bytes(b).into())),
            Number::U32 => each(&bytes, |b| narrow(u32::from_le_bytes(b).into())),
            Number::U64 => each(&bytes, |b| narrow(u64::from_le_bytes(b) as f64)),
            Number::I8 => each(&bytes, |b| narrow(i8::from_le_bytes(b).into())),
            Number::I16 => each(&bytes, |b| narrow(i16::from_le_bytes(b).into())),
            Number::I32 => each(&bytes, |b| narrow(i32::from_le_bytes(b).into())),
            Number::I64 => each(&bytes, |b| narrow(i64::from_le_bytes(b) as f64)),
            Number::F16 => each(&bytes, |b| narrow(widen(f16::from_le_bytes(b)).into())),
            Number::Bf16 => each(&bytes, |b| narrow(bf16::from_le_bytes(b).to_f32().into())),
            Number::F32 => each(&bytes, |b| narrow(f32::from_le_bytes(b).into())),
            Number::F64 => each(&bytes, |b| narrow(f64::from_le_bytes(b))),
        }
    }
}

/// The index of the first value that is NaN or infinite.
pub fn first_not_finite(values: &[f32]) -> Option<usize> {
    // A pass without an early exit is vectorised, and almost always the only one.
    let are_all = vectorised(
        #[inline(always)]
        || values.iter().fold(true, |all, value| all & value.is_finite()),
    );
    if are_all { None } else { values.iter().position(|value| !value.is_finite()) }
}

/// `f16::to_f32` without its branches, so that whole bags are converted with SIMD, in wasm too.
///
/// Moving the bits into place gives the value times 2⁻¹¹², subnormals included.
fn widen(value: f16) -> f32 {
    const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
    let bits = u32::from(value.to_bits());
    let magnitude = (f32::from_bits((bits & 0x7fff) << 13) * REBIAS).to_bits();
    let not_finite = if bits & 0x7c00 == 0x7c00 { 0xff << 23 } else { 0 };
    f32::from_bits((bits & 0x8000) << 16 | not_finite | magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_widens_as_the_half_crate_has_it() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            let (ours, theirs) = (widen(value), value.to_f32());
            assert!(ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan()));
        }
    }
}
