//! Stacked regression: a convex combination of one gene's predictors, weighted by cross-validation.

use super::fitted_gene::{FittedEnsemble, FittedGene};
use super::linear_fit::LinearFit;
use super::stacking_weight::WeightEvidence;
use crate::inference::predictive_sd::PredictiveSd;
use crate::model::ensemble::{Ensemble, EnsembleMember};
use crate::model::limits::ClampRange;
use crate::model::linear::LinearModel;
use crate::model::response::ResponseParams;
use crate::model::term::INTERCEPT_INDEX;
use crate::numeric::gram::{Cholesky, Gram};
use crate::numeric::vector::{add_scaled, compute_residuals, weighted_dot};
use crate::regression::context::RegressionContext;
use crate::regression::design::Design;
use crate::regression::folds::Folds;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::surface::fit::SurfaceFit;
use crate::regression::weighting_bias::estimate_weighting_bias;

/// A response with its selected terms.
pub struct CandidateModel<'a> {
    pub response: Option<ResponseParams>,
    /// The number of the response's parameters that were optimised: 0 if it is not used.
    pub nonlinear_parameter_count: usize,
    pub problem: LeastSquaresProblem<'a>,
    pub selected: Cholesky,
}

/// Shapes that were fitted to all folds.
pub struct SubtractedShapes {
    pub coefficients: Vec<f64>,
    /// Their effective degrees of freedom.
    pub df: f64,
}

/// The residuals by which two predictors are compared.
#[derive(Clone, Copy)]
pub enum ResidualKind {
    /// For linear models with similar numbers of terms.
    Training,
    /// Any two folds predict each other, so their chance agreement counts twice, which doubles the
    /// variance of the evidence.
    CrossValidation,
}

/// Each field but `members` is a weighted average over the predictors. Coefficients are on the
/// original scale, and residuals and effects on the standardised one.
#[derive(Default)]
pub struct StackedModel {
    members: Vec<EnsembleMember>,
    /// Empty if the surface is not included.
    feature_coefficients: Vec<f64>,
    shape_coefficients: Vec<f64>,
    residuals: Vec<f64>,
    /// Each sample's residual when the coefficients are estimated without its fold.
    cv_residuals: Vec<f64>,
    /// For each factor, its contribution to each sample.
    factor_effects: Vec<Vec<f64>>,
    /// Parameters that were optimised on all folds, and so escape the cross-validation.
    nonlinear_parameter_count: f64,
}

impl StackedModel {
    pub fn from_model(
        context: &RegressionContext,
        folds: &Folds,
        candidate: &CandidateModel,
    ) -> Self {
        let CandidateModel { response, nonlinear_parameter_count, problem, selected } = candidate;
        let mut factor_effects = vec![Vec::new(); context.factor_standardisers.len()];
        for (column, coefficient) in problem.solve_coefficients(selected).into_iter().enumerate() {
            if let Some(response) = response.filter(|_| problem.is_weather(column)) {
                let effect = &mut factor_effects[response.factor];
                add_scaled(effect, 1.0, problem.columns[column], coefficient);
            }
        }
        let LinearFit { model, residuals, .. } =
            LinearFit::from_submodel(context, *response, problem, selected);
        Self {
            members: vec![EnsembleMember { weight: 1.0, model }],
            residuals,
            cv_residuals: compute_cv_residuals(problem, selected, folds),
            factor_effects,
            nonlinear_parameter_count: *nonlinear_parameter_count as f64,
            ..Self::default()
        }
    }

    pub fn from_surface(fit: SurfaceFit, gene: &StandardisedGene) -> Self {
        let bias = estimate_weighting_bias(
            &[&vec![1.0; gene.weights.len()]],
            &fit.residuals,
            &gene.weights,
        )[0];
        let rescale = |values: Vec<f64>| values.iter().map(|value| value * gene.scale).collect();
        let shift = |values: Vec<f64>| values.iter().map(|value| value - bias).collect();
        let mut feature_coefficients: Vec<_> = rescale(fit.feature_coefficients);
        feature_coefficients[INTERCEPT_INDEX] += gene.mean + bias * gene.scale;
        Self {
            feature_coefficients,
            shape_coefficients: rescale(fit.shape_coefficients),
            residuals: shift(fit.residuals),
            cv_residuals: shift(fit.cv_residuals),
            factor_effects: fit.factor_effects,
            ..Self::default()
        }
    }

    /// Replaces the only member by another estimate of the same terms. Leaving out a fold is taken
    /// to change its `residuals` as much as those of least squares.
    pub fn replace_estimate(&mut self, model: LinearModel, residuals: Vec<f64>) {
        add_scaled(&mut self.cv_residuals, 1.0, &self.residuals, -1.0);
        add_scaled(&mut self.cv_residuals, 1.0, &residuals, 1.0);
        (self.members[0].model, self.residuals) = (model, residuals);
    }

    /// Adds `shapes` that had been subtracted from the gene.
    pub fn with_shapes(mut self, shapes: &SubtractedShapes) -> Self {
        self.shape_coefficients.clone_from(&shapes.coefficients);
        self.nonlinear_parameter_count += shapes.df;
        self
    }

