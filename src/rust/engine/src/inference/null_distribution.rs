//! The null distribution of the maximised likelihood-ratio statistic, by Monte Carlo simulation.

use std::f64::consts::{EULER_GAMMA, LN_2};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, StandardNormal};

use crate::regression::gene::StandardisedGene;
use crate::settings::define_settings;

define_settings! {
    struct NullDistributionSettings {
        /// Samples times null genes. Small designs are quick to search, and get more genes.
        simulated_value_count: usize = 30_000,
        /// The minimum and maximum number of null genes. The minimum gives the Gumbel scale to
        /// about 10%.
        null_gene_count_bounds: [usize; 2] = [112, 500],
        /// The tail scale of a single chi-squared statistic. A maximum of several has no less.
        min_scale: f64 = 2.0,
        /// Fixed, so that p-values are reproducible.
        seed: u64 = 1,
    }
}

/// A Gumbel distribution, because the statistic is a maximum over many responses.
#[derive(Clone, Copy, Debug)]
pub struct NullDistribution {
    location: f64,
    scale: f64,
}

/// Genes of independent Gaussian noise. They are the same at every call.
pub fn simulate_null_genes(sample_count: usize) -> Vec<StandardisedGene> {
    let [min_count, max_count] = SETTINGS.null_gene_count_bounds;
    let gene_count = (SETTINGS.simulated_value_count / sample_count).clamp(min_count, max_count);
    let mut noise = StandardNormal.sample_iter(Xoshiro256PlusPlus::seed_from_u64(SETTINGS.seed));
    let simulate_gene = |_| {
        let values = noise.by_ref().take(sample_count).collect();
        StandardisedGene::from_values(values, vec![1.0; sample_count]).expect("the noise is finite")
    };
    (0..gene_count).map(simulate_gene).collect()
}

impl NullDistribution {
    /// Matches the first two L-moments of the null genes' `statistics`.
    pub fn fit_gumbel(mut statistics: Vec<f64>) -> Self {
        statistics.sort_by(f64::total_cmp);
        let count = statistics.len() as f64;
        let mean = statistics.iter().sum::<f64>() / count;
        let weight_by_rank =
            |(rank, value): (usize, &f64)| value * (2.0 * rank as f64 / (count - 1.0) - 1.0);
        let l_scale = statistics.iter().enumerate().map(weight_by_rank).sum::<f64>() / count;
        let scale = (l_scale / LN_2).max(SETTINGS.min_scale);
        Self { location: mean - EULER_GAMMA * scale, scale }
    }

    /// The upper tail probability of `statistic`.
    pub fn p_value(&self, statistic: f64) -> f64 {
        if statistic <= 0.0 {
            return 1.0;
        }
        -(-((self.location - statistic) / self.scale).exp()).exp_m1()
    }
}
