//! A hash that tells one set of weights from another. Saved work and bags store it.

use std::fmt;

/// FNV-1a, with a weight in the place of a byte.
pub(crate) struct Fingerprint(u64);

impl Default for Fingerprint {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl<'a> Extend<&'a f32> for Fingerprint {
    fn extend<I: IntoIterator<Item = &'a f32>>(&mut self, weights: I) {
        for weight in weights {
            self.0 = (self.0 ^ u64::from(weight.to_bits())).wrapping_mul(0x0100_0000_01b3);
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
