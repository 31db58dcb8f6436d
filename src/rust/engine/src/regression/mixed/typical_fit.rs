//! The equations of a typical gene. They have the initial variances and only the samples' weights,
//! so all genes of a study have them in common, but for the outcome.

use super::data::{DesignStatistics, MixedData};
use super::design::MixedDesign;
use super::reml::MixedFit;
use super::variances::Variances;
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;

pub struct TypicalFit {
    /// It has an arbitrary outcome.
    gene: StandardisedGene,
    statistics: DesignStatistics,
    pub fit: MixedFit,
    fixed_rows: Vec<usize>,
}

impl TypicalFit {
    /// `None` if the equations cannot be factorised.
    pub fn new(design: &Design, mixed: &MixedDesign) -> Option<Self> {
        let sample_count = design.samples.len();
        let values = (0..sample_count).map(|index| ((index * index) as f64).sin()).collect();
        let gene = StandardisedGene::from_values(values, vec![1.0; sample_count]).ok()?;
        let statistics = DesignStatistics::new(mixed, mixed.sample_weights.clone());
        let data = build_data(design, mixed, &gene, &statistics);
        let fit = MixedFit::new(&data, Variances::new(mixed))?;
        Some(Self { gene, statistics, fit, fixed_rows: data.fixed_rows })
    }

    /// The data of [`Self::fit`], with the arguments of [`Self::new`].
    pub fn build_data<'a>(&self, design: &Design, mixed: &'a MixedDesign) -> MixedData<'a> {
        build_data(design, mixed, &self.gene, &self.statistics)
    }

    /// The data and the fit of these equations for the outcome of `problem`, which has no weather
    /// column. `None` if its gene lacks a sample or a column.
    pub fn refit<'a>(
        &self,
        mixed: &'a MixedDesign,
        problem: &LeastSquaresProblem,
    ) -> Option<(MixedData<'a>, MixedFit)> {
        let gene = problem.gene;
        if gene.sample_count < gene.values.len() || problem.full_model.columns != self.fixed_rows {
            return None;
        }
        let data = MixedData::from_statistics(mixed, problem, self.statistics.clone());
        let fit = self.fit.refit(&data)?;
        Some((data, fit))
    }
}

fn build_data<'a>(
    design: &Design,
    mixed: &'a MixedDesign,
    gene: &StandardisedGene,
    statistics: &DesignStatistics,
) -> MixedData<'a> {
    let no_weather = WeatherColumns::default();
    let problem = LeastSquaresProblem::new(design, gene, &no_weather);
    MixedData::from_statistics(mixed, &problem, statistics.clone())
}