    /// The quasi-likelihood of the weight of `other` in a blend, from the RSS of `kind`.
    pub fn compare(
        &self,
        other: &Self,
        kind: ResidualKind,
        gene: &StandardisedGene,
        dispersion: f64,
    ) -> WeightEvidence {
        let (residuals, other_residuals, variance_factor) = match kind {
            ResidualKind::Training => (&self.residuals, &other.residuals, 1.0),
            ResidualKind::CrossValidation => (&self.cv_residuals, &other.cv_residuals, 2.0),
        };
        let dot = |a: &[f64], b: &[f64]| weighted_dot(a, b, &gene.weights);
        let difference = compute_residuals(residuals, &[other_residuals], &[1.0]);
        let variance = dot(residuals, residuals) / gene.sample_count as f64;
        let unit = (variance_factor * dispersion * variance).max(f64::EPSILON);
        let optimism = self.nonlinear_parameter_count - other.nonlinear_parameter_count;
        WeightEvidence {
            slope: dot(residuals, &difference) / unit + optimism / variance_factor,
            curvature: dot(&difference, &difference) / unit,
        }
    }

    /// Replaces `self` by `(1 - weight) * self + weight * other`.
    pub fn blend(&mut self, other: Self, weight: f64) {
        let complement = 1.0 - weight;
        self.members.iter_mut().for_each(|member| member.weight *= complement);
        let reweight =
            |member: EnsembleMember| EnsembleMember { weight: weight * member.weight, ..member };
        self.members.extend(other.members.into_iter().map(reweight));
        for (values, other_values) in [
            (&mut self.feature_coefficients, &other.feature_coefficients),
            (&mut self.shape_coefficients, &other.shape_coefficients),
            (&mut self.residuals, &other.residuals),
            (&mut self.cv_residuals, &other.cv_residuals),
        ] {
            add_scaled(values, complement, other_values, weight);
        }
        for (factor, effect) in self.factor_effects.iter_mut().enumerate() {
            let other_effect = other.factor_effects.get(factor).map_or(&[][..], Vec::as_slice);
            add_scaled(effect, complement, other_effect, weight);
        }
        self.nonlinear_parameter_count =
            complement * self.nonlinear_parameter_count + weight * other.nonlinear_parameter_count;
    }

    /// The ensemble, with the model and the test of its `leading` member.
    pub fn into_fitted_gene(
        self,
        mut leading: FittedGene,
        surface_evidence: WeightEvidence,
        design: &Design,
        gene: &StandardisedGene,
    ) -> FittedGene {
        if !self.feature_coefficients.is_empty() {
            let parameter_count = self.nonlinear_parameter_count;
            leading.predictive_sd =
                PredictiveSd::new(design, gene, &self.cv_residuals, parameter_count);
        }
        let expression_range =
            ClampRange::from_expression(gene.list_fitted_and_observed(&self.residuals));
        leading.model.limits.expression = expression_range;
        let (members, ridge_coefficients) = (self.members, self.feature_coefficients);
        let ensemble = FittedEnsemble {
            ensemble: Ensemble { members, ridge_coefficients, expression_range },
            shape_coefficients: self.shape_coefficients,
            surface_evidence,
            factor_proportions: compute_variance_proportions(gene, &self.factor_effects),
        };
        let deviance = gene.compute_rss(&self.residuals);
        FittedGene { ensemble: Some(ensemble), deviance, ..leading }
    }
}

/// Each sample's residual under the least-squares fit of `submodel` without the sample's fold.
fn compute_cv_residuals(
    problem: &LeastSquaresProblem,
    submodel: &Cholesky,
    folds: &Folds,
) -> Vec<f64> {
    let mut cv_residuals = vec![0.0; problem.gene.values.len()];
    for fold in folds.iter() {
        let mut weights = problem.gene.weights.clone();
        fold.iter().for_each(|&sample| weights[sample] = 0.0);
        let gram = Gram::from_columns(&problem.columns, &weights);
        let cholesky = gram.cholesky(submodel.columns.iter().copied());
        let residuals =
            problem.compute_residuals(&cholesky.solve_coefficients(&gram, problem.outcome_index()));
        fold.iter().for_each(|&sample| cv_residuals[sample] = residuals[sample]);
    }
    cv_residuals
}

/// Each effect's proportion of the sum of their weighted variances. All 0 if none varies.
fn compute_variance_proportions(gene: &StandardisedGene, effects: &[Vec<f64>]) -> Vec<f64> {
    let compute_centred_ss = |effect: &Vec<f64>| {
        let pairs = || effect.iter().zip(&gene.weights);
        let mean = pairs().map(|(x, weight)| x * weight).sum::<f64>() / gene.sample_count as f64;
        pairs().map(|(x, weight)| (x - mean).powi(2) * weight).sum::<f64>()
    };
    let sums_of_squares: Vec<_> = effects.iter().map(compute_centred_ss).collect();
    let total = sums_of_squares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    sums_of_squares.into_iter().map(|sum| sum / total).collect()
}
