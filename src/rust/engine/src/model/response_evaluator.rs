//! The response `r` of each sample, in `f64`.
//!
//! Each window is summed separately and in a fixed order, so a sample's value is independent of
//! the other samples. Overlapping windows reuse the stimuli and the gate values.

use pulp::Simd;
use rayon::prelude::*;

use super::gate::Gate;
use super::response::ResponseParams;
use super::sample::{Sample, TimePoint};
use super::standardiser::Standardiser;
use super::stimulus::Stimulus;
use super::weather::Weather;
use crate::numeric::simd::{F64_LANES, F64x8, SimdFloat, arch};
use crate::progress::{Cancelled, ProgressHandle};
use crate::time::{MINUTES_PER_DAY, round_to_minute, to_minute_of_day};

/// Evaluates responses at the distinct time points of some samples.
pub struct ResponseEvaluator {
    weather: Weather,
    /// In the memory order of their readings.
    time_points: Vec<TimePoint>,
    /// For each sample, its index in `time_points`.
    time_point_indices: Vec<usize>,
    cycle_index: MinuteCycleIndex,
}

/// Buffers that one thread reuses between evaluations.
#[derive(Default)]
pub struct EvaluatorWorkspace {
    stimuli: Vec<f64>,
    gate_values: Vec<f64>,
    is_cycle_tabulated: Vec<bool>,
}

impl ResponseEvaluator {
    pub fn new(weather: &Weather, samples: &[Sample]) -> Self {
        let time_points: Vec<_> = samples.iter().map(|sample| sample.time_point).collect();
        Self::from_time_points(weather, &time_points)
    }

    /// `sample_times` has one element for each sample.
    fn from_time_points(weather: &Weather, sample_times: &[TimePoint]) -> Self {
        let sort_key =
            |point: &TimePoint| (point.weather_index.rem_euclid(weather.stride as i64), *point);
        let mut time_points = sample_times.to_vec();
        time_points.sort_by_key(sort_key);
        time_points.dedup();
        let find_index = |time: &TimePoint| {
            time_points.partition_point(|point| sort_key(point) < sort_key(time))
        };
        let time_point_indices = sample_times.iter().map(find_index).collect();
        let cycle_index = MinuteCycleIndex::new(weather.time_step);
        Self { weather: weather.clone(), time_points, time_point_indices, cycle_index }
    }

    pub fn sample_count(&self) -> usize {
        self.time_point_indices.len()
    }

    /// Each sample's response, or NaN if its window has a missing reading.
    pub fn compute_response_values(
        &self,
        response: &ResponseParams,
        standardiser: Standardiser,
        workspace: &mut EvaluatorWorkspace,
    ) -> Vec<f64> {
        let values = sum_windows(self, response, standardiser, workspace);
        self.time_point_indices.iter().map(|&index| values[index]).collect()
    }

    /// The moving average of a standardised factor over `period` minutes before each sample, or
    /// NaN if the window has a missing reading.
    ///
    /// It is computed as the response to a linear stimulus whose threshold is below every reading.
    /// The offset costs about 1e-12 of accuracy, but stored ensembles were fitted with exactly
    /// this rounding, and their predictions must not change.
    pub fn compute_window_means(
        &self,
        factor: usize,
        period: f64,
        standardiser: Standardiser,
        workspace: &mut EvaluatorWorkspace,
    ) -> Vec<f64> {
        /// In standard deviations.
        const OFFSET: f64 = -1e4;
        let stimulus = Stimulus { sign: 1.0, log_steepness: f64::NEG_INFINITY, threshold: OFFSET };
        let response = ResponseParams { factor, period, stimulus, gate: Gate::OPEN };
        let values = self.compute_response_values(&response, standardiser, workspace);
        values.into_iter().map(|value| value + OFFSET).collect()
    }
}

/// The values at `time_points` of each of `responses`, which come with their factor's standardiser.
/// A window with a missing reading gives NaN.
pub fn evaluate_responses(
    responses: &[(ResponseParams, Standardiser)],
    weather: &Weather,
    time_points: &[TimePoint],
    progress: ProgressHandle,
) -> Result<Vec<Vec<f64>>, Cancelled> {
    let evaluator = ResponseEvaluator::from_time_points(weather, time_points);
    let evaluate = |workspace: &mut _, (response, standardiser): &(_, _)| {
        let values = evaluator.compute_response_values(response, *standardiser, workspace);
        progress.split_evenly(responses.len()).report_done().map(|()| values)
    };
    responses.par_iter().map_init(EvaluatorWorkspace::default, evaluate).collect()
}

/// The cycles of equal length into which a time step partitions the minutes of the day.
struct MinuteCycleIndex {
    cycle_count: usize,
    cycle_length: usize,
    /// For each minute, its cycle and its offset in that cycle. Cycle `c` starts at minute `c`.
    cycle_offsets: Vec<(u16, u16)>,
}

