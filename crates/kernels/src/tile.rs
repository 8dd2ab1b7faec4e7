//! The innermost loops of a product, whose sums stay in registers. Nearly all time is spent here.

use pulp::Simd;

use crate::panels::Line;

/// The product of some rows with a panel. A `column` of them is given by its number, as references: a
/// copy of six values would go through the stack, and stall each load from there.
#[inline(always)]
pub(crate) fn dense<'a, S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    column: impl Fn(usize) -> [&'a f32; ROWS],
    panel: &[Line<S, VECTORS>],
) -> [[S::f32s; VECTORS]; ROWS] {
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    for (term, line) in panel.iter().enumerate() {
        for (sums, &&value) in sums.iter_mut().zip(&column(term)) {
            multiply_add(simd, sums, value, line);
        }
    }
    sums
}

/// The product of one row with some panels, given the places and values of all but its zeros.
#[inline(always)]
pub(crate) fn sparse<S: Simd, const PANELS: usize, const VECTORS: usize>(
    simd: S,
    row: &[(usize, f32)],
    panels: [&[Line<S, VECTORS>]; PANELS],
) -> [[S::f32s; VECTORS]; PANELS] {
    let panels = panels.map(|panel| &panel[..panels[0].len()]);
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; PANELS];
    for &(term, value) in row {
        for (sums, panel) in sums.iter_mut().zip(panels) {
            multiply_add(simd, sums, value, &panel[term]);
        }
    }
    sums
}

/// Adds as many of the `sums` as `target` has room for.
#[inline(always)]
pub(crate) fn add<S: Simd, const VECTORS: usize>(
    simd: S,
    target: &mut [f32],
    sums: &[S::f32s; VECTORS],
) {
    if let Some(target) = S::as_mut_simd_f32s(target).0.first_chunk_mut::<VECTORS>() {
        for (target, &sum) in target.iter_mut().zip(sums) {
            *target = simd.add_f32s(*target, sum);
        }
    } else {
        for (target, sum) in target.iter_mut().zip(bytemuck::cast_slice::<_, f32>(sums)) {
            *target += sum;
        }
    }
}

#[inline(always)]
fn multiply_add<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [S::f32s; VECTORS],
    value: f32,
    Line(weights): &Line<S, VECTORS>,
) {
    let value = simd.splat_f32s(value);
    for (sum, &weight) in sums.iter_mut().zip(weights) {
        *sum = simd.mul_add_e_f32s(value, weight, *sum);
    }
}
