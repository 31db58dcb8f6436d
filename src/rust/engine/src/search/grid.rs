//! The grid of response parameters, and the weather bases of its points, block by block.

use std::ops::Range;

use pulp::Simd;

use super::context::SearchContext;
use super::prefix_sums::{Resolution, ResponseTables, Stimuli, ensure_length};
use super::weather_basis::WeatherBasis;
use crate::model::gate::Gate;
use crate::model::response::ResponseParams;
use crate::model::stimulus::Stimulus;
use crate::numeric::order_statistics::select_evenly;
use crate::numeric::simd::{AlignedF32x16, arch, as_flattened};
use crate::settings::define_settings;
use crate::time::MINUTES_PER_DAY;

define_settings! {
    struct GridSettings {
        /// Under a saturated stimulus, a shallower gate is collinear with the clock, but for a
        /// second harmonic too small to estimate. A surrogate gate of this log steepness has the
        /// same harmonic at an estimable size.
        min_gate_log_steepness: f64 = -1.0,
        /// A stimulus is saturated if it exceeds this proportion of its maximum at every reading.
        saturation_level: f32 = 0.99,
        /// Gates that differ by at most this at every minute, on their scale of 0 to 1, give the
        /// same response to `f32` accuracy.
        duplicate_gate_tolerance: f64 = 1e-4,
        /// The most gate phases in a thinned grid. Nelder-Mead bridges the four hours between them.
        thinned_phase_count: usize = 6,
        /// Likewise for the gate's threshold: a short, a half and a long opening.
        thinned_gate_threshold_count: usize = 3,
        /// Likewise for the steepness of the stimulus.
        thinned_steepness_count: usize = 2,
        /// Stimuli in a block. With `block_gates`, the block's bases fit in the L2 cache.
        block_stimuli: usize = 20,
        /// Gates in a block.
        block_gates: usize = 12,
        /// Surrogate gates in a block: more, because few stimuli are saturated.
        block_surrogate_gates: usize = 48,
    }
}

/// The values to try for one factor. Every combination, with either sign, is a grid point.
#[derive(Clone, Debug)]
pub struct GridSpec {
    /// In minutes.
    pub periods: Vec<f64>,
    pub log_steepnesses: Vec<f64>,
    /// In the factor's original unit.
    pub thresholds: Vec<f64>,
    /// In minutes of the day.
    pub gate_phases: Vec<f64>,
    pub gate_log_steepnesses: Vec<f64>,
    pub gate_thresholds: Vec<f64>,
}

impl GridSpec {
    /// The grid with fewer gates and steepnesses, for a search that has other starts too.
    pub fn thin(&self) -> Self {
        let select = |values: &[f64], count| select_evenly(values, count).copied().collect();
        Self {
            log_steepnesses: select(&self.log_steepnesses, SETTINGS.thinned_steepness_count),
            gate_phases: select(&self.gate_phases, SETTINGS.thinned_phase_count),
            gate_thresholds: select(&self.gate_thresholds, SETTINGS.thinned_gate_threshold_count),
            ..self.clone()
        }
    }
}

/// The distinct grid points of one factor, clamped to the bounds.
pub struct Grid {
    pub factor: usize,
    periods: Vec<f64>,
    stimuli: Vec<Stimulus>,
    /// The user's gates, followed by the surrogates of the shallow ones.
    gates: Vec<Gate>,
    user_gate_count: usize,
}

/// Grid points of one period that are evaluated together.
pub struct GridBlock<'a> {
    pub grid: &'a Grid,
    period_index: usize,
    stimulus_range: Range<usize>,
    gate_range: Range<usize>,
}

/// The weather bases of a block's estimable points.
#[derive(Default)]
pub struct WeatherBasisBlock {
    /// The index of each point in its grid.
    pub point_indices: Vec<u32>,
    /// Two columns for each point.
    pub columns: Vec<AlignedF32x16>,
    prefix_sums: Vec<AlignedF32x16>,
    lookup_tables: Vec<AlignedF32x16>,
}

impl Grid {
    pub fn new(context: &SearchContext, factor: usize, spec: &GridSpec) -> Self {
        let bounds = &context.bounds;
        let standardiser = context.regression.factor_standardisers[factor];
        let stimuli = [1.0, -1.0].into_iter().flat_map(|sign| {
            let pairs = cartesian_product(&spec.thresholds, &spec.log_steepnesses);
            pairs.map(move |(threshold, log_steepness)| {
                let threshold = sign * standardiser.standardise(threshold);
                bounds.clamp_stimulus(factor, Stimulus { sign, log_steepness, threshold })
            })
        });
        let user_gates = cartesian_product(&spec.gate_log_steepnesses, &spec.gate_thresholds).map(
            |(log_steepness, threshold)| {
                bounds.clamp_gate(Gate { phase: 0.0, log_steepness, threshold })
            },
        );
        let log_steepness = SETTINGS.min_gate_log_steepness;
        let shallow_gates = user_gates.clone().filter(|gate| gate.log_steepness < log_steepness);
        let surrogate_gates = shallow_gates.map(|gate| Gate { log_steepness, ..gate });
        let expand_phases = |gates: Vec<Gate>| {
            gates.into_iter().flat_map(|gate| {
                spec.gate_phases.iter().map(move |&phase| bounds.clamp_gate(Gate { phase, ..gate }))
            })
        };
        let mut gates: Vec<_> = expand_phases(deduplicate_gates(user_gates)).collect();
        let user_gate_count = gates.len();
        gates.extend(expand_phases(deduplicate_gates(surrogate_gates)));
        let mut periods: Vec<_> = spec.periods.iter().map(|&p| bounds.clamp_period(p)).collect();
        periods.dedup();
        let grid = Self { factor, periods, stimuli: stimuli.collect(), gates, user_gate_count };
        let point_count = grid.point_count();
        assert!(
            (1..=u32::MAX as usize).contains(&point_count),
            "the grid of factor {factor} has {point_count} points, outside 1 to 2^32 - 1"
        );
        grid
    }

