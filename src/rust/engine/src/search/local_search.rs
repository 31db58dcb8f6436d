//! Box-constrained Nelder-Mead over the parameters of one response, with restarts.

use super::bounds::ParameterBounds;
use super::context::SearchContext;
use crate::model::gate::Gate;
use crate::model::response::{Parameter, ResponseParams};
use crate::numeric::nelder_mead::{CountedObjective, NelderMead, Termination, Vertex};
use crate::settings::define_settings;

define_settings! {
    /// Tolerances are in units of `cost / n`, which is about the residual variance of one sample.
    /// Step scales multiply [`initial_step_size`], and their sign is the direction of the steps.
    struct LocalSearchSettings {
        /// Enough to rank starting points: 4 is about the chance improvement by four parameters.
        coarse_tolerance: f64 = 4.0,
        /// For the result. It is far below the threshold of any test.
        fine_tolerance: f64 = 0.15,
        /// For the last pass at full resolution, where evaluations are expensive.
        full_resolution_tolerance: f64 = 0.3,
        /// That pass starts close to the optimum.
        full_resolution_step_scale: f64 = 0.05,
        /// Outside these log steepnesses the cost is flat, and the simplex would not return.
        log_steepness_bounds: [f64; 2] = [-2.5, 7.0],
        /// The log steepness that separates cosine-like gates from rectangular ones.
        steep_gate_cutoff: f64 = 1.0,
        /// The log steepness at which a rectangular gate starts.
        steep_gate_start: f64 = 3.0,
        /// The log steepness at which a cosine-like gate starts.
        shallow_gate_start: f64 = -1.0,
        /// Gate thresholds to try, as proportions of their feasible range.
        gate_threshold_grid: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9],
    }
}

/// A change in a coordinate that visibly changes the response.
fn initial_step_size(parameter: Parameter) -> f64 {
    match parameter {
        // On the log scale.
        Parameter::Period => 0.5,
        Parameter::LogSteepness => 1.5,
        // In standard deviations.
        Parameter::Threshold => 0.5,
        // In minutes.
        Parameter::GatePhase => 90.0,
        Parameter::GateLogSteepness => 2.5,
        Parameter::GateThreshold => 0.35,
    }
}

/// The optimiser's coordinates: a response's parameters, with the period on the log scale.
type Point = [f64; Parameter::COUNT];

/// The parameters that are held at a constant value. The default has none.
#[derive(Clone, Copy, Default)]
pub struct FixedParams([Option<f64>; Parameter::COUNT]);

impl FixedParams {
    pub fn with(mut self, parameter: Parameter, value: f64) -> Self {
        self.0[parameter.index()] = Some(value);
        self
    }

    pub fn with_open_gate(self) -> Self {
        self.with(Parameter::GatePhase, Gate::OPEN.phase)
            .with(Parameter::GateLogSteepness, Gate::OPEN.log_steepness)
            .with(Parameter::GateThreshold, Gate::OPEN.threshold)
    }

    pub fn count_free(&self) -> usize {
        self.0.iter().filter(|value| value.is_none()).count()
    }

    fn get(&self, parameter: Parameter) -> Option<f64> {
        self.0[parameter.index()]
    }
}

/// The feasible responses of one factor and sign.
#[derive(Clone, Copy)]
struct ParameterSpace<'a> {
    bounds: &'a ParameterBounds,
    factor: usize,
    sign: f64,
    fixed: FixedParams,
}

impl ParameterSpace<'_> {
    fn coordinate_bounds(&self, parameter: Parameter) -> [f64; 2] {
        let bounds = self.bounds;
        match parameter {
            Parameter::Period => {
                [1, bounds.max_period_steps].map(|steps| (steps as f64 * bounds.time_step).ln())
            }
            Parameter::LogSteepness | Parameter::GateLogSteepness => SETTINGS.log_steepness_bounds,
            Parameter::Threshold => bounds.threshold_bounds(self.factor, self.sign),
            Parameter::GatePhase => [f64::NEG_INFINITY, f64::INFINITY],
            Parameter::GateThreshold => bounds.gate_threshold_bounds,
        }
    }

    /// The feasible response that is nearest to `point`.
    fn to_response(self, mut point: Point) -> ResponseParams {
        point[Parameter::Period.index()] = point[Parameter::Period.index()].exp();
        let [lower, upper] = SETTINGS.log_steepness_bounds;
        for index in [Parameter::LogSteepness.index(), Parameter::GateLogSteepness.index()] {
            point[index] = point[index].clamp(lower, upper);
        }
        let values = std::array::from_fn(|index| self.fixed.0[index].unwrap_or(point[index]));
        self.bounds.clamp(ResponseParams::from_array(self.factor, self.sign, values))
    }
}

/// The state of one local minimisation: its best point, and the evaluations that remain.
#[derive(Clone, Copy)]
pub struct LocalSearch<'a> {
    space: ParameterSpace<'a>,
    best: Vertex<{ Parameter::COUNT }>,
    remaining_evaluations: usize,
    /// A pass is abandoned when this cost is out of its reach.
    pub target_cost: f64,
}

