//! The model of `fit.lasso` as the first member of an ensemble.

use super::fitted_gene::FittedGene;
use super::method::FitInput;
use super::stacking::{CandidateModel, StackedModel, SubtractedShapes};
use crate::model::linear::{LinearModel, PredictionDesign};
use crate::model::response::{Parameter, ResponseParams};
use crate::model::term::INTERCEPT_INDEX;
use crate::numeric::vector::add_scaled;
use crate::regression::criterion::QuasiLikelihood;
use crate::regression::folds::Folds;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::search::context::Workspace;

pub struct LeadingModel {
    pub stacked: StackedModel,
    /// `None` unless the gene is responsive.
    pub response: Option<ResponseParams>,
    /// The gene less its shapes.
    pub unshaped_gene: StandardisedGene,
    pub shapes: SubtractedShapes,
    /// That of the residuals between days.
    pub dispersion: f64,
}

impl LeadingModel {
    pub fn new(
        input: FitInput,
        fitted: &FittedGene,
        folds: &Folds,
        workspace: &mut Workspace,
    ) -> Self {
        let (context, design) = (input.context, input.context.design());
        let mut model = fitted.model.clone();
        let residuals = compute_residuals(input, &model, workspace);
        let coefficients = model.coefficients.split_off(design.layout.coefficient_count());
        let mut gene = input.gene().clone();
        add_scaled(&mut gene.values, 1.0, &compute_residuals(input, &model, workspace), -1.0);
        add_scaled(&mut gene.values, 1.0, &residuals, 1.0);

        let model_response = model.response.map(|(response, _)| response);
        let response = model_response.filter(|_| input.test.is_some_and(|test| test.is_responsive));
        let columns = FitInput { response, ..input }.build_searched_columns(workspace);
        let problem = LeastSquaresProblem::new(design, &gene, &columns);
        let dispersion = QuasiLikelihood::new(&problem, &problem.full_model).dispersion;
        let is_used = |&column: &usize| {
            let index = design.layout.columns()[column].coefficient_index;
            index == INTERCEPT_INDEX || model.coefficients[index] != 0.0
        };
        let used_columns = problem.full_model.columns.iter().copied().filter(is_used);
        let selected = problem.gram.cholesky(used_columns);
        let nonlinear_parameter_count = response.map_or(0, |_| Parameter::COUNT);
        let term_df = (selected.columns.len() + nonlinear_parameter_count) as f64;
        let df = (gene.sample_count as f64 - fitted.predictive_sd.df - term_df).max(0.0);
        let candidate = CandidateModel {
            response: model_response,
            nonlinear_parameter_count,
            problem,
            selected,
        };
        let mut stacked = StackedModel::from_model(&context.regression, folds, &candidate);
        stacked.replace_estimate(model, residuals);
        let shapes = SubtractedShapes { coefficients, df };
        Self {
            stacked: stacked.with_shapes(&shapes),
            response,
            unshaped_gene: gene,
            shapes,
            dispersion,
        }
    }
}

/// The gene's standardised residuals under `model`.
fn compute_residuals(input: FitInput, model: &LinearModel, workspace: &mut Workspace) -> Vec<f64> {
    let (context, gene) = (&input.context.regression, input.gene());
    let responses = model.compute_response_values(&context.evaluator, &mut workspace.evaluator);
    let design = PredictionDesign::new(&context.design.samples);
    let fitted = design.compute_linear_predictors(model, &responses);
    let pairs = gene.values.iter().zip(fitted);
    pairs.map(|(value, fitted)| value - (fitted - gene.mean) / gene.scale).collect()
}
