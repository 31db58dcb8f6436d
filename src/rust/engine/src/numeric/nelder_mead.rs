//! The Nelder-Mead simplex method, in the form of Lagarias et al. (1998).

use crate::settings::define_settings;

define_settings! {
    /// The standard coefficients, as in R's `optim()`. Each is a multiple of the distance from the
    /// centroid to the worst vertex, except `shrink`.
    struct NelderMeadSettings {
        /// The distance of the reflected point.
        reflection: f64 = 1.0,
        /// The distance of the expanded point.
        expansion: f64 = 2.0,
        /// The distance of the outside and inside contractions.
        contraction: f64 = 0.5,
        /// The proportion of its distance from the best vertex that a vertex keeps in a shrink.
        shrink: f64 = 0.5,
        /// The most that the best cost is expected to fall, as a multiple of the simplex's range of
        /// costs.
        max_expected_gain: f64 = 4.0,
    }
}

/// Why a minimisation stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    /// The costs of all vertices are within the relative tolerance.
    Converged,
    /// The target cost is out of reach.
    Abandoned,
    /// No evaluation remains.
    EvaluationLimit,
}

#[derive(Clone, Copy, Debug)]
pub struct Vertex<const N: usize> {
    pub point: [f64; N],
    pub cost: f64,
}

/// An objective function with an evaluation limit. Past the limit every cost is infinite.
pub struct CountedObjective<'a, F> {
    pub cost: F,
    pub remaining_evaluations: &'a mut usize,
}

impl<F> CountedObjective<'_, F> {
    pub fn evaluate<const N: usize>(&mut self, point: [f64; N]) -> Vertex<N>
    where
        F: FnMut([f64; N]) -> f64,
    {
        let Some(remaining) = self.remaining_evaluations.checked_sub(1) else {
            return Vertex { point, cost: f64::INFINITY };
        };
        *self.remaining_evaluations = remaining;
        Vertex { point, cost: (self.cost)(point) }
    }
}

/// Minimises a function of `N` variables without derivatives. Costs are positive and never NaN.
pub struct NelderMead<const N: usize> {
    /// In order of increasing cost.
    vertices: Vec<Vertex<N>>,
}

impl<const N: usize> NelderMead<N> {
    /// The simplex of `start` and one step along each axis. An axis with a step of 0 is fixed.
    pub fn new(
        start: Vertex<N>,
        step_sizes: [f64; N],
        objective: &mut CountedObjective<impl FnMut([f64; N]) -> f64>,
    ) -> Self {
        let mut simplex = Self { vertices: vec![start] };
        for (axis, step) in step_sizes.into_iter().enumerate().filter(|&(_, step)| step != 0.0) {
            let mut point = start.point;
            point[axis] += step;
            simplex.insert(objective.evaluate(point));
        }
        simplex
    }

    pub fn best(&self) -> Vertex<N> {
        self.vertices[0]
    }

    fn worst(&self) -> Vertex<N> {
        self.vertices[self.vertices.len() - 1]
    }

    /// Iterates until the worst cost is at most `1 + relative_tolerance` times the best, or
    /// until the costs differ too little for the best to reach `target_cost`.
    pub fn minimise(
        &mut self,
        relative_tolerance: f64,
        target_cost: f64,
        objective: &mut CountedObjective<impl FnMut([f64; N]) -> f64>,
    ) -> Termination {
        while self.worst().cost > self.best().cost * (1.0 + relative_tolerance) {
            if *objective.remaining_evaluations == 0 {
                return Termination::EvaluationLimit;
            }
            let range = self.worst().cost - self.best().cost;
            if self.best().cost - SETTINGS.max_expected_gain * range > target_cost {
                return Termination::Abandoned;
            }
            self.iterate(objective);
        }
        Termination::Converged
    }

    fn iterate(&mut self, objective: &mut CountedObjective<impl FnMut([f64; N]) -> f64>) {
        let NelderMeadSettings { reflection, expansion, contraction, shrink, .. } = SETTINGS;
        let (best, worst) = (self.best(), self.worst());
        let others = &self.vertices[..self.vertices.len() - 1];
        let centroid = std::array::from_fn(|axis| {
            others.iter().map(|vertex| vertex.point[axis]).sum::<f64>() / others.len() as f64
        });
        let mut try_point = |distance| objective.evaluate(lerp(centroid, worst.point, distance));
        let reflected = try_point(-reflection);
        let replacement = if reflected.cost < best.cost {
            let expanded = try_point(-expansion);
            Some(if expanded.cost < reflected.cost { expanded } else { reflected })
        } else if reflected.cost < others[others.len() - 1].cost {
            Some(reflected)
        } else if reflected.cost < worst.cost {
            Some(try_point(-contraction)).filter(|outside| outside.cost <= reflected.cost)
        } else {
            Some(try_point(contraction)).filter(|inside| inside.cost < worst.cost)
        };
        if let Some(vertex) = replacement {
            self.vertices.pop();
            self.insert(vertex);
        } else {
            for vertex in self.vertices.split_off(1) {
                self.insert(objective.evaluate(lerp(best.point, vertex.point, shrink)));
            }
        }
    }

    fn insert(&mut self, vertex: Vertex<N>) {
        let index = self.vertices.partition_point(|other| other.cost <= vertex.cost);
        self.vertices.insert(index, vertex);
    }
}

fn lerp<const N: usize>(from: [f64; N], to: [f64; N], t: f64) -> [f64; N] {
    std::array::from_fn(|axis| from[axis] + t * (to[axis] - from[axis]))
}

#[cfg(test)]
mod tests;
