//! What the test of weather passes on to the decision and to the fit.

use crate::model::response::ResponseParams;
use crate::regression::mixed::variances::Variances;
use crate::regression::modifier::Modifier;

#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    /// `None` if there is no weather factor.
    pub p_value: Option<f64>,
    /// An entry for each factor that has an estimable candidate.
    pub factors: Vec<FactorEvidence>,
    /// The modifier of the most probable alternative.
    pub modifier: Option<Modifier>,
    /// The estimates, with the best candidate if that explains part of them.
    pub variances: Variances,
    /// Whether the equations of a typical gene are known to give accurate residuals without weather.
    pub has_typical_residuals: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FactorEvidence {
    /// The posterior probability of this factor, given that the gene responds to one.
    pub probability: f64,
    /// The p-value of this factor's candidates alone.
    pub p_value: f64,
    /// The posterior mean of its candidates' z scores. It is positive if the expression rises with
    /// the factor.
    pub score: f64,
    /// The best candidate, and the best one that has a gate if it has none, or conversely.
    pub responses: Vec<ResponseParams>,
}

impl FactorEvidence {
    /// The index of the weather factor.
    pub fn factor(&self) -> usize {
        self.responses[0].factor
    }
}

impl TestResult {
    /// The best candidate of the most probable factor.
    pub fn get_best_response(&self) -> Option<ResponseParams> {
        let best = self.factors.iter().max_by(|a, b| a.probability.total_cmp(&b.probability));
        best.map(|evidence| evidence.responses[0])
    }

    /// `get_value` of each of `factor_count` factors, or 0 for one without a candidate. It is empty
    /// if none has one.
    pub fn list_by_factor(
        &self,
        factor_count: usize,
        get_value: fn(&FactorEvidence) -> f64,
    ) -> Vec<f64> {
        let mut values = vec![0.0; if self.factors.is_empty() { 0 } else { factor_count }];
        self.factors.iter().for_each(|evidence| values[evidence.factor()] = get_value(evidence));
        values
    }
}
