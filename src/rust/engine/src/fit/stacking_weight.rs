//! The weight of a predictor in a blend: its posterior mean, under a prior that many genes share.

use crate::settings::define_settings;

/// The weights that the prior gives a probability.
const GRID: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

define_settings! {
    struct StackingWeightSettings {
        /// The prior before any gene is seen, as counts of genes at each weight of the grid. A
        /// gene whose model is true loses by any blend, so 0 is favoured.
        prior_counts: [f64; GRID.len()] = [4.0, 0.25, 0.25, 0.25, 0.25],
        /// Of the EM algorithm. The weights' posterior means settle within these.
        iterations: usize = 50,
    }
}

/// The log likelihood of a weight `w`, which is `w * (slope - w * curvature / 2)`. The default is flat.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WeightEvidence {
    pub slope: f64,
    pub curvature: f64,
}

/// A probability for each weight of the grid.
pub type WeightPrior = [f64; GRID.len()];

impl WeightEvidence {
    /// The posterior mean, or `None` if the weight may well be 0. Where most genes need no blend,
    /// most evidence for one is chance, so the posterior of 0 must then be much lower.
    pub(crate) fn estimate_weight(self, prior: &WeightPrior) -> Option<f64> {
        let posterior = self.compute_posterior(prior);
        let mean = posterior.iter().zip(GRID).map(|(p, w)| p * w).sum();
        (posterior[0] < (1.0 - prior[0]).powi(3)).then_some(mean)
    }

    /// Whether a weight of 1 is more likely than one of 0.
    pub(crate) fn favours_other(self) -> bool {
        self.slope > self.curvature / 2.0
    }

    fn compute_posterior(self, prior: &WeightPrior) -> WeightPrior {
        let log_likelihoods = GRID.map(|w| w * (self.slope - w * self.curvature / 2.0));
        let largest = log_likelihoods.into_iter().fold(0.0, f64::max);
        normalise(std::array::from_fn(|i| prior[i] * (log_likelihoods[i] - largest).exp()))
    }
}

/// The prior that makes the `evidence` of some genes most likely.
pub fn estimate_weight_prior(evidence: &[WeightEvidence]) -> WeightPrior {
    (0..SETTINGS.iterations).fold(normalise(SETTINGS.prior_counts), |prior, _| {
        let posteriors = evidence.iter().map(|gene| gene.compute_posterior(&prior));
        let add = |sums: WeightPrior, next: WeightPrior| std::array::from_fn(|i| sums[i] + next[i]);
        normalise(posteriors.fold(SETTINGS.prior_counts, add))
    })
}

fn normalise(counts: WeightPrior) -> WeightPrior {
    let total: f64 = counts.iter().sum();
    counts.map(|count| count / total)
}

#[cfg(test)]
mod tests;