impl<'a> LocalSearch<'a> {
    /// A `start` without a gate stays without one.
    pub fn new(
        bounds: &'a ParameterBounds,
        start: ResponseParams,
        start_cost: f64,
        max_evaluations: usize,
    ) -> Self {
        let mut point = start.to_array();
        point[Parameter::Period.index()] = start.period.ln();
        let (factor, sign) = (start.factor, start.stimulus.sign);
        let mut fixed = FixedParams::default();
        if start.gate.is_open() {
            fixed = fixed.with_open_gate();
            point[Parameter::GateThreshold.index()] = bounds.gate_threshold_bounds[0];
        }
        let space = ParameterSpace { bounds, factor, sign, fixed };
        Self {
            space,
            best: Vertex { point, cost: start_cost },
            remaining_evaluations: max_evaluations,
            target_cost: f64::INFINITY,
        }
    }

    /// The same search with `fixed` parameters. Its cost is infinite until the next evaluation.
    pub fn with_fixed_params(self, fixed: FixedParams) -> Self {
        let best = Vertex { cost: f64::INFINITY, ..self.best };
        Self { space: ParameterSpace { fixed, ..self.space }, best, ..self }
    }

    pub fn cost(&self) -> f64 {
        self.best.cost
    }

    pub fn response(&self) -> ResponseParams {
        self.space.to_response(self.best.point)
    }

    /// Gives half of the remaining evaluations to a second search, which starts from a steep gate
    /// if this one's is shallow, and conversely. Nelder-Mead seldom crosses between the two.
    pub fn split_alternative_start(
        &mut self,
        cost: &mut impl FnMut(&ResponseParams) -> f64,
    ) -> Self {
        let mut alternative =
            Self { remaining_evaluations: self.remaining_evaluations / 2, ..*self };
        self.remaining_evaluations -= alternative.remaining_evaluations;
        let log_steepness = &mut alternative.best.point[Parameter::GateLogSteepness.index()];
        *log_steepness = if *log_steepness < SETTINGS.steep_gate_cutoff {
            SETTINGS.steep_gate_start
        } else {
            SETTINGS.shallow_gate_start
        };
        alternative.best.cost = f64::INFINITY;
        alternative.search_gate_threshold(cost);
        alternative
    }

    pub fn search_gate_threshold(&mut self, cost: &mut impl FnMut(&ResponseParams) -> f64) {
        let [lower, upper] = self.space.bounds.gate_threshold_bounds;
        let thresholds = SETTINGS.gate_threshold_grid.map(|t| lower + t * (upper - lower));
        self.search_coordinate(Parameter::GateThreshold, &thresholds, cost);
    }

    /// A one-dimensional grid search over `values`, unless `parameter` is fixed.
    pub fn search_coordinate(
        &mut self,
        parameter: Parameter,
        values: &[f64],
        cost: &mut impl FnMut(&ResponseParams) -> f64,
    ) {
        let (space, mut point) = (self.space, self.best.point);
        if space.fixed.get(parameter).is_some() {
            return;
        }
        let mut objective = CountedObjective {
            cost: |point| cost(&space.to_response(point)),
            remaining_evaluations: &mut self.remaining_evaluations,
        };
        for &value in values {
            point[parameter.index()] = value;
            let trial = objective.evaluate(point);
            self.best = std::cmp::min_by(self.best, trial, |a, b| a.cost.total_cmp(&b.cost));
        }
    }

    /// Restarts Nelder-Mead at the best point, with the initial steps times `step_scale`.
    pub fn minimise(
        &mut self,
        step_scale: f64,
        relative_tolerance: f64,
        cost: &mut impl FnMut(&ResponseParams) -> f64,
    ) -> Termination {
        if self.remaining_evaluations == 0 {
            return Termination::EvaluationLimit;
        }
        let space = self.space;
        let mut origin = self.best.point;
        let step_sizes = Parameter::ALL.map(|parameter| {
            let [lower, upper] = space.coordinate_bounds(parameter);
            let coordinate = &mut origin[parameter.index()];
            *coordinate = coordinate.clamp(lower, upper);
            let step = space
                .fixed
                .get(parameter)
                .map_or(step_scale * initial_step_size(parameter), |_| 0.0);
            if (lower..=upper).contains(&(*coordinate + step)) { step } else { -step }
        });
        let mut objective = CountedObjective {
            cost: |point| cost(&space.to_response(point)),
            remaining_evaluations: &mut self.remaining_evaluations,
        };
        let mut simplex = NelderMead::new(objective.evaluate(origin), step_sizes, &mut objective);
        let termination = simplex.minimise(relative_tolerance, self.target_cost, &mut objective);
        self.best = simplex.best();
        termination
    }

    /// Ends a search at coarse resolution with a short pass on `full_resolution_cost`, if the two
    /// resolutions can differ.
    pub fn refine_at_full_resolution(
        mut self,
        context: &SearchContext,
        inverse_sample_count: f64,
        full_resolution_cost: &mut impl FnMut(&ResponseParams) -> f64,
    ) -> ResponseParams {
        if context.series_cache.has_coarse_resolution() {
            let tolerance = SETTINGS.full_resolution_tolerance * inverse_sample_count;
            self.minimise(SETTINGS.full_resolution_step_scale, tolerance, full_resolution_cost);
        }
        self.response()
    }
}

#[cfg(test)]
mod tests;