impl MinuteCycleIndex {
    fn new(time_step: usize) -> Self {
        let completes_cycle = |steps: &usize| (steps * time_step).is_multiple_of(MINUTES_PER_DAY);
        let cycle_length = (1..MINUTES_PER_DAY).find(completes_cycle).unwrap_or(MINUTES_PER_DAY);
        let cycle_count = MINUTES_PER_DAY / cycle_length;
        let mut cycle_offsets = vec![(0, 0); MINUTES_PER_DAY];
        for cycle in 0..cycle_count {
            for offset in 0..cycle_length {
                let minute = (cycle + offset * time_step) % MINUTES_PER_DAY;
                cycle_offsets[minute] = (cycle as u16, offset as u16);
            }
        }
        Self { cycle_count, cycle_length, cycle_offsets }
    }

    /// A cycle's table wraps past its end, so that a whole vector can be loaded at any offset.
    fn table_length(&self) -> usize {
        self.cycle_length.next_multiple_of(F64_LANES) + F64_LANES
    }
}

/// The response at each of the evaluator's time points.
#[pulp::with_simd(sum_windows = arch())]
#[inline(always)]
fn sum_windows_with<S: Simd>(
    simd: S,
    evaluator: &ResponseEvaluator,
    response: &ResponseParams,
    standardiser: Standardiser,
    workspace: &mut EvaluatorWorkspace,
) -> Vec<f64> {
    let ResponseEvaluator { weather, time_points, cycle_index, .. } = evaluator;
    let EvaluatorWorkspace { stimuli, gate_values, is_cycle_tabulated } = workspace;
    let period = round_to_minute(response.period).clamp(1, i64::from(u32::MAX));
    let step_count = (period as usize).div_ceil(weather.time_step);
    let lookback_rows = (period as usize).div_ceil(weather.data_step) as i64;
    let spanned_rows = (step_count - 1) * weather.stride + 1;

    let readings = weather.readings(response.factor);
    let (mean, sd) = (F64x8::splat(simd, standardiser.mean), F64x8::splat(simd, standardiser.sd));
    let stimulus = response.stimulus.vectorise(mean);
    let scale = response.stimulus.normalising_constant() * weather.time_step as f64 / period as f64;
    let table_length = cycle_index.table_length();
    stimuli.resize(stimuli.len().max(readings.len()), 0.0);
    gate_values.resize(cycle_index.cycle_count * table_length, 0.0);
    is_cycle_tabulated.clear();
    is_cycle_tabulated.resize(cycle_index.cycle_count, false);

    let mut cached_range = 0..0;
    let mut sums = vec![f64::NAN; time_points.len()];
    for (sum, time_point) in sums.iter_mut().zip(time_points) {
        let first_row = time_point.weather_index - lookback_rows;
        let last_row = first_row + spanned_rows as i64 - 1;
        if weather.valid_run_length(response.factor, last_row) < spanned_rows {
            continue;
        }
        let start = weather.to_strided_index(first_row as usize);
        if !cached_range.contains(&start) {
            cached_range = start..start;
        }
        while cached_range.end < start + step_count {
            let values = F64x8::load_unaligned(simd, &readings[cached_range.end..]);
            let values = stimulus.evaluate((values - mean) / sd);
            stimuli[cached_range.end..][..F64_LANES].copy_from_slice(&values.lanes);
            cached_range.end += F64_LANES;
        }

        let first_minute = to_minute_of_day(time_point.minute_of_day as i64 - period);
        let (cycle, offset) = cycle_index.cycle_offsets[first_minute];
        let (cycle, offset) = (usize::from(cycle), usize::from(offset));
        let table = &mut gate_values[cycle * table_length..][..table_length];
        if !std::mem::replace(&mut is_cycle_tabulated[cycle], true) {
            response.gate.tabulate(simd, cycle as i64, weather.time_step, table);
        }
        let window = &stimuli[start..];
        *sum = scale * sum_gated(simd, window, step_count, table, offset, cycle_index.cycle_length);
    }
    sums
}

/// The dot product of the first `step_count` stimuli with the cyclic `gate_values` from `offset`.
#[inline(always)]
fn sum_gated<S: Simd>(
    simd: S,
    stimuli: &[f64],
    step_count: usize,
    gate_values: &[f64],
    mut offset: usize,
    cycle_length: usize,
) -> f64 {
    const MASKS: [[f64; F64_LANES]; 2] = [[1.0; F64_LANES], [0.0; F64_LANES]];
    let (chunk_count, remainder) = (step_count / F64_LANES, step_count % F64_LANES);
    let mut sum = F64x8::splat(simd, 0.0);
    for chunk in &stimuli.as_chunks().0[..chunk_count] {
        let gate = F64x8::load_unaligned(simd, &gate_values[offset..]);
        sum = F64x8::new(simd, *chunk).mul_add(gate, sum);
        offset += F64_LANES;
        while offset >= cycle_length {
            offset -= cycle_length;
        }
    }
    if remainder > 0 {
        let mask = F64x8::load_unaligned(simd, &MASKS.as_flattened()[F64_LANES - remainder..]);
        let last = F64x8::load_unaligned(simd, &stimuli[step_count - remainder..]) * mask;
        sum = last.mul_add(F64x8::load_unaligned(simd, &gate_values[offset..]), sum);
    }
    sum.reduce_sum()
}

#[cfg(test)]
mod tests;
