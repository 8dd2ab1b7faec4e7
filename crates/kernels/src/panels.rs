//! A matrix copied into the order in which [tiles](crate::tile) read it.

use std::ops::Range;

use pulp::Simd;

use crate::Matrix;
use crate::machine::share;
use crate::matrix::spans;

/// One row of a panel. A vector that lay across two lines of the cache would cost two loads.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line<S: Simd, const VECTORS: usize>(pub [S::f32s; VECTORS]);

/// Some rows of a matrix, cut into panels a few vectors wide. The last is filled up with zeros.
pub(crate) struct Panels<S: Simd, const VECTORS: usize> {
    /// Which rows.
    pub rows: Range<usize>,
    /// One panel after the other.
    lines: Vec<Line<S, VECTORS>>,
}

impl<S: Simd, const VECTORS: usize> Panels<S, VECTORS> {
    /// The columns of a panel.
    const WIDTH: usize = VECTORS * S::F32_LANES;

    /// All of a matrix, `depth` rows at a time.
    pub fn cut(simd: S, matrix: Matrix, depth: usize) -> Vec<Self> {
        let [rows, columns] = matrix.shape;
        let mut all =
            Vec::from_iter(spans(rows, depth).map(|rows| Self { rows, lines: Vec::new() }));
        share(rows * columns, all.iter_mut(), |panels| {
            simd.vectorize(
                #[inline(always)]
                || panels.fill(simd, matrix),
            );
        });
        all
    }

    /// Each panel, with the number of its first column.
    #[inline(always)]
    pub fn each(&self) -> impl Iterator<Item = (usize, &[Line<S, VECTORS>])> {
        (0..).step_by(Self::WIDTH).zip(self.lines.chunks(self.rows.len()))
    }

    #[inline(always)]
    fn fill(&mut self, simd: S, matrix: Matrix) {
        let (depth, columns, mut copy) = (self.rows.len(), matrix.shape[1], Vec::new());
        self.lines.reserve_exact(depth * columns.div_ceil(Self::WIDTH));
        for columns in spans(columns, Self::WIDTH) {
            let panel = matrix.part(self.rows.clone(), columns).with_dense_rows(&mut copy);
            for row in 0..depth {
                let row = panel.row(row);
                let vectors = S::as_simd_f32s(row).0.try_into().unwrap_or_else(|_| {
                    let mut vectors = [simd.splat_f32s(0.0); VECTORS];
                    bytemuck::cast_slice_mut(&mut vectors)[..row.len()].copy_from_slice(row);
                    vectors
                });
                self.lines.push(Line(vectors));
            }
        }
    }
}
