//! The first step of the variances. It ignores the weights, so that all genes of a study have its
//! equations in common, but for the outcome.

use super::data::{DesignStatistics, MixedData};
use super::design::MixedDesign;
use super::reml::MixedFit;
use super::variances::Variances;
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;

pub struct InitialStep {
    /// Under equal weights.
    statistics: DesignStatistics,
    /// Of an arbitrary outcome, at the initial variances.
    pub fit: MixedFit,
    fixed_rows: Vec<usize>,
}

impl InitialStep {
    /// `None` if the equations cannot be factorised.
    pub fn new(design: &Design, mixed: &MixedDesign) -> Option<Self> {
        let sample_count = design.samples.len();
        let values = (0..sample_count).map(|index| ((index * index) as f64).sin()).collect();
        let gene = StandardisedGene::from_values(values, vec![1.0; sample_count]).ok()?;
        let no_weather = WeatherColumns::default();
        let problem = LeastSquaresProblem::new(design, &gene, &no_weather);
        let statistics = DesignStatistics::new(mixed, gene.weights.clone());
        let data = MixedData::from_statistics(mixed, &problem, statistics.clone());
        let fit = MixedFit::new(&data, Variances::new(mixed))?;
        Some(Self { statistics, fit, fixed_rows: data.fixed_rows })
    }

    /// The data of `problem`, which has no weather column, under its gene's weights, and the
    /// variances after the step. `None` if the gene lacks a sample or a column.
    pub fn start_gene<'a>(
        &self,
        mixed: &'a MixedDesign,
        problem: &LeastSquaresProblem,
    ) -> Option<(MixedData<'a>, Variances)> {
        let gene = problem.gene;
        if gene.sample_count < gene.values.len() || problem.full_model.columns != self.fixed_rows {
            return None;
        }
        let mut data = MixedData::from_statistics(mixed, problem, self.statistics.clone());
        let variances = self.fit.refit(&data)?.take_step();
        if gene.is_weighted() {
            data = MixedData::new(mixed, problem, gene.weights.clone());
        }
        Some((data, variances))
    }
}
