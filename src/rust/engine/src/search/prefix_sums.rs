//! The response of every row in one pass over the weather, by prefix sums.
//!
//! A [`PackedSeries`] holds each reading that lies in some window once, so a window's sum is a
//! difference of prefix sums. The series is cut into one segment for each SIMD lane, which makes a
//! step of the prefix sum one vector addition. Short periods use short series, which limits
//! cancellation in the differences. In a downsampled series a reading is the mean of several time
//! steps, and both ends of a window are interpolated.

use std::sync::{Arc, OnceLock};

use pulp::Simd;

use crate::model::gate::Gate;
use crate::model::sample::TimePoint;
use crate::model::stimulus::Stimulus;
use crate::model::weather::Weather;
use crate::numeric::simd::{
    AlignedF32x16, F32_LANES, F32x16, SimdFloat, as_flattened, as_flattened_mut,
};
use crate::regression::context::RegressionContext;
use crate::settings::define_settings;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY, to_minute_of_day};

define_settings! {
    struct PackedSeriesSettings {
        /// The longest interval between readings at coarse resolution. It still resolves a gate.
        /// Every interval divides it, so that regular sampling times fall between two readings.
        max_coarse_step_minutes: usize = 30,
        /// Readings that downsampling leaves in a window, so that their mean stays accurate.
        min_window_readings: usize = 12,
        /// Each bucket of window lengths exceeds the previous one by one part in this many. That
        /// bounds the readings that an evaluation processes in vain.
        bucket_growth_divisor: usize = 4,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// Downsampled: faster for long windows, and accurate enough to locate an optimum.
    Coarse,
    Full,
}

impl Resolution {
    const ALL: [Self; 2] = [Self::Coarse, Self::Full];

    /// The number of time steps to average, for a window of `window_length` time steps.
    fn choose_stride(self, window_length: usize, time_step: usize) -> usize {
        let longest =
            if self == Self::Full { 1 } else { SETTINGS.max_coarse_step_minutes / time_step };
        let max_stride = longest.min(window_length / SETTINGS.min_window_readings);
        (1..=max_stride).rfind(|&stride| longest.is_multiple_of(stride)).unwrap_or(1)
    }
}

/// A lazy cache of [`PackedSeries`], by window length and resolution.
pub struct PackedSeriesCache {
    context: Arc<RegressionContext>,
    time_points: Vec<TimePoint>,
    /// In order of increasing window length.
    buckets: Vec<Bucket>,
}

struct Bucket {
    /// In time steps.
    max_window_length: usize,
    stride_by_resolution: [usize; Resolution::ALL.len()],
    /// Resolutions with the same stride share the series of the first.
    series: [OnceLock<PackedSeries>; Resolution::ALL.len()],
}

impl PackedSeriesCache {
    pub fn new(
        context: Arc<RegressionContext>,
        time_points: Vec<TimePoint>,
        max_period_steps: usize,
    ) -> Self {
        let next_length = |&length: &usize| {
            let grown = length + length.div_ceil(SETTINGS.bucket_growth_divisor);
            (length < max_period_steps).then(|| grown.min(max_period_steps))
        };
        let buckets = std::iter::successors(Some(1), next_length)
            .map(|max_window_length| Bucket {
                max_window_length,
                stride_by_resolution: Resolution::ALL.map(|resolution| {
                    resolution.choose_stride(max_window_length, context.weather.time_step)
                }),
                series: Default::default(),
            })
            .collect();
        Self { context, time_points, buckets }
    }

    /// Whether the time step is short enough for [`Resolution::Coarse`] to downsample.
    pub fn has_coarse_resolution(&self) -> bool {
        Resolution::Coarse.choose_stride(usize::MAX, self.context.weather.time_step) > 1
    }

    /// The series for a period of `period_steps`.
    pub fn get_series(&self, period_steps: usize, resolution: Resolution) -> &PackedSeries {
        let index = self.buckets.partition_point(|bucket| bucket.max_window_length < period_steps);
        let Bucket { max_window_length, stride_by_resolution, series } = &self.buckets[index];
        let stride = stride_by_resolution[resolution as usize];
        let window_length = max_window_length.div_ceil(stride);
        let build = || PackedSeries::new(&self.context, &self.time_points, window_length, stride);
        series[stride_by_resolution.partition_point(|&other| other > stride)].get_or_init(build)
    }
}

pub struct PackedSeries {
    /// The number of time steps that a reading averages.
    stride: usize,
    /// The cosine and sine of each reading's minute of the day.
    cos_sin: Vec<[AlignedF32x16; 2]>,
    /// The standardised readings of each factor.
    readings: Vec<Vec<AlignedF32x16>>,
    /// For each row, the index of its window's end among the flattened prefix sums. It is 0 for
    /// the padding.
    window_ends: Vec<[u32; F32_LANES]>,
    /// For each row whose window ends within a reading: the row, the index one reading before its
    /// end, and the weight of that index in a linear interpolation.
    interpolated_ends: Vec<(u32, u32, f32)>,
}

/// Where a window ends among the readings.
#[derive(Clone, Copy, Default)]
struct WindowEnd {
    reading_count: usize,
    /// The proportion of the last of those readings that lies after the window.
    excess: f32,
}

/// The readings in the union of the windows, each as its first row and its central minute of the
/// day, and for each time point the end of its window.
fn collect_window_readings(
    weather: &Weather,
    time_points: &[TimePoint],
    window_length: usize,
    stride: usize,
) -> (Vec<(i64, usize)>, Vec<WindowEnd>) {
    let block_rows = (stride * weather.stride) as i64;
    // Two windows reuse readings only if they also agree on the time of day of each.
    let get_alignment = |point: &TimePoint| {
        let row_minute = point.weather_index * weather.data_step as i64;
        let minute_offset = to_minute_of_day(point.minute_of_day as i64 - row_minute) as i64;
        (minute_offset, point.weather_index % block_rows)
    };
    // Downsampled windows adopt the most common alignment, unless their clock differs by a time
    // step.
    let mut alignments: Vec<_> = time_points.iter().map(get_alignment).collect();
    alignments.sort_unstable();
    let common = alignments.chunk_by(|a, b| a == b).max_by_key(|group| group.len()).map(|g| g[0]);
    let locate_window = |point: &TimePoint| {
        let mut alignment = get_alignment(point);
        if let Some((minute_offset, first_row)) = common.filter(|_| stride > 1) {
            let is_close = (alignment.0 - minute_offset).abs() < weather.time_step as i64;
            alignment = (if is_close { minute_offset } else { alignment.0 }, first_row);
        }
        let excess_rows = (alignment.1 - point.weather_index).rem_euclid(block_rows);
        (alignment, (point.weather_index + excess_rows - alignment.1) / block_rows, -excess_rows)
    };
    // Among windows with the same last reading, those that start earlier come first.
    let mut windows: Vec<_> = time_points.iter().map(locate_window).zip(0..).collect();
    windows.sort_unstable();

    let centre_minute = ((stride - 1) * weather.time_step / 2) as i64;
    let mut readings = Vec::new();
    let mut window_ends = vec![WindowEnd::default(); time_points.len()];
    let mut previous = None;
    for ((alignment @ (minute_offset, first_row), end, negated_excess), time_point_index) in windows
    {
        let start = end - window_length as i64 - i64::from(negated_excess < 0);
        let previous_end =
            previous.filter(|&(key, _)| key == alignment).map_or(i64::MIN, |(_, end)| end);
        readings.extend((previous_end.max(start)..end).map(|step| {
            let row = first_row + step * block_rows;
            (row, to_minute_of_day(minute_offset + row * weather.data_step as i64 + centre_minute))
        }));
        let excess = -negated_excess as f32 / block_rows as f32;
        window_ends[time_point_index] = WindowEnd { reading_count: readings.len(), excess };
        previous = Some((alignment, end));
    }
    (readings, window_ends)
}

/// The mean of the valid readings in `step_count` time steps from `first_row`, if there are any.
fn average_readings(
    weather: &Weather,
    factor: usize,
    first_row: i64,
    step_count: usize,
) -> Option<f64> {
    let rows = (0..step_count).map(|step| first_row + (step * weather.stride) as i64);
    let rows = rows.filter(|&row| weather.valid_run_length(factor, row) > 0);
    let values = rows.map(|row| weather.readings(factor)[weather.to_strided_index(row as usize)]);
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl PackedSeries {
    /// For windows of up to `max_window_length` readings, each the mean of `stride` time steps.
    fn new(
        context: &RegressionContext,
        time_points: &[TimePoint],
        max_window_length: usize,
        stride: usize,
    ) -> Self {
        let weather = &context.weather;
        let (readings, ends) =
            collect_window_readings(weather, time_points, max_window_length, stride);
        let vector_count = readings.len().div_ceil(F32_LANES).max(max_window_length);
        let pack_lanes = |get_value: &dyn Fn(i64, usize) -> f64| {
            let mut packed = vec![AlignedF32x16::default(); vector_count];
            for (lane, segment) in readings.chunks(vector_count).enumerate() {
                for (vector, &(row, minute)) in packed.iter_mut().zip(segment) {
                    vector.0[lane] = get_value(row, minute) as f32;
                }
            }
            packed
        };
        let table: &[_; MINUTES_PER_DAY] = &COS_SIN_TABLE;
        let [cosines, sines] = [0, 1].map(|i| pack_lanes(&|_, minute| table[minute][i]));
        let standardised =
            context.factor_standardisers.iter().enumerate().map(|(factor, scale)| {
                pack_lanes(&|row, _| {
                    let mean = average_readings(weather, factor, row, stride);
                    mean.map_or(0.0, |mean| scale.standardise(mean))
                })
            });
        let to_window_end = |reading_count: usize| {
            let last = reading_count - 1;
            ((last % vector_count + 1) * F32_LANES + last / vector_count) as u32
        };
        let to_window_ends = |ends: &[WindowEnd]| {
            std::array::from_fn(|i| ends.get(i).map_or(0, |end| to_window_end(end.reading_count)))
        };
        let interpolated_ends = (ends.iter().zip(0..).filter(|(end, _)| end.excess > 0.0))
            .map(|(end, row)| (row, to_window_end(end.reading_count - 1), end.excess));
        Self {
            stride,
            cos_sin: cosines.into_iter().zip(sines).map(Into::into).collect(),
            readings: standardised.collect(),
            window_ends: ends.chunks(F32_LANES).map(to_window_ends).collect(),
            interpolated_ends: interpolated_ends.collect(),
        }
    }

    /// The number of SIMD vectors in a table of stimuli or gate values.
    pub fn vector_count(&self) -> usize {
        self.cos_sin.len()
    }

    /// Fills `stimuli` with the stimulus at each reading, without its normalising constant.
    #[inline(always)]
    pub fn fill_stimuli<S: Simd>(
        &self,
        simd: S,
        factor: usize,
        stimulus: Stimulus,
        stimuli: &mut [AlignedF32x16],
    ) {
        let stimulus = stimulus.vectorise(F32x16::splat(simd, 0.0));
        for (slot, readings) in stimuli.iter_mut().zip(&self.readings[factor]) {
            *slot = stimulus.evaluate(F32x16::load(simd, readings)).store();
        }
    }

    /// Fills `gate_values` with the gate at each reading.
    #[inline(always)]
    pub fn fill_gate_values<S: Simd>(
        &self,
        simd: S,
        gate: Gate,
        gate_values: &mut [AlignedF32x16],
    ) {
        if gate.is_open() {
            return gate_values.fill(AlignedF32x16([1.0; _]));
        }
        let gate = gate.vectorise(F32x16::splat(simd, 0.0));
        for (slot, [cos, sin]) in gate_values.iter_mut().zip(&self.cos_sin) {
            *slot =
                gate.evaluate_at_angle(F32x16::load(simd, cos), F32x16::load(simd, sin)).store();
        }
    }

    /// Fills `response_values` with the mean gated stimulus in each row's window.
    #[inline(always)]
    pub fn sum_windows<S: Simd>(
        &self,
        simd: S,
        tables: ResponseTables,
        buffer: &mut Vec<AlignedF32x16>,
        response_values: &mut [AlignedF32x16],
    ) {
        let ResponseTables { period_steps, normalising_constant, stimuli, gate_values } = tables;
        let window_length = period_steps.div_ceil(self.stride);
        let buffer = ensure_length(buffer, window_length + 1 + self.vector_count());
        let (halo, prefix_sums) = buffer.split_at_mut(window_length);
        let mut sum = F32x16::splat(simd, 0.0);
        // Only the padding rows read `halo[0]`, and they must be finite.
        (halo[0], prefix_sums[0]) = (sum.store(), sum.store());
        let slots = prefix_sums[1..].iter_mut().zip(gate_values);
        match stimuli {
            Stimuli::Tabulated(stimuli) => {
                for ((slot, gate), stimulus) in slots.zip(stimuli) {
                    sum = F32x16::load(simd, stimulus).mul_add(F32x16::load(simd, gate), sum);
                    *slot = sum.store();
                }
            }
            Stimuli::Computed { factor, stimulus } => {
                let stimulus = stimulus.vectorise(sum);
                for ((slot, gate), readings) in slots.zip(&self.readings[factor]) {
                    let stimuli = stimulus.evaluate(F32x16::load(simd, readings));
                    sum = stimuli.mul_add(F32x16::load(simd, gate), sum);
                    *slot = sum.store();
                }
            }
        }

        // A window may begin in the previous lane's segment. The halo holds that segment's last
        // prefix sums, relative to its total.
        let halo_start = (self.vector_count() - window_length + 1) * F32_LANES;
        let previous_lane = &as_flattened(prefix_sums)[halo_start - 1..];
        let total = F32x16::load_unaligned(simd, &previous_lane[(window_length - 1) * F32_LANES..]);
        for (slot, sums) in halo[1..].iter_mut().zip(previous_lane.as_chunks().0) {
            *slot = (F32x16::new(simd, *sums) - total).store();
        }

        // A window may cover only a part of its first reading.
        let excess = (window_length * self.stride - period_steps) as f32 / self.stride as f32;
        let scale = (normalising_constant * self.stride as f64 / period_steps as f64) as f32;
        let sums = as_flattened(buffer);
        let ends = &sums[window_length * F32_LANES..];
        let (starts, next) = (&sums[..ends.len()], &sums[F32_LANES..][..ends.len()]);
        let get_mean = |end: u32| {
            let start = starts[end as usize];
            (ends[end as usize] - start - excess * (next[end as usize] - start)) * scale
        };
        let values = as_flattened_mut(response_values);
        for (value, &end) in values.iter_mut().zip(self.window_ends.as_flattened()) {
            *value = get_mean(end);
        }
        for &(row, previous_end, weight) in &self.interpolated_ends {
            values[row as usize] += weight * (get_mean(previous_end) - values[row as usize]);
        }
    }
}

/// One response at the readings of a [`PackedSeries`].
#[derive(Clone, Copy)]
pub struct ResponseTables<'a> {
    pub period_steps: usize,
    pub normalising_constant: f64,
    pub stimuli: Stimuli<'a>,
    pub gate_values: &'a [AlignedF32x16],
}

/// The stimulus at each reading.
#[derive(Clone, Copy)]
pub enum Stimuli<'a> {
    /// For a stimulus that several responses share.
    Tabulated(&'a [AlignedF32x16]),
    /// In the pass that sums it.
    Computed { factor: usize, stimulus: Stimulus },
}

/// The first `length` vectors of `buffer`, which grows if necessary. Their contents are arbitrary.
pub fn ensure_length(buffer: &mut Vec<AlignedF32x16>, length: usize) -> &mut [AlignedF32x16] {
    buffer.resize(buffer.len().max(length), AlignedF32x16::default());
    &mut buffer[..length]
}

#[cfg(test)]
mod tests;