    pub fn point_count(&self) -> usize {
        self.periods.len() * self.stimuli.len() * self.gates.len()
    }

    /// The gate varies fastest with `point_index`, and the period slowest.
    pub fn point(&self, point_index: u32) -> ResponseParams {
        let outer_index = point_index as usize / self.gates.len();
        ResponseParams {
            factor: self.factor,
            period: self.periods[outer_index / self.stimuli.len()],
            stimulus: self.stimuli[outer_index % self.stimuli.len()],
            gate: self.gates[point_index as usize % self.gates.len()],
        }
    }

    /// A partition of the grid.
    pub fn blocks(&self) -> impl Iterator<Item = GridBlock<'_>> {
        let list_gate_ranges = || {
            let surrogate_range = self.user_gate_count..self.gates.len();
            chunk_range(0..self.user_gate_count, SETTINGS.block_gates)
                .chain(chunk_range(surrogate_range, SETTINGS.block_surrogate_gates))
        };
        (0..self.periods.len()).flat_map(move |period_index| {
            chunk_range(0..self.stimuli.len(), SETTINGS.block_stimuli).flat_map(move |stimuli| {
                list_gate_ranges().map(move |gate_range| GridBlock {
                    grid: self,
                    period_index,
                    stimulus_range: stimuli.clone(),
                    gate_range,
                })
            })
        })
    }
}

fn chunk_range(range: Range<usize>, chunk_size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(chunk_size).map(move |start| start..range.end.min(start + chunk_size))
}

fn cartesian_product(outer: &[f64], inner: &[f64]) -> impl Iterator<Item = (f64, f64)> + Clone {
    outer.iter().flat_map(move |&a| inner.iter().map(move |&b| (a, b)))
}

/// Drops each gate that duplicates the previous one. A shallow gate is a cosine at any threshold,
/// so nearly half of the default grid is redundant.
fn deduplicate_gates(gates: impl Iterator<Item = Gate>) -> Vec<Gate> {
    let mut distinct_gates = Vec::new();
    let mut previous_values = [f64::INFINITY; MINUTES_PER_DAY];
    for gate in gates {
        let mut values = [0.0; MINUTES_PER_DAY];
        gate.tabulate(pulp::Scalar, 0, 1, &mut values);
        let differs = |(a, b): (&f64, &f64)| (a - b).abs() > SETTINGS.duplicate_gate_tolerance;
        if values.iter().zip(&previous_values).any(differs) {
            distinct_gates.push(gate);
            previous_values = values;
        }
    }
    distinct_gates
}

impl WeatherBasisBlock {
    /// Replaces the contents by the bases of the points of `block`.
    pub fn fill(&mut self, context: &SearchContext, block: &GridBlock) {
        fill_bases(self, context, block);
        self.columns
            .truncate(self.point_indices.len() * 2 * context.collapsed_design.vector_count());
    }
}

#[pulp::with_simd(fill_bases = arch())]
#[inline(always)]
fn fill_bases_with<S: Simd>(
    simd: S,
    bases: &mut WeatherBasisBlock,
    context: &SearchContext,
    block: &GridBlock<'_>,
) {
    let WeatherBasisBlock { point_indices, columns, prefix_sums, lookup_tables } = bases;
    let (grid, design) = (block.grid, &context.collapsed_design);
    let period_steps = context.bounds.period_to_steps(grid.periods[block.period_index]);
    let series = context.series_cache.get_series(period_steps, Resolution::Full);
    let basis_length = 2 * design.vector_count();
    let table_length = series.vector_count();
    let lookup_tables = ensure_length(lookup_tables, (1 + block.gate_range.len()) * table_length);
    let (stimuli, gate_tables) = lookup_tables.split_at_mut(table_length);
    let has_surrogate_gates = block.gate_range.start >= grid.user_gate_count;
    point_indices.clear();
    let mut are_gates_tabulated = false;
    for stimulus_index in block.stimulus_range.clone() {
        series.fill_stimuli(simd, grid.factor, grid.stimuli[stimulus_index], stimuli);
        if has_surrogate_gates && !is_saturated(stimuli) {
            continue;
        }
        let normalising_constant = grid.stimuli[stimulus_index].normalising_constant();
        let outer_index = block.period_index * grid.stimuli.len() + stimulus_index;
        let gates = block.gate_range.clone().zip(gate_tables.chunks_mut(table_length));
        for (gate_index, gate_values) in gates {
            if !are_gates_tabulated {
                series.fill_gate_values(simd, grid.gates[gate_index], gate_values);
            }
            let start = point_indices.len() * basis_length;
            let storage = &mut ensure_length(columns, start + basis_length)[start..];
            let tables = ResponseTables {
                period_steps,
                normalising_constant,
                stimuli: Stimuli::Tabulated(stimuli),
                gate_values,
            };
            series.sum_windows(simd, tables, prefix_sums, storage);
            if WeatherBasis::orthonormalise(simd, design, storage).is_some() {
                point_indices.push((outer_index * grid.gates.len() + gate_index) as u32);
            }
        }
        are_gates_tabulated = true;
    }
}

fn is_saturated(stimuli: &[AlignedF32x16]) -> bool {
    as_flattened(stimuli).iter().all(|&stimulus| stimulus > SETTINGS.saturation_level)
}

#[cfg(test)]
mod tests;
