//! Puts work on the widest vectors and on all the cores that there are.

use pulp::{Arch, Simd, WithSimd};

/// Work of fewer operations than this is over before another thread has woken.
#[cfg(feature = "threads")]
const WORTH_SHARING: usize = 1 << 17;

/// Runs plain loops as the compiler vectorises them for this processor. `work` must be inlined.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);

    impl<T, F: FnOnce() -> T> WithSimd for Work<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> T {
            self.0()
        }
    }

    Arch::new().dispatch(Work(work))
}

/// Likewise, for vectors that are already chosen. Unless a closure is declared as `FnOnce`, it is called
/// through a function that is not inlined.
#[inline(always)]
pub(crate) fn vectorised_for<T>(simd: impl Simd, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

/// Does `work` on each of some parts, which take about so many `operations` together.
pub(crate) fn share<P: Send>(
    operations: usize,
    parts: impl Iterator<Item = P>,
    work: impl Fn(P) + Send + Sync,
) {
    #[cfg(feature = "threads")]
    if operations >= WORTH_SHARING {
        use rayon::prelude::*;
        return Vec::from_iter(parts).into_par_iter().with_max_len(1).for_each(work);
    }
    _ = operations;
    parts.for_each(work);
}
