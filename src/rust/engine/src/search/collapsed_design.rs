//! The design with each set of replicates collapsed into one row, scaled by the root of its size.

use std::ops::Range;

use crate::model::sample::{Sample, TimePoint};
use crate::numeric::gram::Gram;
use crate::numeric::simd::{AlignedF32x16, F32_LANES};
use crate::regression::design::Design;

/// Two columns, which kernels process together to share their loads.
pub type ColumnPair = [Vec<AlignedF32x16>; 2];

pub struct CollapsedDesign {
    /// The sample indices of each row.
    replicate_ranges: Vec<Range<usize>>,
    pub time_points: Vec<TimePoint>,
    /// The first row of each distinct time point.
    pub time_point_rows: Vec<usize>,
    pub sample_count: usize,
    /// The square root of each row's number of samples.
    pub sqrt_counts: Vec<AlignedF32x16>,
    /// The reciprocal of that number, which converts a row's leverage to that of one sample.
    pub inverse_counts: Vec<AlignedF32x16>,
    /// The multiplier from `r` to `d r`: the standardised age.
    pub ages: Vec<AlignedF32x16>,
    /// An orthonormal basis of the covariates.
    pub covariate_basis: Vec<ColumnPair>,
}

impl CollapsedDesign {
    pub fn new(design: &Design) -> Self {
        // Comparing the covariates too keeps this correct for any term.
        let covariates = design.covariates();
        let are_replicates = |&a: &usize, &b: &usize| {
            let [first, second]: [&Sample; 2] = [a, b].map(|index| &design.samples[index]);
            first.time_point == second.time_point
                && first.age == second.age
                && covariates.iter().all(|column| column[a] == column[b])
        };
        let sample_indices: Vec<_> = (0..design.samples.len()).collect();
        let ranges: Vec<_> = (sample_indices.chunk_by(are_replicates))
            .map(|replicates| replicates[0]..replicates[0] + replicates.len())
            .collect();
        let pack = |get_value: &dyn Fn(&Range<usize>) -> f64| {
            AlignedF32x16::pack(ranges.iter().map(get_value))
        };
        let time_points: Vec<_> =
            ranges.iter().map(|row| design.samples[row.start].time_point).collect();
        let is_first = |&row: &usize| row == 0 || time_points[row] != time_points[row - 1];
        let mut collapsed = Self {
            time_point_rows: (0..ranges.len()).filter(is_first).collect(),
            time_points,
            sample_count: design.samples.len(),
            sqrt_counts: pack(&|row| (row.len() as f64).sqrt()),
            inverse_counts: pack(&|row| (row.len() as f64).recip()),
            ages: pack(&|row| design.ages[row.start]),
            covariate_basis: Vec::new(),
            replicate_ranges: ranges,
        };
        let basis = Gram::from_columns(&covariates, &vec![1.0; collapsed.sample_count])
            .cholesky(0..covariates.len())
            .orthonormalise_columns(&covariates);
        collapsed.covariate_basis = collapsed.collapse_in_pairs(&basis, |_| 1.0);
        collapsed
    }

    pub fn list_distinct_time_points(&self) -> Vec<TimePoint> {
        self.time_point_rows.iter().map(|&row| self.time_points[row]).collect()
    }

    pub fn row_count(&self) -> usize {
        self.replicate_ranges.len()
    }

    /// The number of SIMD vectors in a column.
    pub fn vector_count(&self) -> usize {
        self.row_count().div_ceil(F32_LANES)
    }

    /// Each row's sum over the root of its size. It preserves dot products with design columns.
    pub fn collapse_replicates(&self, get_value: impl Fn(usize) -> f64) -> Vec<AlignedF32x16> {
        self.sum_replicates(get_value, f64::sqrt)
    }

    /// Collapses each of `columns` times the samples' weights. A zero column completes the last
    /// pair.
    pub fn collapse_in_pairs(
        &self,
        columns: &[Vec<f64>],
        get_weight: impl Fn(usize) -> f64,
    ) -> Vec<ColumnPair> {
        let collapse = |column: Option<&Vec<f64>>| match column {
            Some(column) => self.collapse_replicates(|i| column[i] * get_weight(i)),
            None => vec![AlignedF32x16::default(); self.vector_count()],
        };
        columns.chunks(2).map(|pair| [pair.first(), pair.get(1)].map(collapse)).collect()
    }

    pub fn average_replicates(&self, get_value: impl Fn(usize) -> f64) -> Vec<AlignedF32x16> {
        self.sum_replicates(get_value, |count| count)
    }

    fn sum_replicates(
        &self,
        get_value: impl Fn(usize) -> f64,
        count_to_divisor: impl Fn(f64) -> f64,
    ) -> Vec<AlignedF32x16> {
        AlignedF32x16::pack(self.replicate_ranges.iter().map(|row| {
            row.clone().map(&get_value).sum::<f64>() / count_to_divisor(row.len() as f64)
        }))
    }
}
