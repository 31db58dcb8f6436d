//! Weather series, stored so that the readings of a window are contiguous in memory.

use std::sync::Arc;

use crate::numeric::simd::F64_LANES;

/// An immutable table of weather factors. A clone shares the readings.
#[derive(Clone)]
pub struct Weather {
    /// Minutes between rows.
    pub(crate) data_step: usize,
    /// Minutes between the readings that a model uses.
    pub(crate) time_step: usize,
    /// Rows between those readings.
    pub(crate) stride: usize,
    /// The length of each of the `stride` de-interleaved series.
    series_length: usize,
    factors: Arc<[FactorSeries]>,
}

struct FactorSeries {
    /// Indexed by [`Weather::to_strided_index`], with 0 for a missing value, and padded by one
    /// SIMD vector.
    readings: Vec<f64>,
    /// For each row, the number of consecutive non-missing rows that end at it.
    valid_run_lengths: Vec<u32>,
    range: [f64; 2],
}

impl FactorSeries {
    fn deinterleave(values: &[f64], stride: usize, series_length: usize) -> Self {
        let series_count = stride.min(values.len());
        let mut readings = vec![0.0; series_count * series_length + F64_LANES];
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        for (first_row, series) in (0..series_count).zip(readings.chunks_mut(series_length.max(1)))
        {
            for (slot, &value) in series.iter_mut().zip(values[first_row..].iter().step_by(stride))
            {
                if value.is_finite() {
                    *slot = value;
                    range = [range[0].min(value), range[1].max(value)];
                }
            }
        }
        let extend_run = |run_length: &mut u32, value: &f64| {
            *run_length = if value.is_finite() { *run_length + 1 } else { 0 };
            Some(*run_length)
        };
        Self { readings, valid_run_lengths: values.iter().scan(0, extend_run).collect(), range }
    }
}

impl Weather {
    /// `factors` have equal lengths, with NaN for missing values. The steps are in minutes.
    pub fn new(factors: &[&[f64]], data_step: usize, time_step: usize) -> Self {
        assert!(
            data_step > 0 && time_step > 0 && time_step.is_multiple_of(data_step),
            "time_step {time_step} is not a positive multiple of data_step {data_step}"
        );
        let stride = time_step / data_step;
        let series_length = factors.first().map_or(0, |values| values.len().div_ceil(stride));
        let to_series = |values: &&[f64]| FactorSeries::deinterleave(values, stride, series_length);
        let factors = factors.iter().map(to_series).collect();
        Self { data_step, time_step, stride, series_length, factors }
    }

    pub fn factor_count(&self) -> usize {
        self.factors.len()
    }

    /// The longest period for which a sample at `row` has no missing reading in any factor.
    pub fn available_lookback_minutes(&self, row: i64) -> usize {
        let last_row = row - self.stride as i64;
        let run_lengths = (0..self.factor_count()).map(|i| self.valid_run_length(i, last_row));
        run_lengths.min().unwrap_or(0).div_ceil(self.stride) * self.time_step
    }

    /// The number of consecutive non-missing rows that end at `row`: 0 outside the weather.
    pub(crate) fn valid_run_length(&self, factor: usize, row: i64) -> usize {
        let run_lengths = &self.factors[factor].valid_run_lengths;
        let run_length = usize::try_from(row).ok().and_then(|row| run_lengths.get(row));
        run_length.map_or(0, |&length| length as usize)
    }

    /// The index of `row` in [`Self::readings`]. The next index is one time step later.
    pub(crate) fn to_strided_index(&self, row: usize) -> usize {
        if self.stride == 1 {
            return row;
        }
        row % self.stride * self.series_length + row / self.stride
    }

    pub(crate) fn readings(&self, factor: usize) -> &[f64] {
        &self.factors[factor].readings
    }

    /// The minimum and maximum of a factor.
    pub(crate) fn range(&self, factor: usize) -> [f64; 2] {
        self.factors[factor].range
    }
}

#[cfg(test)]
mod tests;
