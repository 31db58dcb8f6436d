//! Model averaging with information-criterion weights, over a response and its constrained forms.

use super::stacking::{CandidateModel, StackedModel};
use crate::model::response::{Parameter, ResponseParams};
use crate::regression::criterion::QuasiLikelihood;
use crate::regression::folds::Folds;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::selection::select_terms;
use crate::search::constrained::fit_constrained_responses;
use crate::search::context::{SearchContext, Workspace};
use crate::search::covariate_residuals::PreparedGene;
use crate::search::objective::{CostFunction, ObjectiveKind};
use crate::settings::define_settings;

define_settings! {
    struct ModelAverageSettings {
        /// In units of -2 log quasi-likelihood. It is twice AIC's, since parameters are searched.
        penalty_per_parameter: f64 = 4.0,
        /// The divisor of criterion differences. Akaike weights use 2, which is too confident when
        /// no model is true.
        softmax_temperature: f64 = 3.0,
        /// Occam's window, relative to the best model. A less likely model barely changes the
        /// average, but costs storage and prediction time.
        min_relative_likelihood: f64 = 0.03,
    }
}

/// The average of the least-squares models for `response` and for its constrained forms.
pub fn average_models(
    context: &SearchContext,
    folds: &Folds,
    gene: &PreparedGene,
    response: ResponseParams,
    workspace: &mut Workspace,
) -> StackedModel {
    let mut cost = CostFunction { kind: ObjectiveKind::Deviance, context, gene, workspace };
    let cost = |response: &ResponseParams, resolution| cost.evaluate(response, resolution);
    let forms = fit_constrained_responses(context, gene.gene.sample_count, response, cost);
    let mut responses = vec![(response, Parameter::COUNT)];
    responses.extend(forms.iter().map(|form| (form.response, form.nonlinear_parameter_count())));
    let weather_columns: Vec<_> =
        responses.iter().map(|(r, _)| context.build_weather_columns(r, workspace)).collect();
    let candidates: Vec<_> = (weather_columns.iter().zip(responses))
        .map(|(columns, (response, nonlinear_parameter_count))| {
            let problem = LeastSquaresProblem::new(context.design(), &gene.gene, columns);
            let selected = select_terms(&problem, true);
            let response = Some(response);
            CandidateModel { response, nonlinear_parameter_count, problem, selected }
        })
        .collect();
    let unconstrained = &candidates[0].problem;
    let likelihood = QuasiLikelihood::new(unconstrained, &unconstrained.full_model);
    let compute_criterion = |candidate: &CandidateModel| {
        let CandidateModel { problem, selected, nonlinear_parameter_count, .. } = candidate;
        let parameter_count = nonlinear_parameter_count + selected.columns.len();
        likelihood.neg2_log_likelihood(problem.compute_standardised_rss(selected))
            + SETTINGS.penalty_per_parameter * parameter_count as f64
    };
    let mut ranked: Vec<_> = candidates.iter().map(|c| (compute_criterion(c), c)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));

    let to_stacked = |candidate| StackedModel::from_model(&context.regression, folds, candidate);
    let (best_criterion, best_model) = ranked[0];
    let mut average = to_stacked(best_model);
    let mut total_weight = 1.0;
    for &(criterion, candidate) in &ranked[1..] {
        let weight = ((best_criterion - criterion) / SETTINGS.softmax_temperature).exp();
        if weight >= SETTINGS.min_relative_likelihood {
            total_weight += weight;
            average.blend(to_stacked(candidate), weight / total_weight);
        }
    }
    average
}
