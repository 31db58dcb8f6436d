//! The test of two responses that mask each other, as those of opposite sign to heat and light do.

use super::test_result::TestResult;
use super::weather_test::WeatherTest;
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::variances::Variances;
use crate::search::context::{SearchContext, Workspace};

/// The tests of a response of one gene, given another.
pub struct ConditionalTest<'a> {
    pub context: &'a SearchContext,
    pub test: &'a WeatherTest,
    pub design: &'a MixedDesign,
    pub gene: &'a StandardisedGene,
    /// The gene's robust weights.
    pub weights: &'a [f64],
}

impl ConditionalTest<'_> {
    /// The test beside the `given` columns, with REML from `variances`.
    pub fn test_given(&self, given: &WeatherColumns, variances: &Variances) -> Option<TestResult> {
        let no_weather = WeatherColumns::default();
        let problem = LeastSquaresProblem::new(self.context.design(), self.gene, &no_weather);
        let mut data = MixedData::new(self.design, &problem, self.weights.to_vec());
        data.adjust_for_response(given);
        let null = MixedFit::estimate(&data, variances.clone(), reml::SETTINGS.fine_tolerance)?;
        self.test.test_gene(self.context, self.gene, &mut data, null)
    }

    /// Alternates between two candidates, from the best of the `single` test. The result is that of
    /// one given the other, with the higher of their p-values. `None` unless that is lower than the
    /// p-value of `single`.
    pub fn test_pair(&self, single: &TestResult) -> Option<TestResult> {
        let workspace = &mut Workspace::default();
        let mut test_other = |previous: &TestResult| {
            let response = previous.get_best_response()?;
            let columns = self.context.build_weather_columns(&response, workspace);
            let given = self.context.design().build_weather_columns(columns.iter().next()?, 1);
            self.test_given(&given, &previous.variances)
                .filter(|result| result.p_value < single.p_value)
        };
        let start = test_other(single)?;
        let first = test_other(&start)?;
        let second = test_other(&first)?;
        Some(TestResult { p_value: Some(first.p_value?.max(second.p_value?)), ..first })
    }
}
